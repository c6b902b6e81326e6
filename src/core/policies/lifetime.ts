import { createCaching, unsentCall } from '../transcript';
import { choice, definePolicy } from './policy';

export const lifetime = definePolicy({
  name: 'lifetime',
  kind: 'repair',
  title: 'Set the lifetime',
  description: 'Leaves the breakpoints where they are, and gives them all one lifetime.',
  options: { ttl: choice(['1h', '5m'], 'The lifetime of every breakpoint') },
  create({ ttl }) {
    const retime = createCaching({ mode: 'as-written', ttl });
    return (draft) => ({ ...draft, request: retime(unsentCall(draft.request)).request });
  },
});

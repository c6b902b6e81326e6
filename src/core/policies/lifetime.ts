import { createCaching, unsentCall, without } from '../transcript';
import { choice, definePolicy } from './policy';

export const lifetime = definePolicy({
  name: 'lifetime',
  kind: 'repair',
  title: 'Set the lifetime',
  description: 'Leaves the breakpoints where they are, and gives them all one lifetime.',
  options: {
    ttl: choice(['1h', '5m', 'off'], 'The lifetime of every breakpoint; off removes them'),
    calls: choice(['all', 'main', 'subagents'], "Whose calls it is for, in an agent's log"),
  },
  create({ ttl, calls }) {
    // Automatic caching takes the marker off every block, and leaves only its own parameter.
    const mark = createCaching(ttl === 'off' ? { mode: 'automatic' } : { mode: 'as-written', ttl });
    return (draft) => {
      const whose = draft.original.thread?.startsWith('agent ') ? 'subagents' : 'main';
      if (calls !== 'all' && calls !== whose) return draft;
      const { request } = mark(unsentCall(draft.request));
      return {
        ...draft,
        request: ttl === 'off' ? { ...request, params: without(request.params, 'cache_control') } : request,
      };
    };
  },
});

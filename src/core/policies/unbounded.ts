import { definePolicy } from './policy';

export const unbounded = definePolicy({
  name: 'unbounded',
  kind: 'source',
  title: 'Unbounded',
  description: 'Every request sends the whole history, with what the client trimmed put back.',
  options: {},
  create: () => (draft) => draft,
});

import { definePolicy } from './policy';

/** As the first step of a spec it selects the history that was sent; see `startsFromRecorded`. */
export const asRecorded = definePolicy({
  name: 'as-recorded',
  kind: 'source',
  title: 'As recorded',
  description: 'The requests as the file has them, with whatever trimming the client did.',
  options: {},
  create: () => (draft) => draft,
});

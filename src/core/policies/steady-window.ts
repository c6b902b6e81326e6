import { count, definePolicy } from './policy';
import { slidingWindow } from './sliding-window';

/** Takes the place of the client's own window and keeps all that it kept, so it counts as a source and not as a trim. */
export const steadyWindow = definePolicy({
  name: 'steady-window',
  kind: 'source',
  title: 'Steady the window',
  description: 'Makes a window that slides every turn move in steps, or takes it away.',
  options: {
    turns: count(0, 0, "Recent turns that the client's window keeps; 0 takes the window away"),
    pin: count(0, 0, 'Opening turns that it keeps'),
    step: count(10, 1, 'Turns dropped at a time; the window grows in between'),
  },
  editsHistory: ({ turns }) => turns > 0,
  create: (values, context) => (values.turns === 0 ? (draft) => draft : slidingWindow.create(values, context)),
});

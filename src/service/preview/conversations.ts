import { conversationsIn, type Step } from '../../core/stepper/step';
import { MAIN_THREAD, titleOfCall } from '../../core/transcript';
import type { ConversationView } from './views';

/** In the order in which they begin. */
export function conversationViewsOf(steps: readonly Step[]): ConversationView[] {
  return conversationsIn(steps)
    .toSorted(([one = 0], [other = 0]) => one - other)
    .map((indexes) => {
      const { call } = steps[indexes[0] ?? 0] as Step;
      return { title: titleOfCall(call) ?? (call.thread === MAIN_THREAD ? undefined : call.thread), indexes };
    });
}

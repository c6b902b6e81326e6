import { newestMainStep } from '../../core/stepper/countdown';
import type { Step } from '../../core/stepper/step';
import { conversationsOf, MAIN_THREAD, titleOfCall } from '../../core/transcript';
import type { ConversationView } from './views';

/** In the order in which they begin. */
export function conversationViewsOf(steps: readonly Step[]): ConversationView[] {
  const calls = steps.map(({ call }) => call);
  const links = steps.map(({ link }) => link);
  return conversationsOf(calls, links)
    .sort(([one = 0], [other = 0]) => one - other)
    .map((indexes) => {
      const { call } = steps[indexes[0] ?? 0] as Step;
      return { title: titleOfCall(call) ?? (call.thread === MAIN_THREAD ? undefined : call.thread), indexes };
    });
}

/** An agent's log has a main conversation, beside its side calls. In an application's log of many, none comes first. */
export function newestIndexOf(steps: readonly Step[], conversations: readonly ConversationView[]): number | undefined {
  const main = newestMainStep(steps);
  if (!main || main.call.thread === MAIN_THREAD || main.call.client) return main?.index;
  const continued = conversations.filter(({ indexes }) => indexes.length > 1);
  const hasOneMain = continued.length === 1 || (continued.length === 0 && steps.length <= 2);
  return hasOneMain ? main.index : steps.findLast(({ call }) => !call.isNested && !call.isRejected)?.index;
}

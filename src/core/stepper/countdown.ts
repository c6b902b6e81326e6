import { cachedTokens, isReplayed, MAIN_THREAD } from '../transcript';
import { conversationsIn, expiryOf, promptTokensOf, type Step } from './step';

// After this, a log is history and not a conversation that might go on.
const EXPIRY_SHOWN_MS = 3_600_000;

const hasCached = ({ usage }: Step): boolean => usage !== null && cachedTokens(usage) > 0;
const systemOf = ({ call }: Step): string => call.request.system.map(({ hash }) => hash).join();
const headOf = ({ model, layout }: Step): string => `${model.id} ${layout.head.key}`;

/** The request that every view opens on. An agent's log has a main conversation; in an application's log of many, none comes first. */
export function newestStep(steps: readonly Step[]): Step | undefined {
  const main = newestMainStep(steps);
  if (!main || main.call.thread === MAIN_THREAD || main.call.client) return main;
  const continued = conversationsIn(steps).filter(({ length }) => length > 1);
  const hasOneMain = continued.length === 1 || (continued.length === 0 && steps.length <= 2);
  return hasOneMain ? main : steps.findLast(({ call }) => isReplayed(call));
}

/** The newest call of the main conversation, whatever side calls and subagents have run since. */
function newestMainStep(steps: readonly Step[]): Step | undefined {
  const conversations = conversationsIn(steps)
    .map((indexes) => indexes.map((index) => steps[index] as Step))
    .map((own) => own.filter(({ call }) => isReplayed(call)))
    .filter((own) => own.length > 0);
  const [longest] = conversations;
  if (!longest) return undefined;
  const isNamed = longest[0]?.call.thread === MAIN_THREAD;
  // A conversation that has only begun is no longer than a side call, but its prompt is.
  const [main = longest] = isNamed
    ? []
    : conversations
        .filter(({ length }) => length === longest.length)
        .sort((a, b) => promptTokensOf(b.at(-1) as Step) - promptTokensOf(a.at(-1) as Step));
  let newest = main[0] as Step;
  for (const step of main) {
    // A side call may quote the conversation, but it has another model and system prompt, and reads nothing.
    const isAside = step.model.id !== newest.model.id && systemOf(step) !== systemOf(newest) && !step.usage?.cacheRead;
    if (!isAside || !hasCached(newest)) newest = step;
  }
  if (newest.call.thread !== undefined) return newest;
  // After a compaction by the client, the history is new, and only the model, tools and system prompt show whose it is.
  const heads = new Set(main.map(headOf));
  const resumed = steps.slice(newest.index + 1).findLast((step) => heads.has(headOf(step)) && hasCached(step));
  return resumed ?? newest;
}

/** When the cache of the newest request lapses; null if it has none, or the log has no times. */
export function warmUntilMs(steps: readonly Step[]): number | null {
  const newest = newestStep(steps);
  return newest && hasCached(newest) ? expiryOf(newest) : null;
}

/** "4:21 left" or "cache expired"; undefined where there is nothing to count down. */
export function timeLeftText(expiresAtMs: number | null, nowMs: number): string | undefined {
  const leftMs = (expiresAtMs ?? -Infinity) - nowMs;
  if (leftMs < -EXPIRY_SHOWN_MS) return undefined;
  const seconds = Math.floor(leftMs / 1000);
  return leftMs <= 0 ? 'cache expired' : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left`;
}

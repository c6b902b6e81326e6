import { scaleBetween } from '../../providers/text-counter';
import type { Model } from '../../providers/model';
import { costOf } from '../../stepper/bill';
import { NO_USAGE } from '../../transcript';
import { formatCount, formatUsd } from '../../wording';

/** Sizes are in the tokens of the first model that is planned for. */
export interface ConversationSizes {
  /** What the input of one conversation may cost. */
  readonly budgetUsd: number;
  /** Tools and system. */
  readonly overheadTokens: number;
  readonly tokensPerTurn: number;
  readonly medianTurns: number;
  readonly p90Turns: number;
}

export interface WindowPlan {
  /** A `projection` is a replay of conversations that were lengthened at their own rate. */
  readonly basis: 'replay' | 'projection' | 'estimate';
  /** The largest window with which a 90th-percentile conversation stays in budget; null if none does. */
  readonly windowTokens: number | null;
  /** The same if the cache never hits. */
  readonly uncachedWindowTokens: number | null;
  /** The whole of such a conversation fits the budget untrimmed. */
  readonly needsNoWindow: boolean;
  /** With the breakpoints and the repairs that the costs assume. */
  readonly spec: string | null;
  readonly medianCostUsd: number | null;
  readonly p90CostUsd: number | null;
  readonly minimums: readonly MinimumCheck[];
  readonly notes: readonly string[];
}

export interface MinimumCheck {
  readonly model: string;
  readonly minimumTokens: number | null;
  /** The smallest prompt after a trim, in this model's tokens. */
  readonly smallestPromptTokens: number;
  /** `history-only`: tools and system alone are under the minimum, so each trim rewrites them too. */
  readonly verdict: 'caches' | 'history-only' | 'below-minimum' | 'unknown';
}

const MOST_PLANNED_TURNS = 10_000;
const WINDOW_SIZES_TRIED = 200;
const ASSUMED_BREAKPOINTS = 'breakpoints:system=5m,last=5m';

const BASES: Readonly<Record<WindowPlan['basis'], string>> = {
  replay: 'These figures are from a replay of your traffic, with its own pauses.',
  projection: 'These figures are from a replay of your traffic, lengthened at its own rate.',
  estimate:
    'This is an estimate, not a replay. It assumes turns of equal size, breakpoints on the system prompt and the last message, and no pause that lets the cache expire.',
};

/** For when there is no log to replay: works back from a budget to a token window that halves when full.
 * The first model sets the prices. */
export function planWindow(traffic: ConversationSizes, models: readonly [Model, ...Model[]]): WindowPlan {
  const [model] = models;
  if (!model.price) throw new RangeError(`The price of ${model.name} is not known.`);
  if (Math.max(traffic.p90Turns, traffic.medianTurns) > MOST_PLANNED_TURNS) {
    throw new RangeError(`A plan can have at most ${MOST_PLANNED_TURNS} turns.`);
  }
  const wholeTokens = traffic.tokensPerTurn * traffic.p90Turns;
  const largestFitting = (isCached: boolean): number | null => {
    // Not a bisection: under the cache minimum, a smaller window can cost more.
    for (let step = WINDOW_SIZES_TRIED; step > 0; step--) {
      const size = Math.max(traffic.tokensPerTurn, Math.floor((wholeTokens * step) / WINDOW_SIZES_TRIED));
      if (conversationCostUsd(traffic, model, size, traffic.p90Turns, isCached) <= traffic.budgetUsd) return size;
    }
    return null;
  };
  const windowTokens = largestFitting(true);
  const needsNoWindow = windowTokens !== null && windowTokens >= wholeTokens;
  const costAt = (turns: number): number | null =>
    windowTokens === null ? null : conversationCostUsd(traffic, model, windowTokens, turns, true);
  return {
    basis: 'estimate',
    windowTokens,
    uncachedWindowTokens: largestFitting(false),
    needsNoWindow,
    spec:
      windowTokens === null
        ? null
        : `${needsNoWindow ? 'unbounded' : halvingWindow(windowTokens)}+${ASSUMED_BREAKPOINTS}`,
    medianCostUsd: costAt(traffic.medianTurns),
    p90CostUsd: costAt(traffic.p90Turns),
    minimums: minimumsOf(models, traffic, needsNoWindow ? wholeTokens : (windowTokens ?? 0) / 2),
    notes: [],
  };
}

export function halvingWindow(tokens: number): string {
  return `token-window:budget=${tokens},trimTo=${Math.ceil(tokens / 2)}`;
}

/** Checks the smallest prompt against each model's minimum. Sizes are in the tokens of the first. */
export function minimumsOf(
  models: readonly [Model, ...Model[]],
  traffic: ConversationSizes,
  historyTokens: number,
): MinimumCheck[] {
  const smallestTokens = Math.max(traffic.tokensPerTurn, historyTokens);
  return models.map((routed) => checkMinimum(routed, models[0], traffic.overheadTokens, smallestTokens));
}

/** With five-minute breakpoints on the system prompt and the last message, and no pause long enough to lose them. */
function conversationCostUsd(
  { overheadTokens, tokensPerTurn }: ConversationSizes,
  model: Model,
  windowTokens: number,
  turns: number,
  isCached: boolean,
): number {
  const stored = (tokens: number): number => (isCached && tokens >= (model.minimumTokens ?? 0) ? tokens : 0);
  let [historyTokens, readableTokens, sumUsd] = [0, 0, 0];
  for (let turn = 0; turn < turns; turn++) {
    historyTokens += tokensPerTurn;
    if (historyTokens > windowTokens) {
      historyTokens = Math.max(1, Math.floor(windowTokens / 2 / tokensPerTurn)) * tokensPerTurn;
      readableTokens = stored(overheadTokens);
    }
    const total = overheadTokens + historyTokens;
    const usage = {
      ...NO_USAGE,
      cacheRead: readableTokens,
      cacheWrite5m: stored(total) - readableTokens,
      input: total - stored(total),
    };
    sumUsd += costOf(model, usage)?.input ?? 0;
    readableTokens = stored(total);
  }
  return sumUsd;
}

function checkMinimum(routed: Model, planned: Model, overheadTokens: number, historyTokens: number): MinimumCheck {
  const scale = scaleBetween(planned.family, routed.family);
  const { minimumTokens, name } = routed;
  const smallestPromptTokens = Math.round((overheadTokens + historyTokens) * scale);
  const check = { model: name, minimumTokens, smallestPromptTokens };
  if (minimumTokens === null) return { ...check, verdict: 'unknown' };
  if (smallestPromptTokens < minimumTokens) return { ...check, verdict: 'below-minimum' };
  return { ...check, verdict: overheadTokens * scale < minimumTokens ? 'history-only' : 'caches' };
}

function minimumText({ model, minimumTokens, smallestPromptTokens, verdict }: MinimumCheck): string {
  const minimum = `its minimum of ${formatCount(minimumTokens ?? 0)}`;
  const texts: Record<MinimumCheck['verdict'], string> = {
    caches: `caches; tools and system alone reach ${minimum}.`,
    'history-only': `tools and system alone are under ${minimum}, so each trim writes them again too.`,
    'below-minimum': `a trimmed prompt of ${formatCount(smallestPromptTokens)} tokens is under ${minimum}, and is not cached.`,
    unknown: 'its minimum is not known.',
  };
  return `${model}: ${texts[verdict]}`;
}

/** The plan as sentences for the user. */
export function planText({
  windowTokens,
  uncachedWindowTokens,
  needsNoWindow,
  medianCostUsd,
  p90CostUsd,
  minimums,
  basis,
  notes,
}: WindowPlan): string[] {
  if (windowTokens === null)
    return ['No window fits the budget. Shorten tools and system first, or raise the budget.', ...notes, BASES[basis]];
  const costs =
    medianCostUsd === p90CostUsd
      ? `A conversation costs ${formatUsd(p90CostUsd)}.`
      : `A median conversation costs ${formatUsd(medianCostUsd)} and a 90th-percentile one ${formatUsd(p90CostUsd)}.`;
  const uncached =
    uncachedWindowTokens === null
      ? 'no window would fit'
      : `the window could be ${formatCount(uncachedWindowTokens)} tokens`;
  const checks = minimums.map(minimumText);
  const answer = needsNoWindow
    ? 'No window is needed: the whole history fits the budget.'
    : `Use a window of ${formatCount(windowTokens)} tokens, halved when full.`;
  return [answer, costs, ...notes, BASES[basis], `If the cache never hit, ${uncached}.`, ...checks];
}

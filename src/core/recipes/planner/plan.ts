import { scaleBetween } from '../../providers/text-counter';
import type { Model } from '../../providers/model';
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
  /** What was replayed: the traffic, the traffic lengthened at its own rate, or a conversation built from sizes. */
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
  /** The questions of the user's own probes whose evidence the window drops. */
  readonly lostProbes: readonly string[];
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

const BASES: Readonly<Record<WindowPlan['basis'], string>> = {
  replay: 'These figures are from a replay of your traffic, with its own pauses.',
  projection: 'These figures are from a replay of your traffic, lengthened at its own rate.',
  estimate:
    'This is an estimate, from a replay of a made-up conversation of these sizes. It has turns of equal size, breakpoints on the system prompt and the last message, and no pause that lets the cache expire.',
};

/** Without `pin`, the window keeps its usual number of opening turns. */
export function halvingWindow(tokens: number, pin?: number): string {
  return `token-window:budget=${tokens},trimTo=${Math.ceil(tokens / 2)}${pin === undefined ? '' : `,pin=${pin}`}`;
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

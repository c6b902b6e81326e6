import { providerOf } from '../../providers/registry';
import { createTurns, isThinking, isToolResult, LEAST_COMPACTION_TOKENS, messagesOf } from '../../transcript';
import { asPart, type Work } from '../../work';
import { peakHistoryTokens, windowSizes } from '../recall/cliff';
import { lastMainIndex, type Traffic } from '../../traffic/traffic';
import type { ReplayOptions } from '../replay';

/** What decides which policies are worth trying on a transcript, and at what sizes. */
export interface HistoryProfile {
  readonly peakHistoryTokens: number;
  readonly turns: number;
  readonly hasToolResults: boolean;
  readonly hasThinking: boolean;
  /** No request goes to an API that can clear or compact by itself. */
  readonly lacksServerEdits?: boolean;
}

/** Of several transcripts, each figure is the largest, and each trait counts if any has it. */
export function* historyProfileOf(traffics: readonly Traffic[], options: ReplayOptions = {}): Work<HistoryProfile> {
  const profile = { peakHistoryTokens: 0, turns: 0, hasToolResults: false, hasThinking: false };
  for (const [index, traffic] of traffics.entries()) {
    const history = traffic.untrimmed[lastMainIndex(traffic)]?.request.history ?? null;
    const blocks = messagesOf(history).flatMap((message) => message.blocks);
    const peakTokens = yield* asPart(peakHistoryTokens(traffic, options), index, traffics.length);
    profile.peakHistoryTokens = Math.max(profile.peakHistoryTokens, peakTokens);
    profile.turns = Math.max(profile.turns, createTurns().count(history));
    profile.hasToolResults ||= blocks.some(isToolResult);
    profile.hasThinking ||= blocks.some(isThinking);
  }
  return { ...profile, lacksServerEdits: !traffics.some((traffic) => usesMessagesApi(traffic, options.model)) };
}

/** Whether any request goes to Anthropic's API, once it is moved to the `target` model. */
function usesMessagesApi({ engine, analysis }: Traffic, target: string | undefined): boolean {
  const models = target === undefined ? analysis.steps.map(({ model }) => model) : [engine.catalogue.resolve(target)];
  return models.some((model) => providerOf(model).usesMessagesApi);
}

/** A third of the history, within the sizes that people ship. */
function typicalBudget(profile: HistoryProfile): number {
  const tokens = Math.max(500, smallestBudget(profile), profile.peakHistoryTokens / 3);
  return Math.min(60_000, windowSizes(tokens, 2).at(-1) ?? 500);
}

/** The size of two average turns. A smaller window holds only the newest turn, whatever its budget says. */
function smallestBudget({ peakHistoryTokens: peak, turns }: HistoryProfile): number {
  return (2 * peak) / Math.max(1, turns);
}

const half = (tokens: number): number => Math.ceil(tokens / 2);

/** One of each kind of policy that applies, sized to the transcript. */
export function defaultSpecs(profile: HistoryProfile): string[] {
  const budget = typicalBudget(profile);
  const turns = Math.min(20, Math.max(2, Math.round(profile.turns / 3)));
  return [
    'as-recorded',
    'unbounded',
    `sliding-window:turns=${turns}`,
    `sliding-window:turns=${turns},step=${turns}`,
    `token-window:budget=${budget},trimTo=${half(budget)}`,
    `summarize-middle:trigger=${budget}`,
    ...(profile.hasToolResults ? toolSpecs(budget) : []),
    ...(profile.peakHistoryTokens > LEAST_COMPACTION_TOKENS
      ? [`compact:trigger=${Math.max(LEAST_COMPACTION_TOKENS, budget * 2)}`]
      : []),
    'all-trims',
  ].filter((spec) => suits(spec, profile));
}

function suits(spec: string, { lacksServerEdits }: HistoryProfile): boolean {
  return !lacksServerEdits || !/^(compact:|clear-)/.test(spec);
}

function toolSpecs(budget: number): string[] {
  return [
    'cap-tool-results',
    'collapse-tool-results:step=10',
    `clear-tool-uses:trigger=${budget * 2},clearAtLeast=${half(budget)}`,
  ];
}

function searchedBudgets(profile: HistoryProfile): number[] {
  const peak = Math.max(500, profile.peakHistoryTokens);
  const smallest = Math.max(250, peak / 40, smallestBudget(profile));
  return windowSizes(Math.max(smallest, peak * 0.8), 7, smallest);
}

/** Windows that keep this many opening turns, the smallest first. Each has room for them on top of its usual size. */
export function windowSpecs(profile: HistoryProfile, pin: number): string[] {
  const roomTokens = Math.ceil(((pin - 1) * profile.peakHistoryTokens) / Math.max(1, profile.turns) / 100) * 100;
  return searchedBudgets(profile).map(
    (budget) => `token-window:budget=${budget + roomTokens},trimTo=${half(budget) + roomTokens},pin=${pin}`,
  );
}

/** The search space of `recommend`. Every policy in it trims in large steps, which is what keeps the cache. */
export function searchSpecs(profile: HistoryProfile): string[] {
  const budgets = searchedBudgets(profile);
  const bounded = budgets.flatMap((budget) => [
    `token-window:budget=${budget},trimTo=${half(budget)}`,
    `token-window:budget=${budget},trimTo=${Math.ceil(budget * 0.8)}`,
    `summarize-middle:trigger=${budget},timing=background,cache=warm`,
    ...(budget >= LEAST_COMPACTION_TOKENS ? [`compact:trigger=${budget}`] : []),
  ]);
  const forTools = [
    ...[500, 2000].map((max) => `cap-tool-results:max=${max}`),
    ...[10, 40].map((keep) => `collapse-tool-results:keep=${keep},step=${keep}`),
    ...toolSpecs(typicalBudget(profile)).slice(1),
    ...budgets.slice(-4).map((budget) => `cap-tool-results+token-window:budget=${budget},trimTo=${half(budget)}`),
  ];
  return [
    ...bounded,
    ...(profile.hasToolResults ? forTools : []),
    ...(profile.hasThinking ? ['clear-thinking'] : []),
    'all-trims',
  ].filter((spec) => suits(spec, profile));
}

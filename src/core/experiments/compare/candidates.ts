import { LEAST_COMPACTION_TOKENS } from '../../providers/anthropic/context-edits';
import { providerOf } from '../../providers/registry';
import { createTurns, isThinking, isToolResult, messagesOf } from '../../transcript';
import { asPart, type Work } from '../../work';
import { peakHistoryTokens, windowSizes } from '../recall/cliff';
import { lastMainIndex, type Recording } from '../replay/recording';
import type { ReplayOptions } from '../replay/replay';

/** What decides which policies are worth trying on a transcript, and at what sizes. */
export interface Shape {
  readonly peakHistoryTokens: number;
  readonly turns: number;
  readonly hasToolResults: boolean;
  readonly hasThinking: boolean;
  /** No request goes to an API that can clear or compact by itself. */
  readonly lacksServerEdits?: boolean;
}

/** Of several transcripts, each figure is the largest, and each trait counts if any has it. */
export function* shapeOf(recordings: readonly Recording[], options: ReplayOptions = {}): Work<Shape> {
  const shape = { peakHistoryTokens: 0, turns: 0, hasToolResults: false, hasThinking: false };
  for (const [index, recording] of recordings.entries()) {
    const history = recording.untrimmed[lastMainIndex(recording)]?.request.history ?? null;
    const blocks = messagesOf(history).flatMap((message) => message.blocks);
    const peakTokens = yield* asPart(peakHistoryTokens(recording, options), index, recordings.length);
    shape.peakHistoryTokens = Math.max(shape.peakHistoryTokens, peakTokens);
    shape.turns = Math.max(shape.turns, createTurns().count(history));
    shape.hasToolResults ||= blocks.some(isToolResult);
    shape.hasThinking ||= blocks.some(isThinking);
  }
  return { ...shape, lacksServerEdits: !recordings.some((recording) => usesMessagesApi(recording, options.model)) };
}

/** Whether any request goes to Anthropic's API, once it is moved to the `target` model. */
export function usesMessagesApi({ engine, analysis }: Recording, target: string | undefined): boolean {
  const models = target === undefined ? analysis.steps.map(({ model }) => model) : [engine.catalogue.resolve(target)];
  return models.some((model) => providerOf(model).usesMessagesApi);
}

/** A third of the history, within the sizes that people ship. */
function typicalBudget(shape: Shape): number {
  const tokens = Math.max(500, smallestBudget(shape), shape.peakHistoryTokens / 3);
  return Math.min(60_000, windowSizes(tokens, 2).at(-1) ?? 500);
}

/** The size of two average turns. A smaller window holds only the newest turn, whatever its budget says. */
function smallestBudget({ peakHistoryTokens: peak, turns }: Shape): number {
  return (2 * peak) / Math.max(1, turns);
}

const half = (tokens: number): number => Math.ceil(tokens / 2);

/** One of each kind of policy that applies, sized to the transcript. */
export function defaultSpecs(shape: Shape): string[] {
  const budget = typicalBudget(shape);
  const turns = Math.min(20, Math.max(2, Math.round(shape.turns / 3)));
  return [
    'as-recorded',
    'unbounded',
    `sliding-window:turns=${turns}`,
    `sliding-window:turns=${turns},step=${turns}`,
    `token-window:budget=${budget},trimTo=${half(budget)}`,
    `summarize-middle:trigger=${budget}`,
    ...(shape.hasToolResults ? toolSpecs(budget) : []),
    ...(shape.peakHistoryTokens > LEAST_COMPACTION_TOKENS
      ? [`compact:trigger=${Math.max(LEAST_COMPACTION_TOKENS, budget * 2)}`]
      : []),
    'all-trims',
  ].filter((spec) => suits(spec, shape));
}

function suits(spec: string, { lacksServerEdits }: Shape): boolean {
  return !lacksServerEdits || !/^(compact:|clear-)/.test(spec);
}

function toolSpecs(budget: number): string[] {
  return [
    'cap-tool-results',
    'collapse-tool-results:step=10',
    `clear-tool-uses:trigger=${budget * 2},clearAtLeast=${half(budget)}`,
  ];
}

function searchedBudgets(shape: Shape): number[] {
  const peak = Math.max(500, shape.peakHistoryTokens);
  const smallest = Math.max(250, peak / 40, smallestBudget(shape));
  return windowSizes(Math.max(smallest, peak * 0.8), 7, smallest);
}

/** Windows that keep this many opening turns, the smallest first. Each has room for them on top of its usual size. */
export function windowSpecs(shape: Shape, pin: number): string[] {
  const roomTokens = Math.ceil(((pin - 1) * shape.peakHistoryTokens) / Math.max(1, shape.turns) / 100) * 100;
  return searchedBudgets(shape).map(
    (budget) => `token-window:budget=${budget + roomTokens},trimTo=${half(budget) + roomTokens},pin=${pin}`,
  );
}

/** The search space of `recommend`. Every policy in it trims in large steps, which is what keeps the cache. */
export function searchSpecs(shape: Shape): string[] {
  const budgets = searchedBudgets(shape);
  const bounded = budgets.flatMap((budget) => [
    `token-window:budget=${budget},trimTo=${half(budget)}`,
    `token-window:budget=${budget},trimTo=${Math.ceil(budget * 0.8)}`,
    `summarize-middle:trigger=${budget},timing=background,cache=warm`,
    ...(budget >= LEAST_COMPACTION_TOKENS ? [`compact:trigger=${budget}`] : []),
  ]);
  const forTools = [
    ...[500, 2000].map((max) => `cap-tool-results:max=${max}`),
    ...[10, 40].map((keep) => `collapse-tool-results:keep=${keep},step=${keep}`),
    ...toolSpecs(typicalBudget(shape)).slice(1),
    ...budgets.slice(-4).map((budget) => `cap-tool-results+token-window:budget=${budget},trimTo=${half(budget)}`),
  ];
  return [
    ...bounded,
    ...(shape.hasToolResults ? forTools : []),
    ...(shape.hasThinking ? ['clear-thinking'] : []),
    'all-trims',
  ].filter((spec) => suits(spec, shape));
}

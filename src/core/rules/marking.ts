import type { Engine } from '../engine';
import { providerOf } from '../providers/registry';
import type { Slot } from '../providers/slot';
import { LEAST_REQUESTS_TO_CACHE_LESS } from '../recipes/repairs/search';
import { type Analysis, stepAt } from '../stepper/analyze';
import { costOf, termsOf } from '../stepper/bill';
import { firstDivergence } from '../stepper/judge/divergence';
import { goesOnFrom } from '../stepper/judge/goes-on';
import { causeOfDivergence } from '../stepper/judge/miss-cause';
import type { Step } from '../stepper/step';
import { ownIndexOf, Stepper } from '../stepper/stepper';
import {
  type Call,
  type Hash,
  type History,
  historyOf,
  type Marker,
  markLastBlock,
  markLastMessage,
  messagesOf,
  prefixOf,
  startOrder,
  withRequest,
} from '../transcript';
import { formatDuration, formatUsd } from '../wording';
import type { Report } from './rule';

const MARKER: Marker = { ttl: '5m' };

/** Where a rule advises breakpoints: after the tools and the system prompt, in the messages, or both. */
export interface Marking {
  readonly head: boolean;
  readonly message?: 'last' | Slot;
}

/** A conversation that goes on is marked at its end. Requests that only open alike are marked where they part. */
export function placeInMessages(
  { layout, comparedIndex }: Step,
  repeated: Slot,
  analysis: Analysis,
): Marking['message'] {
  if (repeated.section !== 'messages') return undefined;
  const earlier = stepAt(analysis, comparedIndex)?.layout;
  return earlier && !goesOnFrom(earlier, layout) && firstDivergence(earlier, layout) ? repeated : 'last';
}

/** A report that advises breakpoints for `tokens` that were sent again. */
export interface MarkingReport extends Report {
  readonly advice?: Marking & { readonly tokens: number };
}

/** Gives reports the saving of their advice, by a replay. They share it by their tokens. */
export function withReplayedSaving(found: Iterable<MarkingReport>, analysis: Analysis): Report[] {
  const reports = [...found];
  const markings = new Map<number, Marking[]>();
  let tokens = 0;
  for (const { request, advice } of reports) {
    if (!request || !advice || request.comparedIndex === undefined) continue;
    // The earlier call must write what this one is to read.
    for (const index of [request.index, request.comparedIndex])
      markings.set(index, [...(markings.get(index) ?? []), advice].slice(0, 2));
    tokens += advice.tokens;
  }
  if (tokens === 0) return reports;
  const all = [...(analysis.others?.values() ?? []), ...analysis.steps];
  markAlike(markings, reports, all);
  const savingUsd = savingOf(markings, all, analysis.engine);
  if (savingUsd === null) return reports;
  const isLoss = savingUsd <= 0 && analysis.steps.length >= LEAST_REQUESTS_TO_CACHE_LESS;
  const outcome = savingUsd > 0 ? `saves ${formatUsd(savingUsd)}` : 'saves nothing yet, as the writes cost more';
  return reports.map(({ advice, ...report }) =>
    advice
      ? {
          ...report,
          ...(isLoss && { severity: 'info' as const }),
          costUsd: (Math.max(0, savingUsd) * advice.tokens) / tokens,
          message: `${report.message} In a replay of this log, adding the breakpoints ${outcome}.`,
        }
      : report,
  );
}

/** Code that marks the last message does so in every request of its prompt, whether or not the next one reads that. */
function markAlike(markings: Map<number, Marking[]>, reports: readonly MarkingReport[], steps: readonly Step[]): void {
  const promptOf = ({ layout: { breakpoints, head } }: Step): Hash => (breakpoints[0]?.slot ?? head).key;
  const byPrompt = new Map(
    reports.flatMap(({ request, advice }) =>
      request && advice?.message === 'last' ? [[promptOf(request), advice]] : [],
    ),
  );
  for (const step of steps) {
    const advice = byPrompt.get(promptOf(step));
    if (advice && !markings.has(step.index) && step.layout.breakpoints.at(-1)?.slot.section !== 'messages')
      markings.set(step.index, [advice]);
  }
}

/** Of the calls that have a price; null if none has. */
function savingOf(
  markings: ReadonlyMap<number, readonly Marking[]>,
  steps: readonly Step[],
  engine: Engine,
): number | null {
  const stepper = new Stepper(engine, { isWhatIf: true });
  let savingUsd: number | null = null;
  for (const position of startOrder(steps.map(({ call }) => call))) {
    const { index, call, model, predicted } = steps[position] as Step;
    const replayed = stepper.simulate((markings.get(index) ?? []).reduce(marked, call));
    if (ownIndexOf(index) === undefined || call.isCountedElsewhere) continue;
    const [before, after] = [predicted, replayed].map((usage) => usage && costOf(model, usage, termsOf(call)));
    if (before && after) savingUsd = (savingUsd ?? 0) + before.input - after.input;
  }
  return savingUsd;
}

function marked(call: Call, { head, message }: Marking): Call {
  const { tools, system, history } = call.request;
  const markedSystem = head ? markLastBlock(system, MARKER) : system;
  return withRequest(call, {
    tools: markedSystem ? tools : (markLastBlock(tools, MARKER) ?? tools),
    system: markedSystem ?? system,
    history: message === 'last' ? markLastMessage(history, MARKER) : message ? markedAt(history, message) : history,
  });
}

function markedAt(history: History, { messageIndex, blockIndex }: Slot): History {
  const [message, ...rest] = messagesOf(history, messageIndex);
  const opening = message && markLastBlock(message.blocks.slice(0, blockIndex + 1), MARKER);
  if (!opening) return history;
  const blocks = [...opening, ...message.blocks.slice(blockIndex + 1)];
  return historyOf([{ ...message, blocks }, ...rest], prefixOf(history, messageIndex));
}

/** Why a breakpoint would only add the price of a write to this request, as a sentence; undefined if it would pay. */
export function obstacleToCaching(
  { layout, comparedIndex, index, call, model }: Step,
  analysis: Analysis,
): string | undefined {
  // The first request of a log has only the next one to be held against.
  const other = stepAt(analysis, comparedIndex ?? index - 1) ?? analysis.steps[index + 1];
  if (!other) return undefined;
  const divergence = firstDivergence(other.layout, layout);
  if (divergence && causeOfDivergence(divergence) === 'volatile-value')
    return 'A clock or id in the system prompt changes between requests, so a breakpoint alone would only add the price of a write. Move that value after the breakpoint as you add it.';
  if (call.timeMs === null || other.call.timeMs === null) return undefined;
  const gapSeconds = Math.abs(call.timeMs - other.call.timeMs) / 1000;
  const { lifetimeSeconds, markers } = providerOf(model);
  if (gapSeconds <= lifetimeSeconds['5m']) return undefined;
  const apart = `These requests are ${formatDuration(gapSeconds)} apart`;
  return gapSeconds > lifetimeSeconds['1h']
    ? `${apart}, longer than any lifetime, so a breakpoint would only add the price of a write.`
    : `${apart}, so only the ${markers?.longLifetimeText} would be read. Its writes cost more, so compare first.`;
}

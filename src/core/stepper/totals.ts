import { providerOf } from '../providers/registry';
import { promptTokens, sumUsage, type Usage } from '../transcript';
import { countOf, formatCount } from '../wording';
import type { Analysis } from './analyze';
import { type Cost, sumCosts } from './bill';
import { totalWasteOf, type WasteTotal } from './judge/waste';
import { type Provenance, provenanceOfCalls } from './provenance';
import { checkStatedTotal } from './stated-total';
import { readsUnmarkedOpening, type UsageStep } from './step';

export interface Totals {
  readonly usage: Usage;
  /** Null if the price of any call is unknown. */
  readonly cost: Cost | null;
  /** Of the calls whose price is known. */
  readonly knownCost: Cost;
  readonly waste: WasteTotal;
  readonly provenance: Provenance;
}

export function totalsOf(steps: readonly UsageStep[]): Totals {
  const priced = steps.flatMap(({ cost }) => cost ?? []);
  const knownCost = sumCosts(priced) as Cost;
  return {
    usage: sumUsage(steps.flatMap(({ usage }) => usage ?? [])),
    cost: priced.length === steps.length ? knownCost : null,
    knownCost,
    waste: totalWasteOf(steps),
    provenance: provenanceOfCalls(steps),
  };
}

const UNMARKED_OPENING_TEXT =
  "New conversations are taken to read the tools and instructions with no marker on them. A recording shows this, but OpenAI's guide does not promise it.";

/** What was assumed for lack of facts, as sentences for the user. */
export function assumptionsOf(analysis: Analysis): string[] {
  const { steps, transcript } = analysis;
  const stated = checkStatedTotal(analysis);
  return [
    ...assumptionsIn(steps, transcript.caveat, steps.some(readsUnmarkedOpening)),
    ...(stated ? [stated.text] : []),
  ];
}

/** The same for a stream, of whose steps only the figures are kept. */
export function assumptionsIn(
  steps: readonly UsageStep[],
  caveat: string | undefined,
  hasReadUnmarkedOpening: boolean,
): string[] {
  const ofModels = new Set(
    steps.flatMap(({ model, call }) => [model.assumption ?? [], call.carryOverNotes ?? []].flat()),
  );
  const ofFile = [
    hasReadUnmarkedOpening ? UNMARKED_OPENING_TEXT : undefined,
    caveat,
    unbilledTextOf(steps),
    unrecordedTextOf(steps),
    totalWasteOf(steps).unjudgedText,
  ];
  return [...ofModels, ...ofFile.filter((text) => text !== undefined)];
}

/** Says what is not recorded in a sum that mostly is. */
function unbilledTextOf(steps: readonly UsageStep[]): string | undefined {
  if (provenanceOfCalls(steps) !== 'mostly recorded') return undefined;
  const unbilled = steps.filter(({ provenance }) => provenance !== 'recorded');
  const { usage, provenance } = totalsOf(unbilled);
  const share = `${formatCount(unbilled.length)} of ${countOf(steps.length, 'request')}`;
  const tokens = promptTokens(usage);
  return `No usage is recorded for ${share}.${tokens > 0 ? ` The totals include ${countOf(tokens, 'prompt token')} for that (${provenance}), which may not have been billed.` : ''}`;
}

/** Some logs leave out a count that is zero, so only one that never has it is taken not to record it. */
export function unrecordedTextOf(steps: readonly UsageStep[]): string | undefined {
  const bills = steps.flatMap(({ call, model }) => (providerOf(model).markers && call.reply?.bill) || []);
  if (bills.length === 0 || !bills.every(({ unrecorded }) => unrecorded)) return undefined;
  return bills.every(({ unrecorded }) => unrecorded === 'cache')
    ? 'Cache use is not recorded in this file, so the cost may be far off.'
    : 'Cache writes are not recorded in this file. They are priced as plain input, so the real cost is higher.';
}

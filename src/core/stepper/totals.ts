import { providerOf } from '../providers/registry';
import { sumUsage, type Usage } from '../transcript';
import type { Analysis } from './analyze';
import { type Cost, sumCosts } from './bill';
import { totalWasteOf, type WasteTotal } from './judge/waste';
import type { Provenance } from './provenance';
import { checkStatedTotal } from './stated-total';
import { readsUnmarkedOpening, type Step, type UsageStep } from './step';
import { countingNotesOf, provenanceOfSum, talliesOf } from './tally';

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
    provenance: provenanceOfSum(talliesOf(steps)),
  };
}

const UNMARKED_OPENING_TEXT =
  "New conversations are taken to read the tools and instructions with no marker on them. A recording shows this, but OpenAI's guide does not promise it.";

/** What was assumed for lack of facts, as sentences for the user. */
export function assumptionsOf(analysis: Analysis): string[] {
  return [...assumptionsOfPiece(analysis), ...countingNotesOf(talliesOf(analysis.steps))];
}

/** Those that a piece of the traffic can show. The rest are the `countingNotesOf` the whole. */
export function assumptionsOfPiece(analysis: Analysis): string[] {
  const { steps, transcript } = analysis;
  const stated = checkStatedTotal(analysis);
  return [...premisesOf(steps, transcript.caveat, steps.some(readsUnmarkedOpening)), ...(stated ? [stated.text] : [])];
}

/** One step of each kind shows all that `assumptionsOfPiece` finds in a stream. */
export function kindOfAssumptions(step: Step): string {
  const { model, call } = step;
  const bill = call.reply?.bill;
  return [model.id, call.carryOverNotes, !bill, bill?.unrecorded, readsUnmarkedOpening(step)].join();
}

/** As `assumptionsOf`, for a stream of whose steps only the figures are kept. */
export function assumptionsIn(
  steps: readonly UsageStep[],
  caveat: string | undefined,
  hasReadUnmarkedOpening: boolean,
): string[] {
  return [...premisesOf(steps, caveat, hasReadUnmarkedOpening), ...countingNotesOf(talliesOf(steps))];
}

function premisesOf(
  steps: readonly UsageStep[],
  caveat: string | undefined,
  hasReadUnmarkedOpening: boolean,
): string[] {
  const ofModels = new Set(
    steps.flatMap(({ model, call }) => [model.assumption ?? [], call.carryOverNotes ?? []].flat()),
  );
  const ofFile = [hasReadUnmarkedOpening ? UNMARKED_OPENING_TEXT : undefined, caveat, unrecordedTextOf(steps)];
  return [...ofModels, ...ofFile.filter((text) => text !== undefined)];
}

/** Some logs leave out a count that is zero, so only one that never has it is taken not to record it. */
export function unrecordedTextOf(steps: readonly UsageStep[]): string | undefined {
  const bills = steps.flatMap(({ call, model }) => (providerOf(model).markers && call.reply?.bill) || []);
  if (bills.length === 0 || !bills.every(({ unrecorded }) => unrecorded)) return undefined;
  return bills.every(({ unrecorded }) => unrecorded === 'cache')
    ? 'Cache use is not recorded in this file, so the cost may be far off.'
    : 'Cache writes are not recorded in this file. They are priced as plain input, so the real cost is higher.';
}

// How much of some traffic is recorded and judged. The tallies of its pieces, put in one list, are those of the whole.
import { groupBy } from '../group-by';
import { promptTokens } from '../transcript';
import { countOf, formatCount } from '../wording';
import { type BlindSpot, unjudgedTextOf } from './judge/waste';
import { type Provenance, weakestProvenance } from './provenance';
import type { UsageStep } from './step';

/** Some calls that are known equally well. */
export interface Tally {
  readonly provenance: Provenance;
  readonly blindSpot: BlindSpot | undefined;
  readonly requests: number;
  readonly tokens: number;
}

type Tallied = Pick<UsageStep, 'provenance' | 'usage' | 'waste'>;

export function talliesOf(calls: readonly Tallied[]): Tally[] {
  return [...groupBy(calls, ({ provenance, waste }) => `${provenance} ${waste.blindSpot}`).values()].map((same) => ({
    provenance: same[0].provenance,
    blindSpot: same[0].waste.blindSpot,
    requests: same.length,
    tokens: same.reduce((sum, { usage }) => sum + (usage ? promptTokens(usage) : 0), 0),
  }));
}

function sumOf(tallies: readonly Tally[], key: 'requests' | 'tokens'): number {
  return tallies.reduce((sum, tally) => sum + tally[key], 0);
}

/** Of what the calls add up to. A few that have no usage, as after a timeout, do not make all of it our own count. */
export function provenanceOfSum(tallies: readonly Tally[]): Provenance {
  const weakest = weakestProvenance(tallies);
  if (weakest === 'recorded') return weakest;
  const recorded = tallies.filter(({ provenance }) => provenance === 'recorded');
  return sumOf(recorded, 'tokens') > sumOf(tallies, 'tokens') / 2 ? 'mostly recorded' : weakest;
}

/** The notes that count requests. Give it the tallies of all that the answer covers. */
export function countingNotesOf(tallies: readonly Tally[]): string[] {
  const unjudged = tallies.filter(({ blindSpot }) => blindSpot);
  const blindSpots = unjudged.flatMap(({ blindSpot }) => blindSpot ?? []);
  return [
    unbilledTextOf(tallies),
    unjudgedTextOf(blindSpots, sumOf(unjudged, 'requests'), sumOf(tallies, 'requests')),
  ].filter((text) => text !== undefined);
}

/** Says what is not recorded in a sum that mostly is. */
function unbilledTextOf(tallies: readonly Tally[]): string | undefined {
  if (provenanceOfSum(tallies) !== 'mostly recorded') return undefined;
  const unbilled = tallies.filter(({ provenance }) => provenance !== 'recorded');
  const share = `${formatCount(sumOf(unbilled, 'requests'))} of ${countOf(sumOf(tallies, 'requests'), 'request')}`;
  const tokens = sumOf(unbilled, 'tokens');
  return `No usage is recorded for ${share}.${tokens > 0 ? ` The totals include ${countOf(tokens, 'prompt token')} for that (${weakestProvenance(unbilled)}), which may not have been billed.` : ''}`;
}

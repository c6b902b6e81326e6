// Holds a replay of the unchanged requests against their bill.
import type { Engine } from '../engine';
import { isSimulated } from '../providers/model';
import { chargesOf, sumCosts } from '../stepper/bill';
import type { Step } from '../stepper/step';
import type { Traffic } from '../traffic/traffic';
import { formatShare, formatUsd } from '../wording';

/** What the input of a request was billed. */
export interface BilledRequest {
  readonly index: number;
  readonly usd: number;
}

/** Of the same requests. */
export interface BillCheck {
  readonly billedUsd: number;
  readonly replayedUsd: number;
}

/** About the error of the simulation. */
const NOTABLE_GAP_SHARE = 0.02;

/** None for a call that has no bill or price, or that another log pays for. */
export function billedRequestOf({ index, model, call }: Step, { catalogue }: Engine): BilledRequest[] {
  if (call.isCountedElsewhere || !isSimulated(model)) return [];
  // An advisor's tokens are in no request, so no simulation could give them.
  const own = chargesOf(call, catalogue).filter((charge) => charge.model.id === model.id);
  const cost = own.length > 0 && sumCosts(own.map((charge) => charge.cost));
  return cost ? [{ index, usd: cost.input }] : [];
}

export function billedRequestsOf({ order, analysis, engine }: Traffic): BilledRequest[] {
  return order.flatMap((index) => billedRequestOf(analysis.steps[index] as Step, engine));
}

export function checkBill(
  billed: readonly BilledRequest[],
  replayedUsdAt: (index: number) => number | undefined,
): BillCheck {
  return {
    billedUsd: billed.reduce((sum, { usd }) => sum + usd, 0),
    replayedUsd: billed.reduce((sum, { index }) => sum + (replayedUsdAt(index) ?? 0), 0),
  };
}

/** Undefined if the replay is near the bill. */
export function billGapText(checks: readonly BillCheck[]): string | undefined {
  const total = (key: keyof BillCheck): number => checks.reduce((sum, check) => sum + check[key], 0);
  const [billedUsd, replayedUsd] = [total('billedUsd'), total('replayedUsd')];
  const share = Math.abs(replayedUsd / billedUsd - 1);
  const [billed, replayed] = [formatUsd(billedUsd), formatUsd(replayedUsd)];
  if (billedUsd === 0 || share < NOTABLE_GAP_SHARE || billed === replayed) return undefined;
  return `The bill says ${billed} where a replay of the unchanged requests gives ${replayed}, ${formatShare(share)} ${replayedUsd > billedUsd ? 'more' : 'less'}. The savings may be as far off.`;
}

import type { Policy } from '../../policies/spec';
import type { Ttl } from '../../transcript';
import { countOf, formatUsd } from '../../wording';
import { asPart, type Work } from '../../work';
import type { Traffic } from '../../traffic/traffic';
import { type BillCheck, billedRequestsOf, checkBill } from '../billed';
import type { Replay } from '../replay';
import { type CompareOptions, cumulativeCostsUsd, replayUnlessPlayed, scoreBaseline } from './compare';

/** By request. */
export interface ReplaySeries {
  readonly cumulativeCostUsd: readonly number[] | null;
  readonly cumulativeTokens: readonly number[];
  readonly historyTokens: readonly number[];
  /** Tools and system. */
  readonly overheadTokens: readonly number[];
}

export function seriesOfReplay(run: Replay): ReplaySeries {
  let sum = 0;
  return {
    cumulativeCostUsd: cumulativeCostsUsd(run),
    cumulativeTokens: run.steps.map((step) => (sum += step.totalTokens)),
    historyTokens: run.steps.map((step) => step.historyTokens),
    overheadTokens: run.steps.map((step) => step.totalTokens - step.historyTokens),
  };
}

export interface TtlComparison {
  readonly costUsd: Readonly<Record<Ttl, number | null>>;
  /** Without them nothing expires, and the shorter lifetime always wins. */
  readonly hasTimestamps: boolean;
}

export function* compareTtls(traffic: Traffic, policy: Policy, options: CompareOptions = {}): Work<TtlComparison> {
  const replayAt = (ttl: Ttl): Work<Replay> =>
    replayUnlessPlayed(traffic, policy, { ...options, caching: { mode: options.caching?.mode ?? 'as-written', ttl } });
  const [short, long] = [yield* asPart(replayAt('5m'), 0, 2), yield* asPart(replayAt('1h'), 1, 2)];
  return {
    costUsd: { '5m': short.costUsd, '1h': long.costUsd },
    hasTimestamps: new Set(traffic.recorded.map((call) => call.timeMs)).size > 1,
  };
}

/** How closely the simulation of the file as recorded reproduces its recorded input cost. */
export interface Fidelity {
  readonly recordedUsd: number;
  readonly simulatedUsd: number;
  readonly withoutOutsideUsd: number;
  /** Requests whose read was changed by something that the log does not hold. */
  readonly outsideEvents: number;
}

/** Over the requests that have a bill and a price; null if there are none. */
export function* fidelityOf(
  traffic: Traffic,
  { bench, played }: Pick<CompareOptions, 'bench' | 'played'> = {},
): Work<Fidelity | null> {
  const billed = billedRequestsOf(traffic);
  if (billed.length === 0) return null;
  function* checkUnder(options: CompareOptions): Work<BillCheck> {
    const { steps } = (yield* scoreBaseline(traffic, options)).replay;
    return checkBill(billed, (index) => steps[index]?.cost?.input);
  }
  const outsideEvents = billed.filter(({ index }) => traffic.unlogged[index]).length;
  const check = yield* asPart(checkUnder({ bench, played }), 0, 2);
  const withoutOutside = outsideEvents === 0 ? check : yield* asPart(checkUnder({ ignoresUnlogged: true }), 1, 2);
  return {
    recordedUsd: check.billedUsd,
    simulatedUsd: check.replayedUsd,
    withoutOutsideUsd: withoutOutside.replayedUsd,
    outsideEvents,
  };
}

export function fidelityText({ recordedUsd, simulatedUsd, withoutOutsideUsd, outsideEvents }: Fidelity): string {
  const error = ((simulatedUsd / recordedUsd - 1) * 100).toFixed(1);
  const outside =
    outsideEvents === 0
      ? ''
      : ` ${countOf(outsideEvents, 'request')} read more or less from the cache than the log can explain. ` +
        `Every policy is given the same difference. Without it, the simulation gives ${formatUsd(withoutOutsideUsd)}.`;
  return `For the unchanged requests, the simulation gives an input cost of ${formatUsd(simulatedUsd)}, and the bill says ${formatUsd(recordedUsd)} (${error}% off).${outside}`;
}

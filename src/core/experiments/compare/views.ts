import { parsePolicy, type Policy } from '../../policies/spec';
import { costOf, sumCosts, termsOf } from '../../traffic/bill';
import type { Ttl } from '../../transcript';
import { countOf, formatUsd } from '../../wording';
import type { Recording } from '../replay/recording';
import { replay, type Replay, type ReplayOptions } from '../replay/replay';
import { cumulativeCostsUsd } from './compare';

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

export function compareTtls(recording: Recording, policy: Policy, options: ReplayOptions = {}): TtlComparison {
  const costAt = (ttl: Ttl): number | null =>
    replay(recording, policy, { ...options, caching: { mode: options.caching?.mode ?? 'as-written', ttl } }).costUsd;
  return {
    costUsd: { '5m': costAt('5m'), '1h': costAt('1h') },
    hasTimestamps: new Set(recording.recorded.map((request) => request.timeMs)).size > 1,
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
export function fidelityOf(recording: Recording): Fidelity | null {
  const billed = recording.analysis.requests.flatMap(({ index, layout: { model, request } }) => {
    const cost = request.reply?.bill && costOf(model, request.reply.bill.usage, termsOf(request));
    return cost ? { index, cost } : [];
  });
  if (billed.length === 0) return null;
  const simulatedUsd = (ignoresOutside: boolean): number => {
    const { steps } = replay(recording, parsePolicy('as-recorded'), { ignoresOutside });
    return billed.reduce((sum, { index }) => sum + (steps[index]?.cost?.input ?? 0), 0);
  };
  return {
    recordedUsd: sumCosts(billed.map(({ cost }) => cost))?.input ?? 0,
    simulatedUsd: simulatedUsd(false),
    withoutOutsideUsd: simulatedUsd(true),
    outsideEvents: recording.outside.filter(Boolean).length,
  };
}

export function fidelityText({ recordedUsd, simulatedUsd, withoutOutsideUsd, outsideEvents }: Fidelity): string {
  const error = ((simulatedUsd / recordedUsd - 1) * 100).toFixed(1);
  const outside =
    outsideEvents === 0
      ? ''
      : ` ${countOf(outsideEvents, 'request')} read more or less than the log explains, and every policy repeats that; ` +
        `without it the simulation gives ${formatUsd(withoutOutsideUsd)}.`;
  return `Simulated as recorded, input costs ${formatUsd(simulatedUsd)}; the bill says ${formatUsd(recordedUsd)} (${error}% off).${outside}`;
}

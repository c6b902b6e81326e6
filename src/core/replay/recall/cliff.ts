import { parsePolicy } from '../../policies/spec';
import { historyTokens } from '../../providers/layout';
import { asPart, atShare, type Work } from '../../work';
import type { Traffic } from '../../traffic/traffic';
import { createRenderer } from '../render';
import { replayInSteps, type ReplayOptions } from '../replay';
import { keptShare, type ProbeBench } from './recall';

export interface WindowPoint {
  readonly budgetTokens: number;
  readonly spec: string;
  /** Of the user's own probes if there are any, else of the derived ones. */
  readonly keptShare: number;
  readonly derivedKeptShare: number | null;
  readonly costUsd: number | null;
}

export interface RecallCurve {
  /** From the smallest window to one that holds everything. */
  readonly points: readonly WindowPoint[];
  /** The smallest window above the steepest fall in recall; null if recall is flat. */
  readonly cliffTokens: number | null;
}

const SMALLEST_WINDOW_TOKENS = 250;
const LEAST_CLIFF_SHARE = 0.05;

/** Round sizes, evenly spread on a logarithmic scale, the last of them at least `peakTokens`. */
export function windowSizes(peakTokens: number, count: number, smallestTokens = SMALLEST_WINDOW_TOKENS): number[] {
  const smallest = Math.min(smallestTokens, peakTokens);
  const sizes = Array.from({ length: count }, (_, index) => {
    const size = smallest * (peakTokens / smallest) ** (index / (count - 1));
    const unit = 10 ** Math.max(0, Math.floor(Math.log10(size)) - 1);
    return Math.ceil(size / unit - 1e-9) * unit;
  });
  return [...new Set(sizes)].filter((size) => size >= 1);
}

export function* peakHistoryTokens(traffic: Traffic, options: ReplayOptions = {}): Work<number> {
  const render = createRenderer(traffic, parsePolicy('unbounded'), options);
  let peakTokens = 0;
  for (const index of traffic.order) {
    peakTokens = Math.max(peakTokens, historyTokens(render(index).layout));
    yield index / traffic.order.length;
  }
  return peakTokens;
}

/** Recall under a token window of each size. */
export function* recallCurve(traffic: Traffic, bench: ProbeBench, options: ReplayOptions = {}): Work<RecallCurve> {
  if (bench.probes.length === 0) return { points: [], cliffTokens: null };
  const peakTokens = yield* atShare(peakHistoryTokens(traffic, options), 0);
  const budgets = windowSizes(peakTokens, 14, Math.max(SMALLEST_WINDOW_TOKENS, peakTokens / 200));
  const points: WindowPoint[] = [];
  for (const budgetTokens of budgets) {
    const spec = `token-window:budget=${budgetTokens},trimTo=${Math.ceil(budgetTokens * 0.75)}`;
    const watch = bench.watch();
    const { costUsd } = yield* asPart(
      replayInSteps(traffic, parsePolicy(spec), options, watch.observe),
      points.length,
      budgets.length,
    );
    const { own, derived } = watch.result();
    const derivedKeptShare = keptShare(derived);
    points.push({ budgetTokens, spec, keptShare: keptShare(own) ?? derivedKeptShare ?? 0, derivedKeptShare, costUsd });
  }
  const falls = points.map((point, index) => point.keptShare - (points[index - 1] ?? point).keptShare);
  const steepest = Math.max(...falls);
  return {
    points,
    cliffTokens: steepest < LEAST_CLIFF_SHARE ? null : (points[falls.lastIndexOf(steepest)]?.budgetTokens ?? null),
  };
}

import { CacheSimulator, meetsMinimum } from '../providers/anthropic/cache';
import type { Breakpoint } from '../providers/layout';
import type { Analysis, AnalyzedRequest } from './analyze';
import { type Miss, missAfter } from './judge';
import type { SimulatedRequest } from './step';

/** What an edit does to a cache that the baseline has warmed. */
export interface EditImpact {
  readonly request: AnalyzedRequest;
  readonly miss: Miss;
  /** The baseline's breakpoints that are no longer read, numbered from 1. */
  readonly lostBreakpoints: readonly number[];
}

/** Compares each request with the baseline's request at the same place. Requests added to a log are no edit. */
export function judgeEdit(baseline: Analysis, current: Analysis): EditImpact[] {
  return current.requests.flatMap((request): EditImpact[] => {
    const original = baseline.requests[request.index];
    if (!original || request.layout.request.isPartial || !original.predicted || !request.predicted) return [];
    const simulator = new CacheSimulator();
    const [warm, edited] = [send(simulator, original), send(simulator, request)];
    const miss = missAfter(warm, edited);
    if (!miss) return [];
    const isLost = (breakpoint: Breakpoint): boolean =>
      meetsMinimum(breakpoint, warm.layout) &&
      breakpoint.slot.depth >= (miss.divergence?.before[0]?.depth ?? 0) &&
      (miss.divergence !== undefined || breakpoint.slot.endTokens > edited.outcome.usage.cacheRead);
    const lostBreakpoints = warm.layout.breakpoints.flatMap((breakpoint, index) =>
      isLost(breakpoint) ? index + 1 : [],
    );
    return [{ request, miss, lostBreakpoints }];
  });
}

/** Sends the request now, whenever it was first sent. */
function send(simulator: CacheSimulator, simulated: SimulatedRequest): SimulatedRequest {
  const layout = { ...simulated.layout, request: { ...simulated.layout.request, timeMs: null, reply: undefined } };
  const outcome = simulator.send(layout);
  return { ...simulated, layout, outcome, predicted: outcome.usage, usage: outcome.usage, provenance: 'estimated' };
}

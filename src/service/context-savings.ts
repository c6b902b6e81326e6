import type { Traffic } from '../core/traffic/traffic';
import { replayInSteps } from '../core/replay/replay';
import { leaveOutSpec } from '../core/policies/leave-out';
import { parsePolicy } from '../core/policies/spec';
import { isSimulated } from '../core/providers/model';
import { sumKnown } from '../core/stepper/bill';
import type { Suggestion } from '../core/context/suggestions';
import type { Scenario } from '../core/stepper/scenario';
import { asPart, type Work } from '../core/work';

export interface TriedSuggestion extends Omit<Suggestion, 'tools' | 'callIds'> {
  /** The policy that leaves it out. */
  readonly spec: string;
  /** A replay as recorded less a replay without it. Null where the price or the vendor's cache is not known. */
  readonly savingUsd: number | null;
}

/** Replays the conversation without each suggestion in turn. */
export function* trySuggestions(
  traffic: Traffic,
  suggestions: readonly Suggestion[],
  scenario: Scenario = {},
): Work<TriedSuggestion[]> {
  const canReplay = scenario.model !== undefined || traffic.analysis.steps.some(({ model }) => isSimulated(model));
  function* costUsdOf(spec: string, rank: number): Work<number | null> {
    if (!canReplay || suggestions.length === 0) return null;
    const replay = replayInSteps(traffic, parsePolicy(spec), scenario);
    const { steps } = yield* asPart(replay, rank, suggestions.length + 1);
    return sumKnown(steps.map(({ cost }) => cost?.input ?? null));
  }
  const beforeUsd = yield* costUsdOf('as-recorded', 0);
  const tried: TriedSuggestion[] = [];
  for (const { tools, callIds, ...suggestion } of suggestions) {
    const spec = leaveOutSpec(tools, callIds);
    const afterUsd = beforeUsd === null ? null : yield* costUsdOf(spec, tried.length + 1);
    tried.push({
      ...suggestion,
      spec,
      savingUsd: beforeUsd === null || afterUsd === null ? null : beforeUsd - afterUsd,
    });
  }
  return tried;
}

import type { Work } from '../work';
import { type HistoryProfile, windowSpecs } from '../replay/compare/candidates';
import type { Trial } from './trials';

const PINS = [1, 2, 3, 4, 6, 8];

/**
 * What a user wants remembered is often said in the first few turns, though not in the very first. This finds the
 * fewest opening turns that a window must keep to qualify, and tries windows of every size with those.
 */
export function* windowsWithMorePinned(
  profile: HistoryProfile,
  trialOf: (spec: string) => Work<Trial>,
  qualifies: (trial: Trial) => boolean,
  ownKeptCount: number,
): Work<Trial[]> {
  for (const pin of PINS) {
    const specs = windowSpecs(profile, pin);
    const smallest = yield* trialOf(specs[0] as string);
    // It may lose recent facts that a larger window keeps, but only pins can keep what was said first.
    if (!qualifies(smallest) && (smallest.score.recall?.own.kept ?? 0) < ownKeptCount) continue;
    const trials: Trial[] = [];
    for (const spec of specs) trials.push(yield* trialOf(spec));
    if (trials.some(qualifies)) return trials;
  }
  return [];
}

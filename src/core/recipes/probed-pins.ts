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
): Work<Trial[]> {
  for (const pin of PINS) {
    const specs = windowSpecs(profile, pin);
    if (!qualifies(yield* trialOf(specs[0] as string))) continue;
    const trials: Trial[] = [];
    for (const spec of specs) trials.push(yield* trialOf(spec));
    return trials;
  }
  return [];
}

import type { Profile } from './baseline-file';

/** Of the sentences that either of two profiles has. */
const LEAST_SHARED = 0.15;

/** The baseline's profile for each of these, where it has one. A prompt that was split in two keeps one for both. */
export function pairsOf(current: readonly Profile[], baseline: readonly Profile[]): Map<Profile, Profile> {
  const pairs = new Map<Profile, Profile>();
  for (const now of current) {
    const rankOf = (before: Profile): number =>
      likenessOf(now, before) + (Number(now.toolNames === before.toolNames) + Number(sharesModel(now, before))) / 100;
    const [best] = baseline
      .filter((before) => likenessOf(now, before) >= LEAST_SHARED)
      .sort((a, b) => rankOf(b) - rankOf(a));
    if (best) pairs.set(now, best);
  }
  // A prompt that was rewritten whole is known by its tools and model, if no other could be meant.
  const taken = new Set(pairs.values());
  const [added, gone] = [current.filter((now) => !pairs.has(now)), baseline.filter((before) => !taken.has(before))];
  for (const now of added) {
    const isAlike = (other: Profile): boolean => other.toolNames === now.toolNames && sharesModel(now, other);
    const [before, ...others] = gone.filter(isAlike);
    if (before && others.length === 0 && added.filter(isAlike).length === 1) pairs.set(now, before);
  }
  return pairs;
}

function sharesModel(one: Profile, other: Profile): boolean {
  return one.models.some((model) => other.models.includes(model));
}

function likenessOf(one: Profile, other: Profile): number {
  const all = new Set([...one.sentences, ...other.sentences]).size;
  if (all === 0) return Number(one.toolNames === other.toolNames && sharesModel(one, other));
  return (one.sentences.length + other.sentences.length - all) / all;
}

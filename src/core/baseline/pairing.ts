import type { Profile } from './baseline-file';
import { KEPT_SENTENCES } from './fixed-text';

/** Of the sentences that either of two profiles has. */
const LEAST_SHARED = 0.15;

/** The baseline's profile for each of these, where it has one. A prompt that was split in two keeps one for both. */
export function pairsOf(current: readonly Profile[], baseline: readonly Profile[]): Map<Profile, Profile> {
  const pairs = new Map<Profile, Profile>();
  const taken = new Set<Profile>();
  const candidates = current
    .flatMap((now) => baseline.map((before) => ({ now, before, likeness: likenessOf(now, before) })))
    .filter(({ likeness }) => likeness >= LEAST_SHARED)
    .sort((a, b) => rankOf(b) - rankOf(a));
  // A prompt that borrows another's rules is still itself, so each first gets a profile of its own.
  for (const mayShare of [false, true])
    for (const { now, before } of candidates) {
      if (pairs.has(now) || (!mayShare && taken.has(before))) continue;
      pairs.set(now, before);
      taken.add(before);
    }
  // A prompt that was rewritten whole is known by its tools and model, if no other could be meant.
  const [added, gone] = [current.filter((now) => !pairs.has(now)), baseline.filter((before) => !taken.has(before))];
  for (const now of added) {
    const isAlike = (other: Profile): boolean => isSetUpAlike(now, other);
    const [before, ...others] = gone.filter(isAlike);
    if (before && others.length === 0 && added.filter(isAlike).length === 1) pairs.set(now, before);
  }
  return pairs;
}

function rankOf({ now, before, likeness }: { now: Profile; before: Profile; likeness: number }): number {
  return likeness + (Number(now.toolNames === before.toolNames) + Number(sharesModel(now, before))) / 100;
}

function isSetUpAlike(one: Profile, other: Profile): boolean {
  return one.toolNames === other.toolNames && sharesModel(one, other);
}

function sharesModel(one: Profile, other: Profile): boolean {
  return one.models.some((model) => other.models.includes(model));
}

function likenessOf(one: Profile, other: Profile): number {
  // Each keeps only its lowest hashes, so only the lowest of both show what they share.
  const lowest = [...new Set([...one.sentences, ...other.sentences])].sort().slice(0, KEPT_SENTENCES);
  if (lowest.length === 0) return Number(isSetUpAlike(one, other));
  return lowest.filter((key) => one.sentences.includes(key) && other.sentences.includes(key)).length / lowest.length;
}

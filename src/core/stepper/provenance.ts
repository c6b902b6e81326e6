import type { Engine } from '../engine';
import type { Layout } from '../providers/layout';
import type { Slot } from '../providers/slot';
import { type Call, hasBody } from '../transcript';

/** Where a number came from, best first. Only a sum can be mostly recorded. */
export type Provenance = 'recorded' | 'mostly recorded' | 'counted by the API' | 'counted offline' | 'estimated';

// A total is still "counted" if less than this share of it had to be guessed.
const NEGLIGIBLE_GUESS = 0.02;

/** Of our own count of a request. */
export function provenanceOf(call: Call, { model, last, totalTokens }: Layout, { meter }: Engine): Provenance {
  const isCounted =
    meter.method === 'vocabulary' &&
    model.isFramingMeasured &&
    hasBody(call) &&
    last.guessedTokens <= totalTokens * NEGLIGIBLE_GUESS;
  return isCounted ? 'counted offline' : 'estimated';
}

const BY_TRUST: readonly Provenance[] = [
  'recorded',
  'mostly recorded',
  'counted by the API',
  'counted offline',
  'estimated',
];

/** A sum is as trustworthy as its weakest part. */
export function weakestProvenance(parts: readonly { readonly provenance: Provenance }[]): Provenance {
  return BY_TRUST.findLast((provenance) => parts.some((part) => part.provenance === provenance)) ?? 'recorded';
}

/** How far our count of the prefix that ends at `slot` may be off; see docs/accuracy.md. */
export function marginTokens(slot: Slot, { model }: Layout, { meter }: Engine): number {
  const share = meter.method === 'estimate' ? 0.15 : model.isFramingMeasured ? 0.01 : 0.05;
  return Math.ceil(slot.endTokens * share + slot.guessedTokens / 2);
}

import type { Layout } from '../../providers/layout';
import { lengthOf, textOf } from '../../transcript';
import { type Divergence, firstDivergence, partingOf, textChange } from './divergence';
import type { CallFacts } from './call-facts';
import type { Slot } from '../../providers/slot';

/** Below this share of what the earlier one cached, two requests or blocks belong to different work. */
export const RELATED_SHARE = 0.7;
/** Two unrelated system prompts of one program may have this much in common, such as a first line. */
const CHANCE_SHARE = 0.2;
/** So few are searched sooner than a set of them is made. */
const MOST_SLOTS_SEARCHED = 24;

/** How much of an earlier request another one repeats, where it does not continue it. */
export interface Likeness {
  readonly earlier: CallFacts;
  readonly divergence: Divergence;
  /** What the earlier request cached from the divergence on, in no more messages than the later one has. */
  readonly cachedTokens: number;
  /** How much of that comes again, wherever it now stands. */
  readonly repeatedTokens: number;
  /** The part of that which is tools or system prompt. */
  readonly repeatedHeadTokens: number;
}

export function closeness({ divergence, repeatedTokens }: Likeness): number {
  return divergence.sharedTokens + repeatedTokens;
}

/** Of equally alike candidates, the first. */
export function mostAlike(candidates: readonly CallFacts[], layout: Layout): Likeness | undefined {
  let best: Likeness | undefined;
  for (const earlier of candidates) {
    if (earlier.model.id !== layout.model.id) continue;
    const likeness = likenessOf(earlier, layout, tokensAtEnds, best ? closeness(best) : -1);
    if (likeness && (!best || closeness(likeness) > closeness(best))) best = likeness;
  }
  const divergence = best?.earlier.layout && firstDivergence(best.earlier.layout, layout);
  if (!best || !divergence) return undefined;
  const partsInHead = best.divergence.before[0]?.section !== 'messages';
  return { ...((partsInHead && likenessOf(best.earlier, layout, tokensKept, -1)) || best), divergence };
}

/** Undefined too if it cannot be closer than `closenessToBeat`, which spares most comparisons of text. */
function likenessOf(
  earlier: CallFacts,
  layout: Layout,
  similarTokens: typeof tokensKept,
  closenessToBeat: number,
): Likeness | undefined {
  if (!earlier.layout) return undefined;
  const divergence = partingOf(earlier.layout, layout);
  const [old, current] = [divergence.before[0], divergence.after[0]];
  if (!old || !current) return undefined;
  const cachedDepth = earlier.layout.breakpoints.at(-1)?.slot.depth ?? 0;
  const cached = divergence.before.filter((slot) => slot.depth <= cachedDepth);
  if (cached.length === 0) return { earlier, divergence, cachedTokens: 0, repeatedTokens: 0, repeatedHeadTokens: 0 };
  if (divergence.sharedTokens + tokensOf(cached) <= closenessToBeat) return undefined;
  const isSentAgain = finderIn(divergence.after);
  let similar = isSentAgain(old) ? 0 : similarTokens(old, current);
  // One change may hide another, as a new order of the tools hides a clock.
  for (const slot of cached.slice(1).filter((each) => each.section === 'system' && !isSentAgain(each))) {
    const own = divergence.after.find((each) => each.section === 'system' && each.blockIndex === slot.blockIndex);
    const tokens = own ? similarTokens(slot, own) : 0;
    if (tokens >= slot.tokens * RELATED_SHARE) similar += tokens;
  }
  const repeated = cached.filter(isSentAgain);
  // How long another conversation went on says nothing of whether this one has the same prompt.
  const messages = lengthOf(layout.request.history);
  return {
    earlier,
    divergence,
    cachedTokens: tokensOf(cached.filter((slot) => isInHead(slot) || slot.messageIndex < messages)),
    repeatedTokens: similar + tokensOf(repeated),
    repeatedHeadTokens: isInHead(old) ? similar + tokensOf(repeated.filter(isInHead)) : 0,
  };
}

/** Whether next to nothing of the earlier system prompt comes again. */
export function hasOwnSystemPrompt({ before, after }: Divergence): boolean {
  const systemOf = (slots: readonly Slot[]): Slot[] => slots.filter(({ section }) => section === 'system');
  const [earlier, later] = [systemOf(before), systemOf(after)];
  const repeatedTokens = earlier.reduce(
    (sum, old) => sum + Math.max(0, ...later.map((current) => Math.min(old.tokens, tokensAtEnds(old, current)))),
    0,
  );
  return repeatedTokens < tokensOf(earlier) * CHANCE_SHARE;
}

function isInHead({ section }: Slot): boolean {
  return section !== 'messages';
}

function tokensOf(slots: readonly Slot[]): number {
  return slots.reduce((sum, { tokens }) => sum + tokens, 0);
}

export function finderIn(slots: readonly Slot[]): (slot: Slot) => boolean {
  if (slots.length <= MOST_SLOTS_SEARCHED) return ({ block }) => slots.some((slot) => slot.block.hash === block.hash);
  const hashes = new Set(slots.map((slot) => slot.block.hash));
  return ({ block }) => hashes.has(block.hash);
}

/** What a block keeps of an earlier one at its two ends. It is quick, so it picks among many candidates. */
function tokensAtEnds(old: Slot, current: Slot): number {
  const { before, startIndex, sharedEndLength } = textChange(textOf(old.block), textOf(current.block));
  return Math.round((old.tokens * (startIndex + sharedEndLength)) / (before.length || 1));
}

/** The same with what a system prompt keeps between two changes, such as a name at its top and a date at its end. */
function tokensKept(old: Slot, current: Slot): number {
  if (old.section !== 'system') return tokensAtEnds(old, current);
  const { before, after, startIndex, sharedEndLength } = textChange(textOf(old.block), textOf(current.block));
  const linesOf = (text: string): string[] => text.slice(startIndex, text.length - sharedEndLength).split('\n');
  const later = new Set(linesOf(after));
  const between = linesOf(before).reduce((sum, line) => sum + (later.has(line) ? line.length : 0), 0);
  return Math.round((old.tokens * (startIndex + between + sharedEndLength)) / (before.length || 1));
}

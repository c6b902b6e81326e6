// Cuts a request, as sent or as rearranged, into the bands of the picture.
import { isLate } from '../../../core/policies/layers/late-text';
import { type Layout, slotsOf } from '../../../core/providers/layout';
import type { Slot } from '../../../core/providers/slot';
import { type Match, textOfSpan } from '../../../core/templates/match';
import { textOf } from '../../../core/transcript';

/** A section by its index, or what is no section. */
export type BandKey = number | 'tools' | 'system' | 'unlogged' | 'history' | 'latest' | 'opening' | 'filled';

/** The part of one slot that belongs to one band. */
export interface Piece {
  readonly key: BandKey;
  readonly slot: Slot;
  readonly tokens: number;
  /** Absent where it is the whole slot. */
  readonly text?: string;
}

interface Found {
  readonly section: number;
  readonly start: number;
  readonly end: number;
}

/** In the order of the prompt. `densities` are the sections' tokens a character, by which they share a slot's tokens. */
export function piecesOf(layout: Layout, match: Match, densities: readonly number[]): Piece[] {
  const slots = slotsOf(layout);
  const ofSections = sectionPiecesOf(slots, match, densities);
  const lastReply = slots.findLastIndex(({ role }) => role === 'assistant');
  const keyOf = ({ block, section }: Slot, at: number): BandKey => {
    if (section === 'messages') return at > lastReply ? 'latest' : 'history';
    return block.type === 'opaque' ? 'unlogged' : section;
  };
  const pieces: Piece[] = [];
  for (const [at, slot] of slots.entries()) {
    // The few tokens that the API adds around a part are no band of their own.
    const isFraming = slot.block.type === 'overhead' && slot.section !== 'tools';
    const key = (isFraming ? pieces.at(-1)?.key : undefined) ?? keyOf(slot, at);
    pieces.push(...(ofSections.get(slot) ?? [{ key, slot, tokens: slot.tokens }]));
  }
  return pieces;
}

/** A prompt file has no conversation: only what stands before its first variable, and the rest. */
export function piecesOfPromptFile(layout: Layout): Piece[] {
  const openingTokens = layout.breakpoints.at(-1)?.slot.endTokens ?? 0;
  const slots = slotsOf(layout);
  const isFixed = slots.every(({ block, endTokens }) => endTokens <= openingTokens || block.type === 'overhead');
  return slots.map((slot) => ({
    key: isFixed || slot.endTokens <= openingTokens ? 'opening' : 'filled',
    slot,
    tokens: slot.tokens,
  }));
}

/** A repair moves a section whole, though perhaps into several blocks, so its text is looked for in all of them joined. */
function sectionPiecesOf(slots: readonly Slot[], match: Match, densities: readonly number[]): Map<Slot, Piece[]> {
  const pieces = new Map<Slot, Piece[]>();
  if (match.length === 0) return pieces;
  const holders = slots.filter(
    ({ block, section, messageIndex }) =>
      block.type !== 'overhead' && (section === 'system' || messageIndex === 0 || isLate(block)),
  );
  const texts = holders.map(({ block }) => (block.type === 'text' ? textOf(block) : `\0${block.hash}\0`));
  const whole = texts.join('');
  const found = findSections(whole, match);
  let from = 0;
  for (const [at, slot] of holders.entries()) {
    const to = from + (texts[at]?.length ?? 0);
    const parts = found
      .filter(({ start, end }) => start < to && end > from)
      .map(({ section, start, end }) => {
        const text = whole.slice(Math.max(start, from), Math.min(end, to));
        return { key: section, text, weight: text.length * (densities[section] || 1) };
      });
    const total = parts.reduce((sum, { weight }) => sum + weight, 0);
    const own = parts.map(({ key, text, weight }) => ({
      key,
      slot,
      tokens: (slot.tokens * weight) / total,
      text: slot.block.type === 'text' ? text : undefined,
    }));
    if (own.length > 0) pieces.set(slot, own);
    from = to;
  }
  return pieces;
}

/** The longest first, since a short section's text may also stand inside a long one. */
function findSections(whole: string, match: Match): Found[] {
  const wanted = match
    .flatMap((spans, section) =>
      spans.map((span) => ({
        section,
        text: span.block.type === 'text' ? textOfSpan(span) : `\0${span.block.hash}\0`,
      })),
    )
    .sort((a, b) => b.text.length - a.text.length);
  const found: Found[] = [];
  for (const { section, text } of wanted) {
    const isTaken = (at: number): boolean => found.some(({ start, end }) => at < end && at + text.length > start);
    let start = whole.indexOf(text);
    while (start >= 0 && isTaken(start)) start = whole.indexOf(text, start + 1);
    if (start >= 0) found.push({ section, start, end: start + text.length });
  }
  return found.sort((a, b) => a.start - b.start);
}

// What a sample of one template's requests has in common, whatever the tests asked.
import { type Layout, sectionTokens, slotsOf } from '../providers/layout';
import { groupBy } from '../group-by';
import { sentenceKeysOf } from '../templates/fingerprint';
import { blocksAt, type Place, type Unit, unitsOf } from '../templates/units';
import { type Hash, hashValue, textOf } from '../transcript';
import type { PartSize, Profile } from './baseline-file';

/** The lowest hashes are kept, so two runs keep the same ones of the sentences that they share. */
export const KEPT_SENTENCES = 32;

/** The head is the tools and the system prompt. */
export type Part = 'head' | 'messages';

interface Piece {
  readonly key: Hash;
  readonly tokens: number;
}

interface FixedText extends Pick<Profile, 'sizes' | 'sentences'> {
  /** How many messages before a conversation's first question are the application's own, such as examples. */
  readonly fixedMessages: number;
}

/** `openings` are the first requests of different conversations. */
export function fixedTextOf(layouts: readonly Layout[], openings: readonly Layout[]): FixedText {
  const sentencesAt = (place: Place): string[] => [
    ...heldByAll(layouts.map(({ request }) => sentenceKeysOf(unitsOf(blocksAt(request, place))))),
  ];
  const system = sentencesAt('system');
  const messages = openings.map(piecesByMessage);
  const pieces = messages.map((own) => own.flat());
  const [message, fixed] = [sizeOf(pieces), fixedKeysOf(pieces)];
  const isFixed = (own: readonly Piece[]): boolean => tokensOf(own, fixed) * 2 > tokensOf(own);
  // One opening does not show which of its words are the application's and which are the test's.
  const isKnown = message.variety > 1;
  return {
    sentences: (system.length > 0 ? system : sentencesAt('message')).sort().slice(0, KEPT_SENTENCES),
    sizes: {
      tools: sizeOf(layouts.map(toolPiecesOf)),
      system: sizeOf(layouts.map(systemPiecesOf)),
      message: isKnown ? message : undefined,
    },
    fixedMessages: isKnown ? Math.min(...messages.map((own) => own.slice(0, -1).filter(isFixed).length)) : 0,
  };
}

/** Gives the size of the text that some of these requests all hold in one part, wherever in it that text stands. */
export function commonTokens(layouts: readonly Layout[], part: Part): (some: readonly Layout[]) => number {
  const pieces = new Map(layouts.map((layout) => [layout, piecesIn(layout, part)]));
  return (some) => fixedTokensIn(some.map((layout) => pieces.get(layout) ?? []));
}

export function piecesIn(layout: Layout, part: Part): Piece[] {
  return part === 'head' ? [...toolPiecesOf(layout), ...systemPiecesOf(layout)] : piecesByMessage(layout).flat();
}

/** The lower median. */
export function typicalOf(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)] ?? 0;
}

/** The pieces share the tokens by their length. */
export function piecesOf(texts: readonly Pick<Unit, 'wording' | 'text'>[], tokens: number): Piece[] {
  const characters = texts.reduce((sum, { text }) => sum + text.length, 0);
  return texts.map(({ wording, text }) => ({ key: wording, tokens: (tokens * text.length) / (characters || 1) }));
}

function toolPiecesOf(layout: Layout): Piece[] {
  const texts = layout.request.tools.map((tool) => ({ wording: tool.hash, text: textOf(tool) }));
  return piecesOf(texts, sectionTokens(layout).tools);
}

function systemPiecesOf(layout: Layout): Piece[] {
  return piecesOf(unitsOf(blocksAt(layout.request, 'system')), sectionTokens(layout).system);
}

function piecesByMessage(layout: Layout): Piece[][] {
  const slots = slotsOf(layout).filter(({ section, isKeyed }) => section === 'messages' && isKeyed);
  return [...groupBy(slots, ({ messageIndex }) => messageIndex).values()].map((own) =>
    own.flatMap(({ block, tokens }) => piecesOf(unitsOf([block]), tokens)),
  );
}

export function heldByAll<Key>(lists: readonly (readonly Key[])[]): Set<Key> {
  const sets = lists.map((list) => new Set(list));
  return new Set(lists[0]?.filter((key) => sets.every((set) => set.has(key))));
}

function fixedKeysOf(samples: readonly (readonly Piece[])[]): Set<Hash> {
  return heldByAll(samples.map((pieces) => pieces.map(({ key }) => key)));
}

function tokensOf(pieces: readonly Piece[], only?: ReadonlySet<Hash>): number {
  return Math.round(pieces.reduce((sum, { key, tokens }) => sum + (!only || only.has(key) ? tokens : 0), 0));
}

function fixedTokensIn(samples: readonly (readonly Piece[])[]): number {
  const fixed = fixedKeysOf(samples);
  return Math.min(...samples.map((pieces) => tokensOf(pieces, fixed)));
}

function sizeOf(samples: readonly (readonly Piece[])[]): PartSize {
  return {
    fixedTokens: fixedTokensIn(samples),
    mostTokens: Math.max(...samples.map((pieces) => tokensOf(pieces))),
    variety: new Set(samples.map((pieces) => hashValue(pieces.map(({ key }) => key).sort((a, b) => a - b)))).size,
  };
}

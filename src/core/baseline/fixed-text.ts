// What a sample of one template's requests has in common, whatever the tests asked.
import { type Layout, sectionTokens } from '../providers/layout';
import { sentenceKeysOf } from '../templates/fingerprint';
import { blocksAt, type Place, type Unit, unitsOf } from '../templates/units';
import { type Hash, hashValue, type Request, textOf } from '../transcript';
import type { PartSize, Profile } from './baseline-file';

/** The lowest hashes are kept, so two runs keep the same ones of the sentences that they share. */
const KEPT_SENTENCES = 16;

interface Piece {
  readonly key: Hash;
  readonly characters: number;
}

export function fixedTextOf(layouts: readonly Layout[]): Pick<Profile, 'sizes' | 'sentences'> {
  const textAt = (place: Place): { size: PartSize; sentences: string[] } => {
    const units = layouts.map(({ request }) => unitsOf(blocksAt(request, place)));
    const pieces = units.map(piecesOf);
    const tokens = layouts.map(place === 'system' ? (layout) => sectionTokens(layout).system : firstMessageTokens);
    return { size: sizeOf(pieces, tokens), sentences: [...heldByAll(units.map(sentenceKeysOf))] };
  };
  const [system, message] = [textAt('system'), textAt('message')];
  const tools = sizeOf(
    layouts.map(({ request }) => toolPiecesOf(request)),
    layouts.map((layout) => sectionTokens(layout).tools),
  );
  return {
    sentences: (system.sentences.length > 0 ? system : message).sentences.sort().slice(0, KEPT_SENTENCES),
    // One first message does not show which of its words are the application's and which are the test's.
    sizes: { tools, system: system.size, message: message.size.variety > 1 ? message.size : undefined },
  };
}

/** Gives the size of the tools and system text that some of these requests all hold, wherever it stands. */
export function commonHeadTokens(layouts: readonly Layout[]): (some: readonly Layout[]) => number {
  const pieces = new Map(
    layouts.map((layout) => {
      const { request } = layout;
      return [layout, [...toolPiecesOf(request), ...piecesOf(unitsOf(blocksAt(request, 'system')))]];
    }),
  );
  return (some) =>
    sizeOf(
      some.map((layout) => pieces.get(layout) ?? []),
      some.map(({ head }) => head.endTokens),
    ).fixedTokens;
}

/** The lower median. */
export function typicalOf(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)] ?? 0;
}

function piecesOf(units: readonly Unit[]): Piece[] {
  return units.map(({ wording, text }) => ({ key: wording, characters: text.length }));
}

function toolPiecesOf({ tools }: Request): Piece[] {
  return tools.map((tool) => ({ key: tool.hash, characters: textOf(tool).length }));
}

function firstMessageTokens({ last, head }: Layout): number {
  let slot = last;
  while (slot.messageIndex !== 0 && slot !== head && slot.previous) slot = slot.previous;
  return Math.max(0, slot.endTokens - head.endTokens);
}

function heldByAll<Key>(lists: readonly (readonly Key[])[]): Set<Key> {
  const sets = lists.map((list) => new Set(list));
  return new Set(lists[0]?.filter((key) => sets.every((set) => set.has(key))));
}

function sizeOf(samples: readonly (readonly Piece[])[], tokens: readonly number[]): PartSize {
  const keys = samples.map((pieces) => pieces.map(({ key }) => key).sort((a, b) => a - b));
  const fixed = heldByAll(keys);
  const lengthOf = (pieces: readonly Piece[]): number => pieces.reduce((sum, { characters }) => sum + characters, 0);
  const fixedTokens = samples.map(
    (pieces, at) =>
      ((tokens[at] ?? 0) * lengthOf(pieces.filter(({ key }) => fixed.has(key)))) / (lengthOf(pieces) || 1),
  );
  return {
    fixedTokens: Math.round(Math.min(...fixedTokens)),
    mostTokens: Math.max(...tokens),
    variety: new Set(keys.map(hashValue)).size,
  };
}

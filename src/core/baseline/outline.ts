// Where the fixed and the changing text of a system prompt stand. That tells another choice of tenants from an edit.
import { type Layout, sectionTokens } from '../providers/layout';
import { blocksAt, keyOf, unitsOf } from '../templates/units';
import type { Outline } from './baseline-file';
import { heldByAll, piecesOf } from './fixed-text';

/** Less than this is a name or an id. */
const LEAST_VARIABLE_TOKENS = 20;
const MOST_VARIABLES = 8;
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])|\n\s*/;

/** A unit of a system prompt, or the edge of a block, which has no tokens. */
export interface Line {
  /** The same whatever numbers, dates and ids it holds. */
  readonly key: string;
  readonly exactKey: string;
  readonly tokens: number;
  /** The hashes of its sentences, since one line may be a whole prompt. An edge has none. */
  readonly sentences: readonly string[];
}

/** The system prompts of a sample of requests. */
export type Prompts = readonly (readonly Line[])[];

export function linesOf(layout: Layout): Line[] {
  const units = unitsOf(blocksAt(layout.request, 'system'));
  const pieces = piecesOf(units, sectionTokens(layout).system);
  const edge = (key: string): Line => ({ key, exactKey: key, tokens: 0, sentences: [] });
  let blocks = 0;
  const lines = units.flatMap(({ wording, text, gap }, index) => [
    ...(gap === 'block' ? [edge(`block ${++blocks}`)] : []),
    {
      key: keyOf(String(wording)),
      exactKey: keyOf(text),
      tokens: pieces[index]?.tokens ?? 0,
      sentences: text.split(SENTENCE_END).map(keyOf),
    },
  ]);
  return [...lines, edge('end')];
}

export function outlineOf(prompts: Prompts): Outline {
  return { blocks: sharedBlocksOf(prompts), lines: [...fixedKeysOf(prompts)], variables: variablesOf(prompts) };
}

/** The fixed text of this run that stands where the baseline's text changed, as that of its only tenant does. */
export function steadiedTokensOf(prompts: Prompts, { variables }: Outline): number {
  const fixed = fixedKeysOf(prompts);
  return Math.round(
    variables.reduce((sum, { after, before, leastTokens }) => {
      const stretches = prompts.map((lines) => {
        const start = lines.findIndex(({ key }) => key === after);
        const end = lines.findIndex(({ key }, index) => index > start && key === before);
        return start < 0 || end < 0 ? [] : lines.slice(start + 1, end);
      });
      const tokensOf = (isFixed: boolean): number[] =>
        stretches.map((lines) => sumOf(lines.filter(({ key }) => fixed.has(key) === isFixed)));
      // If about as much still changes there, whatever is fixed there is new.
      return Math.max(...tokensOf(false)) * 2 < leastTokens ? sum + Math.min(...tokensOf(true)) : sum;
    }, 0),
  );
}

/**
 * Whether some requests hold text that all the baseline's did, others have their own in its place, and nothing else
 * changes before it. Sentences that were added or deleted since are an edit, and have no say.
 */
export function hasAddedTenants(prompts: Prompts, { blocks }: Outline): boolean {
  const held = prompts.map((lines) => new Set(lines.flatMap(({ sentences }) => sentences)));
  const [kept = []] = held
    .map((own) => blocks.map(({ sentences }) => sentences.filter((key) => own.has(key))))
    .sort((a, b) => b.flat().length - a.flat().length);
  const isTenants = (key: string): boolean => !held.every((own) => own.has(key));
  const tenantIndex = kept.findIndex((keys) => keys.some(isTenants));
  if (tenantIndex < 0) return false;
  const tenantKeys = kept.flat().filter(isTenants);
  const ofTenant = prompts.filter((_, index) => tenantKeys.every((key) => held[index]?.has(key)));
  const stillShare = (some: Prompts, wanted: readonly string[][]): boolean => {
    const shared = new Set(sharedBlocksOf(some).flatMap(({ sentences }) => sentences));
    return wanted.flat().every((key) => shared.has(key));
  };
  return stillShare(ofTenant, kept) && stillShare(prompts, kept.slice(0, tenantIndex));
}

/** The blocks that all these prompts open with. Only a whole block can be read from the cache. */
function sharedBlocksOf(prompts: Prompts): Outline['blocks'] {
  const [first = []] = prompts;
  const blocks: Outline['blocks'][number][] = [];
  let lines: Line[] = [];
  for (const [index, line] of first.entries()) {
    const { exactKey, sentences } = line;
    const isEdge = sentences.length === 0;
    const isSame = (other?: Line): boolean => (isEdge ? other?.sentences.length === 0 : other?.exactKey === exactKey);
    if (!prompts.every((own) => isSame(own[index]))) break;
    if (!isEdge) lines.push(line);
    else if (lines.length > 0) {
      blocks.push({ tokens: Math.round(sumOf(lines)), sentences: lines.flatMap((own) => own.sentences) });
      lines = [];
    }
  }
  return blocks;
}

function variablesOf(prompts: Prompts): Outline['variables'] {
  const fixed = fixedKeysOf(prompts);
  const variables = new Map<string, Outline['variables'][number]>();
  for (const lines of prompts) {
    let [after, tokens] = ['', 0];
    for (const line of lines) {
      if (!fixed.has(line.key)) {
        tokens += line.tokens;
        continue;
      }
      const name = `${after} ${line.key}`;
      const leastTokens = Math.min(Math.round(tokens), variables.get(name)?.leastTokens ?? Infinity);
      if (tokens >= LEAST_VARIABLE_TOKENS) variables.set(name, { after, before: line.key, leastTokens });
      [after, tokens] = [line.key, 0];
    }
  }
  return [...variables.values()].sort((a, b) => b.leastTokens - a.leastTokens).slice(0, MOST_VARIABLES);
}

export function fixedKeysOf(prompts: Prompts): Set<string> {
  return heldByAll(prompts.map((lines) => lines.map(({ key }) => key)));
}

export function sumOf(lines: readonly Line[]): number {
  return lines.reduce((sum, { tokens }) => sum + tokens, 0);
}

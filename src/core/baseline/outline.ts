// Where the fixed and the changing text of a system prompt stand. That tells another choice of tenants from an edit.
import { type Layout, sectionTokens } from '../providers/layout';
import { blocksAt, keyOf, unitsOf } from '../templates/units';
import type { Outline } from './baseline-file';
import { heldByAll, piecesOf } from './fixed-text';

/** Less than this is a name or an id. */
const LEAST_VARIABLE_TOKENS = 20;
const MOST_VARIABLES = 8;

/** A unit of a system prompt, or the edge of a block, which has no tokens. */
export interface Line {
  /** The same whatever numbers, dates and ids it holds. */
  readonly key: string;
  readonly exactKey: string;
  readonly tokens: number;
}

/** The system prompts of a sample of requests. */
export type Prompts = readonly (readonly Line[])[];

export function linesOf(layout: Layout): Line[] {
  const units = unitsOf(blocksAt(layout.request, 'system'));
  const pieces = piecesOf(units, sectionTokens(layout).system);
  const edge = (key: string): Line => ({ key, exactKey: key, tokens: 0 });
  let blocks = 0;
  const lines = units.flatMap(({ wording, text, gap }, index) => [
    ...(gap === 'block' ? [edge(`block ${++blocks}`)] : []),
    { key: keyOf(String(wording)), exactKey: keyOf(text), tokens: pieces[index]?.tokens ?? 0 },
  ]);
  return [...lines, edge('end')];
}

export function outlineOf(prompts: Prompts): Outline {
  const [first = []] = prompts;
  const partingIndex = first.findIndex(({ exactKey }, index) =>
    prompts.some((own) => own[index]?.exactKey !== exactKey),
  );
  const opening = partingIndex < 0 ? first : first.slice(0, partingIndex);
  return { opening: { lines: opening.length, hash: hashOf(opening) }, variables: variablesOf(prompts) };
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

/** Whether some requests open exactly as all the baseline's did, and others have their own text in place of a part. */
export function hasAddedTenants(prompts: Prompts, { opening }: Outline): boolean {
  const known = prompts.map((lines) => lines.slice(0, opening.lines)).find((lines) => hashOf(lines) === opening.hash);
  const shared = heldByAll(prompts.map((lines) => lines.map(({ exactKey }) => exactKey)));
  return known?.some(({ exactKey, tokens }) => tokens > 0 && !shared.has(exactKey)) ?? false;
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

function fixedKeysOf(prompts: Prompts): Set<string> {
  return heldByAll(prompts.map((lines) => lines.map(({ key }) => key)));
}

function hashOf(lines: readonly Line[]): string {
  return keyOf(lines.map(({ exactKey }) => exactKey).join());
}

function sumOf(lines: readonly Line[]): number {
  return lines.reduce((sum, { tokens }) => sum + tokens, 0);
}

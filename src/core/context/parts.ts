import { groupBy } from '../group-by';
import { asString, isThinking, textOf } from '../transcript';
import { excerptOf } from '../wording';
import type { Account, Item } from './account';
import { PART_TITLES, type PartKind } from './kinds';
import type { Filing } from './pieces';

export interface Amounts {
  /** In the chosen request; 0 if it is not in it. */
  readonly tokens: number;
  /** Summed over all requests. */
  readonly sentTokens: number;
  /** Its share of their input bill. Null if it was in a request whose price is not known. */
  readonly costUsd: number | null;
  readonly knownCostUsd: number;
  readonly blocks: number;
  /** The most requests that held any one of its blocks. */
  readonly timesSent: number;
}

/** A line of the breakdown, free of the transcript, so that many files' lines can be kept and merged. */
export interface Entry extends Filing, Amounts {}

export interface Part extends Pick<Filing, 'kind' | 'name'>, Amounts {
  /** Of a tool definition: how often the tool was called. */
  readonly calls?: number;
  /** Its files, commands, URLs or skills, the dearest first. */
  readonly subjects: readonly (Amounts & { readonly name: string })[];
}

/** A heading of the breakdown, or a block under one. */
export interface Branch extends Amounts {
  readonly kind: PartKind;
  readonly title: string;
  /** Of a heading: give it to `branchesOf` to open it. */
  readonly path?: readonly string[];
  /** Of a block, or of a heading over just one. */
  readonly itemId?: number;
  readonly firstIndex?: number;
  readonly calls?: number;
}

const MOST_SUBJECTS = 20;

export function entryOf(item: Item, tokens = 0): Entry {
  const { kind, name, path, sentTokens, knownCostUsd, unpricedRequests, requests } = item;
  const costUsd = unpricedRequests > 0 ? null : knownCostUsd;
  return { kind, name, path, tokens, sentTokens, costUsd, knownCostUsd, blocks: 1, timesSent: requests };
}

export function sumAmounts(amounts: readonly Amounts[]): Amounts {
  const sum = { tokens: 0, sentTokens: 0, costUsd: 0 as number | null, knownCostUsd: 0, blocks: 0, timesSent: 0 };
  for (const one of amounts) {
    sum.tokens += one.tokens;
    sum.sentTokens += one.sentTokens;
    sum.knownCostUsd += one.knownCostUsd;
    sum.costUsd = sum.costUsd === null || one.costUsd === null ? null : sum.knownCostUsd;
    sum.blocks += one.blocks;
    sum.timesSent = Math.max(sum.timesSent, one.timesSent);
  }
  return sum;
}

/** Without a price, size decides. */
export function byCost(a: Pick<Amounts, 'knownCostUsd' | 'sentTokens'>, b: typeof a): number {
  return b.knownCostUsd - a.knownCostUsd || b.sentTokens - a.sentTokens;
}

/** One entry for each heading. */
export function mergeEntries(entries: readonly Entry[]): Entry[] {
  const groups = groupBy(entries, ({ kind, name, path }) => `${kind}\0${name}\0${path.join('\0')}`);
  return [...groups.values()].map((group) => (group.length === 1 ? group[0] : { ...group[0], ...sumAmounts(group) }));
}

/** One part for each kind and name, the dearest first. */
export function partsOfEntries(entries: readonly Entry[], callsByTool: ReadonlyMap<string, number>): Part[] {
  const parts = [...groupBy(entries, ({ kind, name }) => `${kind} ${name}`).values()].map((group): Part => {
    const [{ kind, name }] = group;
    const named = mergeEntries(group).filter(({ path }) => path.length > 1 && !name.endsWith(path.at(-1) ?? ''));
    const subjects = named.sort(byCost).slice(0, MOST_SUBJECTS);
    return {
      kind,
      name,
      ...sumAmounts(group),
      calls: kind === 'tool-definition' ? (callsByTool.get(name) ?? 0) : undefined,
      subjects: subjects.map((subject) => ({ name: subject.path.at(-1) ?? '', ...sumAmounts([subject]) })),
    };
  });
  return parts.sort(byCost);
}

function stepOf(item: Item, depth: number): string | undefined {
  return depth === 0 ? item.kind : item.path[depth - 1];
}

export function liesUnder(item: Item, path: readonly string[]): boolean {
  return path.every((step, depth) => stepOf(item, depth) === step);
}

/** What is under a heading, the dearest first. The empty path gives the kinds. */
export function branchesOf(account: Account, tokens: ReadonlyMap<Item, number>, path: readonly string[]): Branch[] {
  const under = account.items.filter((item) => liesUnder(item, path));
  const groups = groupBy(under, (item) => stepOf(item, path.length) ?? item);
  const branches = [...groups].map(([step, items]): Branch => {
    const [first] = items;
    const { kind } = first;
    const amounts = sumAmounts(items.map((item) => entryOf(item, tokens.get(item))));
    const tools = new Set(kind === 'tool-definition' ? items.map(({ name }) => name) : []);
    const calls =
      tools.size > 0 ? [...tools].reduce((sum, name) => sum + (account.callsByTool.get(name) ?? 0), 0) : undefined;
    const title = typeof step !== 'string' ? excerptOfItem(first) : path.length === 0 ? PART_TITLES[kind] : step;
    const isBlock =
      typeof step !== 'string' || (items.length === 1 && path.length > 0 && first.path.length === path.length);
    const place = isBlock ? { itemId: first.id, firstIndex: first.firstIndex } : { path: [...path, step] };
    return { kind, title, ...amounts, calls, ...place };
  });
  return branches.sort(byCost);
}

function excerptOfItem({ stretch, block }: Item): string {
  if (stretch !== undefined || !block) return excerptOf(stretch?.replace(/^<system-reminder>/, '') ?? '');
  const text = block.type === 'tool' ? (asString(block.data.description) ?? '') : textOf(block);
  return excerptOf(text) || (isThinking(block) ? '(thinking whose text is not in the log)' : '(empty)');
}

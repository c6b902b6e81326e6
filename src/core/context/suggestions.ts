import { groupBy } from '../group-by';
import { asObject, asString, callIdOf, isToolResult } from '../transcript';
import { countOf, excerptOf, formatCount, listOf } from '../wording';
import type { Account, Item } from './account';
import { byCost, entryOf, sumAmounts } from './parts';
import { serverTitle } from './pieces';
import { endOfPath, fileOf, serverOf } from './subject';

/** Something in the context that the conversation may not have needed. */
export interface Suggestion {
  readonly kind: 'unused-tools' | 'repeated-output' | 'reread-file' | 'dear-result';
  readonly title: string;
  readonly detail: string;
  /** Of what would be left out: its size, and its share of the bill. That is not yet a saving. */
  readonly tokens: number;
  readonly sentTokens: number;
  readonly costUsd: number | null;
  readonly knownCostUsd: number;
  /** The last request that held it. */
  readonly lastIndex: number;
  readonly tools: readonly string[];
  readonly callIds: readonly string[];
}

/** A tool that one or two requests did not call may just not have had its turn. */
const LEAST_REQUESTS = 3;
const LEAST_RESULT_TOKENS = 200;
const LEAST_SHARE_OF_SENT = 0.002;
const MOST_OF_A_KIND = 3;
const MOST_NAMED_TOOLS = 4;
const READING_TOOL = /read|view|open|cat\b/i;

/** The dearest first. No block is in two of them. */
export function suggestionsOf(account: Account): Suggestion[] {
  const leastTokens = account.items.reduce((sum, { sentTokens }) => sum + sentTokens, 0) * LEAST_SHARE_OF_SENT;
  const taken = new Set<Item>();
  const pick = (candidates: readonly Candidate[]): Suggestion[] =>
    candidates
      .map((candidate) => ({ ...suggestionOf(candidate), items: candidate.items }))
      .filter(({ sentTokens }) => sentTokens > 0 && sentTokens >= leastTokens)
      .sort(byCost)
      .slice(0, MOST_OF_A_KIND)
      .map(({ items, ...suggestion }) => {
        for (const item of items) taken.add(item);
        return suggestion;
      });
  const dearestOf = (items: Item[]): Item[] =>
    items
      .filter(({ sentTokens }) => sentTokens >= leastTokens)
      .sort(byCost)
      .slice(0, MOST_OF_A_KIND);
  const results = (): Item[] => account.items.filter((item) => isSizeableResult(item) && !taken.has(item));
  return [
    ...pick(unusedTools(account)),
    ...pick(repeatedOutputs(results())),
    ...pick(rereadFiles(results())),
    ...pick(dearestOf(results()).map(dearResult)),
  ].sort(byCost);
}

interface Candidate extends Pick<Suggestion, 'kind' | 'title' | 'detail'> {
  readonly items: readonly Item[];
}

function suggestionOf({ items, ...words }: Candidate): Suggestion {
  const { sentTokens, costUsd, knownCostUsd } = sumAmounts(items.map((item) => entryOf(item)));
  const isTools = words.kind === 'unused-tools';
  // A tool whose description changed is several items, of which a request holds one.
  const held = isTools ? [...new Map(items.map((item) => [item.name, item])).values()] : items;
  return {
    ...words,
    tokens: held.reduce((sum, { tokens }) => sum + tokens, 0),
    sentTokens,
    costUsd,
    knownCostUsd,
    lastIndex: items.reduce((last, { lastIndex }) => Math.max(last, lastIndex), 0),
    tools: isTools ? held.map(({ name }) => name) : [],
    callIds: items.flatMap(({ block }) => (block && callIdOf(block)) ?? []),
  };
}

function isSizeableResult({ kind, block, call, tokens }: Item): boolean {
  return kind === 'tool-result' && tokens >= LEAST_RESULT_TOKENS && Boolean(call && block && isToolResult(block));
}

/** A server none of whose tools was called is one suggestion, since it is switched off as a whole. */
function unusedTools({ items, callsByTool }: Account): Candidate[] {
  const tools = items.filter(({ kind, block }) => kind === 'tool-definition' && asString(block?.data.name));
  const serverOfItem = ({ block }: Item): string | undefined => block && serverOf(block);
  const usedServers = new Set(tools.filter(({ name }) => callsByTool.has(name)).map(serverOfItem));
  const unused = [...groupBy(tools, ({ name }) => name)]
    .filter(
      ([name, own]) => !callsByTool.has(name) && own.reduce((sum, { requests }) => sum + requests, 0) >= LEAST_REQUESTS,
    )
    .flatMap(([, own]) => own)
    .filter(({ tokens }) => tokens > 0);
  const groups = groupBy(unused, (item) => (usedServers.has(serverOfItem(item)) ? undefined : serverOfItem(item)));
  return [...groups].map(([server, own]) => {
    const names = [...new Set(own.toSorted(byCost).map(({ path }) => path.at(-1) ?? ''))];
    const rest = names.length - MOST_NAMED_TOOLS;
    return {
      kind: 'unused-tools',
      title: `${server ? serverTitle(server) : countOf(names.length, 'tool')} defined but never called`,
      detail: listOf(rest > 1 ? [...names.slice(0, MOST_NAMED_TOOLS), `${formatCount(rest)} more`] : names),
      items: own,
    };
  });
}

function repeatedOutputs(results: readonly Item[]): Candidate[] {
  const copies = groupBy(
    results.filter(({ isCopy }) => isCopy),
    ({ block }) => block?.hash,
  );
  return [...copies.values()].map((items) => ({
    kind: 'repeated-output',
    title: `The same output ${formatCount(items.length + 1)} times`,
    detail: labelOf(items[0]),
    items,
  }));
}

/** Only a read that came while an earlier one was still in the context counts. */
function rereadFiles(results: readonly Item[]): Candidate[] {
  const reads = results.filter(
    ({ call, name }) =>
      call && fileOf(call) && READING_TOOL.test(`${name} ${asString(asObject(call.data.input).command) ?? ''}`),
  );
  return [...groupBy(reads, ({ call }) => call && fileOf(call)).values()].flatMap((own) => {
    let heldUntil = -1;
    const items = own.filter(({ firstIndex, lastIndex }) => {
      const isHeld = firstIndex <= heldUntil;
      heldUntil = Math.max(heldUntil, lastIndex);
      return isHeld;
    });
    const title = `The same file read ${countOf(items.length, 'more time')}`;
    return items.length > 0 ? { kind: 'reread-file', title, detail: endOfPath(own[0].path.at(-1) ?? ''), items } : [];
  });
}

function dearResult(item: Item): Candidate {
  return {
    kind: 'dear-result',
    title: `One large result, sent ${countOf(item.requests, 'time')}`,
    detail: labelOf(item),
    items: [item],
  };
}

function labelOf({ path }: Item): string {
  return excerptOf(path.map(endOfPath).join(' '), 120);
}

import {
  asObject,
  isObject,
  type JsonObject,
  type JsonPath,
  nameIn,
  rangeOf,
  type Source,
  within,
} from '../transcript';
import { excerptOf } from '../wording';
import type { BodyPlace, FindRejections, SentBody } from './rejection';
import { atBlock, blocksOf, isSavedChat, type Located } from './runs';

export function isConverse({ call }: SentBody): boolean {
  return call.dialect === 'bedrock-converse';
}

export function isMessagesBody(request: SentBody): boolean {
  const { dialect } = request.call;
  return dialect === undefined ? !isSavedChat(request) : dialect === 'anthropic-messages';
}

/** A gateway or a framework may mend a body of any other shape on the way. */
export function isSentAsWritten(request: SentBody): boolean {
  return isMessagesBody(request) || isConverse(request);
}

/** Runs these checks on a body that reaches the API as written. */
export function ifSentAsWritten(...checks: readonly FindRejections[]): FindRejections {
  return (request, log) => (isSentAsWritten(request) ? checks.flatMap((check) => [...check(request, log)]) : []);
}

/** A content block, or one that is nested in a tool result or a document. */
export interface Part {
  readonly data: JsonObject;
  readonly source: Source | undefined;
  readonly located: Located;
}

const partsByRequest = new WeakMap<SentBody, Part[]>();

export function partsIn(request: SentBody): Part[] {
  const parts =
    partsByRequest.get(request) ??
    blocksOf(request).flatMap((located) =>
      withNested({ data: located.block.data, source: located.block.source, located }),
    );
  partsByRequest.set(request, parts);
  return parts;
}

function withNested(part: Part): Part[] {
  const { data, source, located } = part;
  const [list, path]: [unknown, JsonPath] =
    data.type === 'document' ? [asObject(data.source).content, ['source', 'content']] : [data.content, ['content']];
  if (!Array.isArray(list)) return [part];
  const nested = list.flatMap((item: unknown, index) =>
    isObject(item) ? withNested({ data: item, source: within(source, ...path, index), located }) : [],
  );
  return [part, ...nested];
}

/** Points at the block that holds the part, and underlines the part or one of its fields. */
export function atPart(request: SentBody, { located, source }: Part, ...field: JsonPath): BodyPlace {
  return { ...atBlock(request, located), range: () => source && rangeOf(within(source, ...field)) };
}

/** The items whose key an earlier item has too. */
export function repeatsAmong<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): Item[] {
  const seen = new Set<unknown>();
  return items.filter((item) => {
    const key = keyOf(item);
    const isRepeat = key !== undefined && seen.has(key);
    seen.add(key);
    return isRepeat;
  });
}

/** A name from the file, for a message. */
export function quoted(name: unknown): string {
  return `"${excerptOf(nameIn(name), 70)}"`;
}

import type { BodyStep } from '../traffic/step';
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
import { eachRequest, type Place, type Report, type Rule, type RuleContext } from './rule';
import { atBlock, blocksOf, isSavedChat, type Located } from './runs';

type Check = (request: BodyStep, context: RuleContext) => Iterable<Report>;

export function isConverse({ call }: BodyStep): boolean {
  return call.dialect === 'bedrock-converse';
}

export function isMessagesBody(request: BodyStep): boolean {
  const { dialect } = request.call;
  return dialect === undefined ? !isSavedChat(request) : dialect === 'anthropic-messages';
}

/** Runs checks on the bodies that reach the API as written. A gateway or framework may mend the others on the way. */
export function eachSentBody(...checks: readonly Check[]): Rule['check'] {
  return eachRequest('unproven', function* (request, context) {
    if (isMessagesBody(request) || isConverse(request)) for (const check of checks) yield* check(request, context);
  });
}

/** A content block, or one that is nested in a tool result or a document. */
export interface Part {
  readonly data: JsonObject;
  readonly source: Source | undefined;
  readonly located: Located;
}

const partsByRequest = new WeakMap<BodyStep, Part[]>();

export function partsIn(request: BodyStep): Part[] {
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
export function atPart(request: BodyStep, { located, source }: Part, ...field: JsonPath): Place {
  return { ...atBlock(request, located), range: () => source && rangeOf(within(source, ...field)) };
}

/** The items whose key an earlier item has too. */
export function repeatsAmong<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): Item[] {
  const seen = new Set<unknown>();
  return items.filter((item) => {
    const key = keyOf(item);
    return key !== undefined && seen.size === seen.add(key).size;
  });
}

/** A name from the file, for a message. */
export function quoted(name: unknown): string {
  return `"${excerptOf(nameIn(name), 70)}"`;
}

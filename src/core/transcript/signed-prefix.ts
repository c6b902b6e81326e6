// What the signature of a thinking block records, on the models that check it.
import { remembered } from '../remembered';
import { type Block, isBillingHeader, keyedFields, partsOf, textOf } from './block';
import { type Hash, hashValue } from './hash';
import type { JsonObject } from './json';
import type { Request } from './request';

const hashes = new WeakMap<JsonObject, Hash>();

/** Unlike the cache, the check ignores key order and the space around a text. */
export function signedHashOf(block: Block): Hash {
  const { type, data } = block;
  return remembered(hashes, data, () =>
    hashValue(
      type === 'text'
        ? textOf(block).trim()
        : keyedFields(data).map((key) => (key === 'content' ? partsOf(data) : data[key])),
    ),
  );
}

/** The system prompt, and the loaded tools in any order. */
export function signedHeadOf({ tools, system }: Request): Hash {
  const toolHashes = tools.filter(({ data }) => data.defer_loading !== true).map(signedHashOf);
  return hashValue([
    toolHashes.sort((a, b) => a - b),
    system.filter((block) => !isBillingHeader(block)).map(signedHashOf),
  ]);
}

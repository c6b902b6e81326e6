// A client's next release may log a billed call in a record that its reader has never seen.
import {
  asObject,
  asString,
  type Bill,
  type Call,
  isObject,
  type JsonObject,
  keywordIn,
  type Source,
} from '../transcript';
import { billOf, readOpenAiBill, sumOf } from './dialects/counts';
import { callApart } from './logs/call-apart';
import { parseTimestamp } from './timestamp';

/** Where records keep their own fields. What a tool took or gave is not looked into. */
const ENVELOPES = ['payload', 'message', 'info', 'data', 'response'];

/** For `Format.unknownTypeOf`. */
export function unlessAmong(known: string, type: unknown): string | undefined {
  return typeof type === 'string' && !known.split(' ').includes(keywordIn(type) ?? '') ? type : undefined;
}

/** Undefined for a record without usage. */
export function callOfUnknownRecord(record: JsonObject, source: Source): Call | undefined {
  for (const holder of [record, ...ENVELOPES.map((key) => record[key]).filter(isObject)]) {
    const bill = billOfAnyUsage(asObject(holder.usage ?? holder.tokens));
    if (!bill) continue;
    const model = asString(holder.model ?? record.model) ?? null;
    return callApart({
      model,
      bill,
      source,
      id: asString(holder.response_id),
      timeMs: parseTimestamp(record.timestamp),
    });
  }
  return undefined;
}

/** The names of the counts tell whether input includes the cached tokens. */
function billOfAnyUsage(usage: JsonObject): Bill | undefined {
  const [input, output, cache] = [
    usage.input ?? usage.input_tokens,
    usage.output ?? usage.output_tokens,
    asObject(usage.cache),
  ];
  const read = usage.cacheRead ?? usage.cache_read_input_tokens ?? cache.read;
  const written = usage.cacheWrite ?? usage.cache_creation_input_tokens ?? cache.write;
  if (input !== undefined && (read ?? written) !== undefined)
    return billOf({ input, output, read, written }, 'uncached');
  return readOpenAiBill(usage) ?? billOf({ input, read: usage.cached, output: sumOf(output, usage.thoughts) }, 'whole');
}

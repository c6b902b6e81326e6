import { createParser } from 'eventsource-parser';
import { asArray, asNumber, asObject, asString, FILE_START, isObject, type JsonObject } from '../../transcript';
import { parseStrictly } from '../json/parse-json';

export function isEventStream(text: string): boolean {
  return /^\s*(event|data):/.test(text);
}

/** The JSON events of server-sent text. One that is cut off is left out. */
export function eventsOf(text: string): JsonObject[] {
  const events: unknown[] = [];
  createParser({ onEvent: ({ data }) => events.push(parseStrictly(data, FILE_START)?.value) }).feed(`${text}\n\n`);
  return events.filter(isObject);
}

/** The response that a stream adds up to. Of other vendors' streams, only the event with the usage is needed. */
export function responseOfEvents(events: readonly JsonObject[]): JsonObject | undefined {
  if (events.some(({ type }) => type === 'message_start')) return messageOfEvents(events);
  const responses = events.map((event) => (isObject(event.response) ? event.response : event));
  return responses.findLast(({ usage, usageMetadata }) => isObject(usage ?? usageMetadata));
}

function messageOfEvents(events: readonly JsonObject[]): JsonObject {
  let message: JsonObject = {};
  const blocks = new Map<number | undefined, Record<string, unknown>>();
  for (const event of events) {
    if (event.type === 'message_start') message = asObject(event.message);
    else if (event.type === 'content_block_start')
      blocks.set(asNumber(event.index), { ...asObject(event.content_block) });
    else if (event.type === 'content_block_delta')
      extend(blocks.get(asNumber(event.index)) ?? {}, asObject(event.delta));
    else if (event.type === 'message_delta') {
      // Counts in a delta are totals so far, and null where they have not changed.
      const counts = Object.entries(asObject(event.usage)).filter(([, count]) => count !== null);
      const usage = { ...asObject(message.usage), ...Object.fromEntries(counts) };
      message = { ...message, ...asObject(event.delta), usage };
    }
  }
  return { ...message, content: [...asArray(message.content), ...[...blocks.values()].map(withInput)] };
}

function extend(block: Record<string, unknown>, { type, ...parts }: JsonObject): void {
  if (type === 'citations_delta') block.citations = [...asArray(block.citations), parts.citation];
  else
    for (const [key, part] of Object.entries(parts)) block[key] = (asString(block[key]) ?? '') + (asString(part) ?? '');
}

function withInput({ partial_json: json, ...block }: JsonObject): JsonObject {
  const input = typeof json === 'string' ? parseStrictly(json, FILE_START)?.value : undefined;
  return input === undefined ? block : { ...block, input };
}

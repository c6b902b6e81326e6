import { createParser } from 'eventsource-parser';
import {
  asArray,
  asNumber,
  asObject,
  asString,
  FILE_START,
  isObject,
  type JsonObject,
  without,
} from '../../transcript';
import { parseStrictly } from '../json/parse-json';
import { converseResponseOf } from './bedrock-stream';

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
  if (events.some(({ messageStart }) => messageStart)) return converseResponseOf(events);
  const responses = events.map((event) => (isObject(event.response) ? event.response : event));
  const billed = responses.findLast(({ usage, usageMetadata }) => isObject(usage ?? usageMetadata));
  return billed ?? events.find(({ type }) => type === 'error');
}

type GrowingBlock = Record<string, unknown>;

/** Follows the SDK's own rules, so that the result is the message that the application got. */
function messageOfEvents(events: readonly JsonObject[]): JsonObject {
  let message: JsonObject = {};
  const blocks = new Map<number | undefined, GrowingBlock>();
  for (const event of events) {
    const index = asNumber(event.index);
    if (event.type === 'message_start') message = asObject(event.message);
    else if (event.type === 'content_block_start') {
      const block = asObject(event.content_block);
      blocks.set(index, { ...block });
      if (block.type === 'fallback') message = { ...message, model: asObject(block.to).model ?? message.model };
    } else if (event.type === 'content_block_delta') extend(blocks.get(index) ?? {}, asObject(event.delta));
    else if (event.type === 'content_block_stop' && event.incomplete) {
      message = { ...message, incomplete_content: asIncomplete(blocks.get(index) ?? {}) };
      blocks.delete(index);
    } else if (event.type === 'message_delta') message = withDelta(message, event);
  }
  return { ...message, content: [...asArray(message.content), ...[...blocks.values()].map(withInput)] };
}

/** Counts in a delta are totals so far. A field that is null there has not changed. */
function withDelta(message: JsonObject, event: JsonObject): JsonObject {
  const given = (fields: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const { container, ...delta } = asObject(event.delta);
  return {
    ...message,
    ...delta,
    ...given({ ...without(event, 'type', 'delta'), container: container ?? null }),
    usage: { ...asObject(message.usage), ...given(asObject(event.usage)) },
  };
}

function extend(block: GrowingBlock, { type, ...parts }: JsonObject): void {
  if (type === 'citations_delta') block.citations = [...asArray(block.citations), parts.citation];
  else if (type === 'signature_delta' || type === 'compaction_delta') Object.assign(block, parts);
  else {
    for (const key of ['text', 'thinking', 'partial_json'])
      if (typeof parts[key] === 'string') block[key] = (asString(block[key]) ?? '') + parts[key];
  }
}

/** A block that the reply broke off in is no part of its content. */
function asIncomplete(block: JsonObject): JsonObject[] {
  const type = `incomplete_${asString(block.type)}`;
  if (block.type === 'thinking') return [{ ...without(block, 'signature'), type }];
  if (block.type === 'text')
    return [{ ...block, type, citations: asArray(block.citations).length > 0 ? block.citations : null }];
  if (!type.endsWith('tool_use')) return [];
  const toolset = block.type === 'tool_use' && { toolset_name: null };
  return [{ partial_json: '', ...toolset, ...without(block, 'id', 'input'), type, tool_use_id: block.id }];
}

function withInput({ partial_json: json, ...block }: JsonObject): JsonObject {
  const input = typeof json === 'string' ? parseStrictly(json, FILE_START)?.value : undefined;
  return input === undefined ? block : { ...block, input };
}

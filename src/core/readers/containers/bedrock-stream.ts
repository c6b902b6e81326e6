import { asNumber, asObject, asString, FILE_START, isObject, type JsonObject, nameIn } from '../../transcript';
import { parseStrictly } from '../json/parse-json';
import { textOfBinaryBody } from './binary-body';

/** A frame is its length, the length of its headers and a checksum; then headers, payload and another checksum. */
const [PRELUDE_BYTES, CHECKSUM_BYTES] = [12, 4];
/** The size of a header's value, by its type. Bytes and text state their own. */
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];

const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
const objectOf = (text: string): JsonObject => asObject(parseStrictly(text, FILE_START)?.value);
const numberIn = (bytes: Uint8Array, start: number, length: number): number =>
  bytes.subarray(start, start + length).reduce((number, byte) => number * 256 + byte, 0);

/** A frame is under 16 MB, so it begins with a zero, as no text does. */
export function isBedrockStream(bytes: Uint8Array): boolean {
  return bytes[0] === 0;
}

/** The events of AWS's binary stream. One that is cut off is left out. */
export function eventsOfBedrockStream(bytes: Uint8Array): JsonObject[] {
  const events: JsonObject[] = [];
  for (let rest = bytes; ;) {
    const [length, payloadStart] = [numberIn(rest, 0, 4), PRELUDE_BYTES + numberIn(rest, 4, 4)];
    if (length > rest.length || length < payloadStart + CHECKSUM_BYTES) return events;
    const payload = objectOf(textOf(rest.subarray(payloadStart, length - CHECKSUM_BYTES)));
    events.push(eventOf(headersOf(rest.subarray(PRELUDE_BYTES, payloadStart)), payload));
    rest = rest.subarray(length);
  }
}

function headersOf(bytes: Uint8Array): Map<string, string> {
  const headers = new Map<string, string>();
  for (let at = 0; at < bytes.length;) {
    const typeAt = at + 1 + numberIn(bytes, at, 1);
    const fixed = VALUE_BYTES[numberIn(bytes, typeAt, 1)];
    const start = typeAt + (fixed === undefined ? 3 : 1);
    const end = start + (fixed ?? numberIn(bytes, typeAt + 1, 2));
    headers.set(textOf(bytes.subarray(at + 1, typeAt)), textOf(bytes.subarray(start, end)));
    at = end;
  }
  return headers;
}

function eventOf(headers: ReadonlyMap<string, string>, payload: JsonObject): JsonObject {
  const name = headers.get(':event-type');
  // InvokeModel wraps the model's own events.
  if (name === 'chunk') return objectOf(textOfBinaryBody(nameIn(payload.bytes)));
  if (name !== undefined) return { [name]: payload };
  const type = headers.get(':exception-type') === 'validationException' ? 'invalid_request_error' : 'api_error';
  return { type: 'error', error: { type, message: payload.message ?? headers.get(':error-message') } };
}

interface GrowingBlock {
  text: string;
  toolUse?: JsonObject;
  reasoning?: JsonObject;
}

/** The response of Converse that the events of ConverseStream add up to. */
export function converseResponseOf(events: readonly JsonObject[]): JsonObject {
  const blocks = new Map<number | undefined, GrowingBlock>();
  let ending: JsonObject = {};
  for (const event of events) {
    const { stopReason } = asObject(event.messageStop);
    if (stopReason) ending = { ...ending, stopReason };
    if (isObject(event.metadata)) ending = { ...ending, usage: event.metadata.usage };
    const part = event.contentBlockStart ?? event.contentBlockDelta;
    if (!isObject(part)) continue;
    const index = asNumber(part.contentBlockIndex);
    const block = blocks.get(index) ?? { text: '' };
    blocks.set(index, block);
    const { text, toolUse, reasoningContent } = asObject(part.start ?? part.delta);
    if (isObject(toolUse)) block.toolUse = { ...block.toolUse, ...toolUse };
    if (isObject(reasoningContent)) block.reasoning = { ...block.reasoning, ...reasoningContent };
    block.text += asString(text ?? asObject(toolUse).input ?? asObject(reasoningContent).text) ?? '';
  }
  return { output: { message: { role: 'assistant', content: [...blocks.values()].map(finished) } }, ...ending };
}

function finished({ text, toolUse, reasoning }: GrowingBlock): JsonObject {
  if (toolUse) return { toolUse: { ...toolUse, input: objectOf(text) } };
  if (!reasoning) return { text };
  return { reasoningContent: reasoning.redactedContent ? reasoning : { reasoningText: { ...reasoning, text } } };
}

import { asArray, asObject, type JsonObject } from '../../../transcript';
import type { ScannedLine } from '../../scanned-line';

/** A shorter line is parsed sooner than it is searched. */
const LEAST_BYTES = 400;
/** How much is decoded to find the fields around a uuid, and those before and after the content of a reply. */
const [NEAR_BYTES, HEAD_BYTES, TAIL_BYTES] = [100, 700, 1400];
// Pieces of `input_tokens`, `parentUuid`, `ToolSearch` and `sessionId`. A short needle that starts with a rare character is found
// fastest. Each ends a JSON string, so no text inside one can match.
const [USAGE, PARENT, TOOL_SEARCH, END_OF_TIME, ID] = ['kens"', 'Uuid"', 'Search"', 'Z"', 'Id":"'];
const [BEFORE_CONTENT, AFTER_CONTENT] = ['"content":[', '],"stop_reason":'];
const OPENING = /^\{"parentUuid":"([\w-]+)",(?="isSidechain":(true|false),)/;
const BODY_PART = /^\{"type":"(api-request-(?:blob|shape))","sessionId":"/;
const KIND = /"role":"(user|assistant)"/;
/** A compaction or a change of tools may explain the next miss. */
const TELLING_EVENT = /_boundary"|deferred_tools_delta/;
const UUID_AND_TIME = /,"uuid":"([\w-]+)","timestamp":"([\w:.-]+)"/;

/**
 * Most of a log is content that a skim has no use for. This gives the record of a line without decoding that. It
 * gives undefined if in any doubt, and the line must then be parsed.
 */
export class Excerpts {
  /** The lines of one reply differ only in their content and their place. */
  private latestReply?: { readonly head: string; readonly middle: string; readonly end: string; record: JsonObject };

  of(line: ScannedLine): JsonObject | undefined {
    if (line.byteLength < LEAST_BYTES) return undefined;
    const start = line.text(0, line.byteLength > TAIL_BYTES ? HEAD_BYTES : undefined);
    const opening = OPENING.exec(start);
    if (!opening) return bodyPartOn(line, start);
    // A second parent shows a line that was cut short, with another behind it.
    if (line.indexOf(PARENT, opening[0].length) >= 0) return undefined;
    const kind = KIND.exec(start)?.[1];
    if (kind === 'assistant') return this.replyOn(line, start, opening);
    return kind === 'user' || (!TELLING_EVENT.test(start) && line.indexOf(USAGE) < 0)
      ? placeOn(line, opening)
      : undefined;
  }

  private replyOn(line: ScannedLine, start: string, opening: RegExpExecArray): JsonObject | undefined {
    const tail = line.byteLength > TAIL_BYTES ? line.text(line.byteLength - TAIL_BYTES) : start;
    const [contentStart, contentEnd] = [start.indexOf(BEFORE_CONTENT), tail.lastIndexOf(AFTER_CONTENT)];
    if (contentStart < 0 || contentEnd < 0 || line.indexOf(TOOL_SEARCH) >= 0) return undefined;
    const rest = tail.slice(contentEnd);
    const own = UUID_AND_TIME.exec(rest);
    // After a fallback, the bill depends on blocks of the content.
    if (!own || rest.includes('fallback')) return undefined;
    const head = start.slice(opening[0].length, contentStart);
    const [middle, end] = [rest.slice(0, own.index), rest.slice(own.index + own[0].length)];
    const latest = this.latestReply;
    if (latest?.head !== head || latest.middle !== middle || latest.end !== end) {
      const record = emptiedReply(opening[0] + head + BEFORE_CONTENT + rest);
      if (!record || record.uuid !== own[1]) return undefined;
      this.latestReply = { head, middle, end, record };
      return record;
    }
    return Object.assign(latest.record, { parentUuid: opening[1], uuid: own[1], timestamp: own[2] });
  }
}

function emptiedReply(text: string): JsonObject | undefined {
  try {
    const record = asObject(JSON.parse(text));
    const { content } = asObject(record.message);
    return record.type === 'assistant' && content && asArray(content).length === 0 ? record : undefined;
  } catch {
    return undefined;
  }
}

/** The text of a request. A second id shows a line that was cut short, with another behind it. */
function bodyPartOn(line: ScannedLine, start: string): JsonObject | undefined {
  const opening = BODY_PART.exec(start);
  const isWhole = opening && line.indexOf(ID, opening[0].length) < 0 && line.indexOf(PARENT) < 0 && isClosed(line);
  return isWhole ? { type: opening[1] } : undefined;
}

function isClosed(line: ScannedLine): boolean {
  return line.text(line.byteLength - 2).includes('}');
}

/** Of a line without usage, only the place in the tree matters. */
function placeOn(line: ScannedLine, opening: RegExpExecArray): JsonObject | undefined {
  const timeEnd = line.indexOf(END_OF_TIME);
  // Every line has a time, so if there is only one, it and the uuid beside it are the line's own.
  if (timeEnd < 0 || line.indexOf(END_OF_TIME, timeEnd + 1) >= 0) return undefined;
  const own = UUID_AND_TIME.exec(line.text(Math.max(0, timeEnd - NEAR_BYTES), timeEnd + END_OF_TIME.length));
  if (!own || !isClosed(line)) return undefined;
  return { parentUuid: opening[1], isSidechain: opening[2] === 'true', uuid: own[1], timestamp: own[2] };
}

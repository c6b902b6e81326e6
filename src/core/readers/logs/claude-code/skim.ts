import { asObject, asString, FILE_START, type JsonObject, nameIn, type Reply } from '../../../transcript';
import { missReasonOf, readBill } from '../../dialects/messages-reply';
import { parseValues } from '../../json/parse-json';
import type { ScannedLine } from '../../scanned-line';
import { LogLabels } from './labels';
import { callAt, isRealReply, LineTree, type VisitLine } from './line-tree';

/** A shorter line is parsed sooner than it is searched. */
const LEAST_SKIMMED_BYTES = 600;
// Pieces of `input_tokens` and `compact_boundary`. A needle that starts with a rare character is found twice as fast.
const [USAGE, BOUNDARY, END_OF_TIME] = ['kens"', '_bounda', 'Z"'];
const EXCERPT_BYTES = 100;
const OPENING = /^\{"parentUuid":"([\w-]+)","isSidechain":(true|false),/;
const UUID_AND_TIME = /,"uuid":"([\w-]+)","timestamp":"([\w:.-]+)$/;

type CallStart = ReturnType<typeof callAt>;

export interface SkimmedCall {
  readonly file: string;
  readonly model: string | null;
  readonly start: CallStart;
  reply: Reply;
  /** The line that it goes on from, where that is in another file. */
  readonly missingUuid: string | undefined;
  /** The prompt that it answers is in that other file too. */
  readonly lacksPrompt: boolean;
}

/** Takes the calls of a Claude Code log with their usage and their parents, without reading any history. */
export class ClaudeCodeSkim {
  readonly byReplyId = new Map<string, SkimmedCall>();
  readonly tree = new LineTree<never>();
  readonly logLabels = new LogLabels();
  /** When its last call started. */
  endMs = 0;
  brokenLines = 0;
  /** Each was a call to the model that has no line, and so no usage. */
  readonly compactionUuids: string[] = [];
  /** The log also records whole requests, so a full reading would explain more. */
  holdsBodies = false;

  constructor(readonly file: string) {}

  addLine(line: ScannedLine): void {
    // The lines before the first reply give the title.
    const place = this.byReplyId.size > 0 && placeOnly(line);
    if (place) this.addRecord(place);
    else this.addText(line.text());
  }

  /** Takes a line, or a whole log saved as a list. */
  addText(text: string): void {
    try {
      const record: unknown = JSON.parse(text);
      for (const item of Array.isArray(record) ? record : [record]) this.addRecord(asObject(item));
    } catch {
      const parsed = parseValues(text, FILE_START);
      const whole = parsed.filter(({ problem }) => !problem);
      if (whole.length < parsed.length) this.brokenLines++;
      for (const item of whole.flatMap(({ value }) => value)) this.addRecord(asObject(item));
    }
  }

  private addRecord(record: JsonObject): void {
    this.logLabels.addRecord(record);
    this.tree.add(record, this.visit);
  }

  private readonly visit: VisitLine<never> = (line, parent, path) => {
    this.logLabels.addLine(line, parent.thread);
    if (line.subtype === 'compact_boundary') this.compactionUuids.push(nameIn(line.uuid));
    if (!isRealReply(line)) return null;
    this.holdsBodies ||= line.requestRef !== undefined;
    const message = asObject(line.message);
    const id = asString(message.id) ?? nameIn(line.uuid);
    const reply = { id, bill: readBill(message), missReason: missReasonOf(message) };
    const known = this.byReplyId.get(id);
    // One reply is a line per block. Each repeats the usage, and only the last has the final output count.
    if (known) known.reply = laterReply(known.reply, reply);
    else {
      const start = callAt(line, parent, path);
      this.endMs = start.timeMs ?? this.endMs;
      this.byReplyId.set(id, {
        file: this.file,
        model: asString(message.model) ?? null,
        start,
        reply,
        missingUuid: parent.missingUuid,
        lacksPrompt: parent.timestamp === undefined,
      });
    }
    return null;
  };
}

/** Most of a log is tool output, of whose lines only the place in the tree matters. Undefined if in any doubt. */
function placeOnly(line: ScannedLine): JsonObject | undefined {
  if (line.byteLength < LEAST_SKIMMED_BYTES || line.indexOf(USAGE) >= 0 || line.indexOf(BOUNDARY) >= 0)
    return undefined;
  const timeEnd = line.indexOf(END_OF_TIME);
  // Every line has a time, so if there is only one, it and the uuid beside it are the line's own.
  if (timeEnd < 0 || line.indexOf(END_OF_TIME, timeEnd + 1) >= 0) return undefined;
  const start = line.text(0, 2 * EXCERPT_BYTES);
  // A change of tools may explain the next miss.
  if (start.includes('deferred_tools_delta')) return undefined;
  const opening = OPENING.exec(start);
  const own = UUID_AND_TIME.exec(line.text(Math.max(0, timeEnd - EXCERPT_BYTES), timeEnd + 1));
  const isWhole = line.text(line.byteLength - 2).includes('}');
  if (!opening || !own || !isWhole) return undefined;
  return { parentUuid: opening[1], isSidechain: opening[2] === 'true', uuid: own[1], timestamp: own[2] };
}

/** A reply is repeated for each block, in resumed conversations and in a parent's log. Its output count only grows. */
export function laterReply(first: Reply, second: Reply): Reply {
  const outputOf = ({ bill }: Reply): number => (bill ? (bill.usage.output ?? 0) : -1);
  const { bill } = outputOf(second) >= outputOf(first) ? second : first;
  return { id: first.id, bill, missReason: second.missReason ?? first.missReason };
}

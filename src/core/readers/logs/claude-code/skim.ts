import {
  asObject,
  asString,
  FILE_START,
  type JsonObject,
  type Labels,
  nameIn,
  type Request,
  type StatedTotal,
} from '../../../transcript';
import { missReasonOf, readBill } from '../../dialects/messages-reply';
import { parseValues } from '../../json/parse-json';
import type { ScannedLine } from '../../scanned-line';
import { laterReply, type Skim, type SkimmedCall, type SkimmedPlace } from '../../skim';
import { parseTimestamp } from '../../timestamp';
import { CLAUDE_CODE } from './client';
import { Excerpts } from './excerpts';
import { LogLabels } from './labels';
import { callAt, isRealReply, LineTree, type VisitLine } from './line-tree';
import { ModelCalls } from './model-calls';
import { Outlines } from './outlines';
import { totalOfModels } from './totals';
import { statedUsd } from '../../dialects/counts';

const GAP_TEXT = "Claude Code's total also holds calls that have no line, such as for the title and /btw.";

/** Takes the calls of a Claude Code log with their usage and their parents, without reading any history. */
export class ClaudeCodeSkim implements Skim {
  readonly formatId = 'claude-code';
  readonly byReplyId = new Map<string, SkimmedCall>();
  endMs = 0;
  brokenLines = 0;
  readonly compactions: Skim['compactions'][number][] = [];
  holdsBodies = false;
  sessionId: string | undefined;
  sessionTotal: StatedTotal | undefined;
  private readonly outlines = new Outlines();
  private readonly modelCalls = new ModelCalls();
  private readonly tree = new LineTree<never>();
  private readonly logLabels = new LogLabels();
  private readonly excerpts = new Excerpts();
  private latestMessage: JsonObject | undefined;

  constructor(readonly file: string) {}

  get loggedCompactions(): number {
    return this.modelCalls.compactions;
  }

  placeOf(uuid: string): SkimmedPlace | undefined {
    return this.tree.placeOf(uuid);
  }

  lineHashes(): Float64Array {
    return this.tree.hashes();
  }

  labels(): Labels {
    return this.logLabels.labels((uuid) => this.placeOf(uuid) !== undefined);
  }

  promptOf(thread: string): string | undefined {
    return this.logLabels.promptByThread.get(thread);
  }

  openingRequest(): Request | undefined {
    return this.outlines.openingRequest();
  }

  addLine(line: ScannedLine): void {
    // The lines before the first reply give the title.
    const excerpt = this.byReplyId.size > 0 && this.excerpts.of(line);
    if (excerpt) this.addRecord(excerpt);
    else this.addText(line.text());
  }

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
    this.sessionId = asString(record.sessionId) ?? this.sessionId;
    this.outlines.add(record);
    if (record.type === 'cost-state')
      this.sessionTotal = {
        ...totalOfModels(record.modelUsage),
        costUsd: statedUsd([record.totalCostUSD]),
        gapText: GAP_TEXT,
      };
    this.tree.add(this.modelCalls.asReply(record), this.visit);
  }

  private readonly visit: VisitLine<never> = (line, parent, path) => {
    this.logLabels.addLine(line, parent.thread);
    if (line.subtype === 'compact_boundary')
      this.compactions.push({ uuid: nameIn(line.uuid), timeMs: parseTimestamp(line.timestamp) });
    if (!isRealReply(line)) return null;
    this.holdsBodies ||= line.requestRef !== undefined;
    const message = asObject(line.message);
    if (message === this.latestMessage && message.id !== undefined) return null;
    this.latestMessage = message;
    const id = asString(message.id) ?? nameIn(line.uuid);
    const reply = { id, bill: readBill(message), missReason: missReasonOf(message) };
    const known = this.byReplyId.get(id);
    // One reply is a line per block. Each repeats the usage, and only the last has the final output count.
    if (known) known.reply = laterReply(known.reply, reply);
    else {
      // A total that was written before this call is out of date.
      this.sessionTotal = undefined;
      const outline = this.outlines.take(line.requestRef);
      const place = callAt(line, parent, path);
      const start = outline ? { ...place, timeMs: outline.timeMs ?? place.timeMs } : place;
      this.endMs = start.timeMs ?? this.endMs;
      this.byReplyId.set(id, {
        file: this.file,
        client: CLAUDE_CODE,
        model: asString(message.model) ?? null,
        start,
        reply,
        outline,
        missingUuid: parent.missingUuid,
        isForkedCopy: line.requestRef !== undefined && !outline,
        lacksPrompt: parent.timestamp === undefined && !outline?.timeMs,
      });
    }
    return null;
  };
}

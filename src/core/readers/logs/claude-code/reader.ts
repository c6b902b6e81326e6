import { remembered } from '../../../remembered';
import {
  asArray,
  asObject,
  asString,
  type Attachment,
  type Block,
  type Call,
  callIdOf,
  isToolCall,
  isToolResult,
  type JsonObject,
  type JsonPath,
  type Labels,
  type NotedRejection,
  rangeOf,
  type Source,
  textBlock,
  textOf,
  within,
} from '../../../transcript';
import { readContent } from '../../dialects/messages-body';
import { readReply } from '../../dialects/messages-reply';
import type { Format, Recogniser, RecordReader, ReportProblem } from '../../format';
import { laterReply } from '../../skim';
import { readTimestamp } from '../../timestamp';
import { hasContent, ORPHAN_NOTE } from '../parts';
import { rejectionTextOf } from './api-error';
import { ApiRequests } from './api-requests';
import { readAttachments } from './attachments';
import { CLAUDE_CODE } from './client';
import { callsOfEvents, type LogEvent, type ReplyEvent } from './events';
import { LogLabels } from './labels';
import { ClaudeCodeSkim } from './skim';
import { callAt, isRealReply, LineTree, type TreePlace } from './line-tree';
import { ModelCalls } from './model-calls';

class ClaudeCodeReader implements RecordReader {
  private readonly events: LogEvent[] = [];
  private readonly tree = new LineTree<LogEvent>();
  private readonly replyById = new Map<string, ReplyEvent>();
  private readonly replyByCallId = new Map<string, ReplyEvent>();
  /** The attachments that wait for the next reply of their thread. */
  private readonly attachmentsByThread = new Map<string, Attachment[]>();
  private readonly apiRequests = new ApiRequests();
  private readonly modelCalls = new ModelCalls();
  private readonly logLabels = new LogLabels();
  private readonly noted: NotedRejection[] = [];

  constructor(private readonly report: ReportProblem) {}

  add(record: unknown, source: Source): void {
    const outer = this.modelCalls.asReply(asObject(record));
    if (this.apiRequests.add(outer, source)) return;
    this.logLabels.addRecord(outer);
    this.tree.add(outer, (line, parent, path) => {
      this.logLabels.addLine(line, parent.thread);
      readTimestamp(line.timestamp, within(source, ...path, 'timestamp'), this.report);
      if (line.type === 'attachment') this.addAttachment(line, within(source, ...path, 'attachment'), parent.thread);
      const at = within(source, ...path, 'message');
      return line.type === 'assistant'
        ? this.addReply(line, at, parent, path)
        : this.addOther(line, at, parent.content);
    });
  }

  calls(): Call[] {
    return callsOfEvents(this.events, this.apiRequests);
  }

  labels(): Labels {
    return this.logLabels.labels((uuid) => this.tree.placeOf(uuid) !== undefined);
  }

  rejections(): NotedRejection[] {
    return [...this.noted];
  }

  private addAttachment(line: JsonObject, source: Source, thread: string): void {
    for (const attachment of readAttachments(line, source))
      remembered(this.attachmentsByThread, thread, () => []).push(attachment);
  }

  private takeAttachments(thread: string): Pick<Call, 'attachments'> | undefined {
    const attachments = this.attachmentsByThread.get(thread);
    this.attachmentsByThread.delete(thread);
    return attachments && { attachments };
  }

  private addReply(line: JsonObject, source: Source, parent: TreePlace<LogEvent>, path: JsonPath): LogEvent | null {
    // An error is shown to the user and never sent, so it adds nothing to the history.
    if (line.isApiErrorMessage === true) {
      const text = rejectionTextOf(line);
      if (text) this.noted.push({ text, range: rangeOf(within(source, 'content')) });
      return parent.content;
    }
    const message = asObject(line.message);
    const { message: content, ...reply } = readReply(message, source);
    const event =
      this.replyById.get(reply.id ?? '') ??
      this.push<ReplyEvent>({
        kind: 'reply',
        before: parent.content,
        place: { ...callAt(line, parent, path), ...(isRealReply(line) && this.takeAttachments(parent.thread)) },
        model: isRealReply(line) ? (asString(message.model) ?? '') : null,
        source,
        blocks: [],
        results: new Map(),
        reply,
      });
    if (reply.id) this.replyById.set(reply.id, event);
    if (content && path.length === 0) this.apiRequests.addOrdinary(reply.id ?? '', content);
    event.requestRef ??= line.requestRef;
    event.made = undefined;
    if (event.sent) event.sent.answered = undefined;
    // One reply is a line per block. Each repeats the usage, whose output count only grows.
    event.reply = laterReply(event.reply, reply);
    for (const block of content?.blocks.filter(hasContent) ?? []) {
      const callId = isToolCall(block) ? (callIdOf(block) ?? '') : undefined;
      if (callId !== undefined && this.replyByCallId.get(callId) === event) continue;
      if (callId !== undefined) this.replyByCallId.set(callId, event);
      event.blocks.push(block);
    }
    // A prompt that came between two lines of the reply stays in the chain.
    return parent.content?.before === event ? parent.content : event;
  }

  private addOther(line: JsonObject, source: Source, before: LogEvent | null): LogEvent | null {
    if (line.subtype === 'compact_boundary') return this.push({ kind: 'compaction', before });
    if (line.subtype === 'microcompact_boundary') {
      const callIds = new Set(asArray(asObject(line.microcompactMetadata).compactedToolIds));
      return this.push({ kind: 'clearing', before, callIds });
    }
    if (line.type !== 'user') return before;
    const logged = readContent(asObject(line.message).content, within(source, 'content'));
    this.apiRequests.addOrdinary('user', { role: 'user', blocks: logged, source });
    const blocks = logged
      .flatMap((block) => (isToolResult(block) ? this.attachResult(block) : [block]))
      .filter(hasContent);
    if (blocks.length === 0) return before;
    const message = {
      role: 'user',
      blocks,
      source,
      ...(line.isCompactSummary === true && { isSummary: true as const }),
    };
    return this.push({ kind: 'prompt', before, message });
  }

  /** Parallel calls fork the tree, so results go to their call by id. Returns what is left over. */
  private attachResult(result: Block): Block[] {
    const callId = callIdOf(result) ?? '';
    const owner = this.replyByCallId.get(callId);
    if (!owner) return [textBlock(textOf(result), { source: result.source, note: ORPHAN_NOTE })];
    if (!owner.results.has(callId)) {
      owner.results.set(callId, result);
      owner.made = undefined;
    }
    return [];
  }

  private push<Kind extends LogEvent>(event: Kind): Kind {
    this.events.push(event);
    return event;
  }
}

export const claudeCode: Format = {
  id: 'claude-code',
  client: CLAUDE_CODE,
  kind: 'log',
  createReader: (report) => new ClaudeCodeReader(report),
  createSkim: (file) => new ClaudeCodeSkim(file),
};

export const recogniseClaudeCode: Recogniser = (record) => {
  const line = asObject(record);
  const isTurn = line.type === 'user' || line.type === 'assistant';
  return isTurn && typeof line.uuid === 'string' && 'parentUuid' in line ? claudeCode : undefined;
};

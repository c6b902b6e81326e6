import {
  asArray,
  asObject,
  asString,
  type Block,
  callIdOf,
  isObject,
  isToolCall,
  isToolResult,
  type JsonObject,
  MAIN_THREAD,
  type Request,
  type Source,
  textBlock,
  textOf,
  within,
} from '../../../transcript';
import { readContent } from '../../dialects/messages-body';
import { readReply } from '../../dialects/messages-reply';
import type { Format, Recogniser, RecordReader, ReportProblem } from '../../format';
import { readTimestamp } from '../../timestamp';
import { ApiRequests } from './api-requests';
import { type ReplyStep, requestsOf, type Step } from './steps';

export const MADE_UP_MODEL = '<synthetic>';

/** Where a line sits in the tree. */
interface Place {
  readonly step: Step | null;
  readonly thread: string;
  /** Of the latest line that was not a reply: the nearest the log comes to the next request's start. */
  readonly timeMs: number | null;
}

class ClaudeCodeReader implements RecordReader {
  private readonly steps: Step[] = [];
  private readonly placeByUuid = new Map<unknown, Place>();
  private readonly latestByThread = new Map<string, Place>();
  private readonly replyById = new Map<string, ReplyStep>();
  private readonly replyByCallId = new Map<string, ReplyStep>();
  private readonly apiRequests = new ApiRequests();
  private inlineThread = '';

  constructor(private readonly report: ReportProblem) {}

  add(record: unknown, source: Source): void {
    const line = asObject(record);
    if (this.apiRequests.add(line, source) || typeof line.uuid !== 'string') return;
    this.addLine(line, source, this.parentOf(line), false);
    const data = asObject(line.data);
    if (data.type === 'agent_progress' && isObject(data.message)) {
      const thread = `agent ${asString(data.agentId) ?? asString(line.parentToolUseID) ?? ''}`;
      this.addLine(data.message, within(source, 'data', 'message'), this.latestIn(thread), true);
    }
  }

  requests(): Request[] {
    return requestsOf(this.steps, (request, reference) => this.apiRequests.complete(request, reference));
  }

  private parentOf(line: JsonObject): Place {
    const isRoot = typeof line.parentUuid !== 'string';
    const agentId = asString(line.agentId);
    const parent = this.placeByUuid.get(line.parentUuid);
    if (parent && (parent.thread !== MAIN_THREAD) === (line.isSidechain === true)) return parent;
    if (line.isSidechain === true && !agentId && (isRoot || !this.inlineThread)) {
      this.inlineThread = `agent ${this.latestByThread.size + 1}`;
    }
    const thread = line.isSidechain === true ? (agentId ? `agent ${agentId}` : this.inlineThread) : MAIN_THREAD;
    // A parent that is named but missing was on a broken line, which must not cost the history before it.
    return isRoot ? { step: null, thread, timeMs: null } : this.latestIn(thread);
  }

  private latestIn(thread: string): Place {
    return this.latestByThread.get(thread) ?? { step: null, thread, timeMs: null };
  }

  private addLine(line: JsonObject, source: Source, parent: Place, isNested: boolean): void {
    const timeMs = readTimestamp(line.timestamp, within(source, 'timestamp'), this.report);
    const repeated = line.uuid === undefined ? undefined : this.placeByUuid.get(line.uuid);
    if (repeated) {
      if (!isNested) this.latestByThread.set(repeated.thread, repeated);
      return;
    }
    const step =
      line.type === 'assistant'
        ? this.addReply(line, within(source, 'message'), { ...parent, timeMs: parent.timeMs ?? timeMs }, isNested)
        : this.addOther(line, within(source, 'message'), parent);
    const place = { step, thread: parent.thread, timeMs: line.type === 'assistant' ? null : timeMs };
    this.placeByUuid.set(line.uuid ?? Symbol(), place);
    this.latestByThread.set(place.thread, place);
  }

  private addReply(line: JsonObject, source: Source, parent: Place, isNested: boolean): Step | null {
    // Shown to the user, never sent.
    if (line.isApiErrorMessage === true) return parent.step;
    const message = asObject(line.message);
    const { message: content, ...reply } = readReply(message, source);
    const step =
      this.replyById.get(reply.id ?? '') ??
      this.push<ReplyStep>({
        kind: 'reply',
        before: parent.step,
        thread: parent.thread,
        timeMs: parent.timeMs,
        model: message.model === MADE_UP_MODEL ? null : (asString(message.model) ?? ''),
        source,
        isNested,
        blocks: [],
        results: new Map(),
        reply,
      });
    if (reply.id) this.replyById.set(reply.id, step);
    if (content && !isNested) this.apiRequests.addOrdinary(reply.id ?? '', content);
    step.requestRef ??= line.requestRef;
    // One reply is a line per block. Each repeats the usage, and only the last has the final output count.
    step.reply = {
      id: reply.id,
      bill: reply.bill ?? step.reply.bill,
      missReason: reply.missReason ?? step.reply.missReason,
    };
    for (const block of content?.blocks.filter(hasContent) ?? []) {
      const callId = isToolCall(block) ? (callIdOf(block) ?? '') : undefined;
      if (callId !== undefined && this.replyByCallId.get(callId) === step) continue;
      if (callId !== undefined) this.replyByCallId.set(callId, step);
      step.blocks.push(block);
    }
    // A prompt that came between two lines of the reply stays in the chain.
    return parent.step?.before === step ? parent.step : step;
  }

  private addOther(line: JsonObject, source: Source, { step: before, thread }: Place): Step | null {
    if (line.subtype === 'compact_boundary') return this.push({ kind: 'compaction', before, thread });
    if (line.subtype === 'microcompact_boundary') {
      const callIds = new Set(asArray(asObject(line.microcompactMetadata).compactedToolIds));
      return this.push({ kind: 'clearing', before, thread, callIds });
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
    return this.push({ kind: 'prompt', before, thread, message });
  }

  /** Parallel calls fork the tree, so results go to their call by id. Returns what is left over. */
  private attachResult(result: Block): Block[] {
    const callId = callIdOf(result) ?? '';
    const owner = this.replyByCallId.get(callId);
    if (!owner) return [textBlock(textOf(result), { source: result.source, note: 'result of a call not in the log' })];
    if (!owner.results.has(callId)) owner.results.set(callId, result);
    return [];
  }

  private push<Kind extends Step>(step: Kind): Kind {
    this.steps.push(step);
    return step;
  }
}

function hasContent(block: Block): boolean {
  return block.type !== 'text' || textOf(block).trim() !== '';
}

const claudeCode: Format = { id: 'claude-code', kind: 'log', createReader: (report) => new ClaudeCodeReader(report) };

export const recogniseClaudeCode: Recogniser = (record) => {
  const line = asObject(record);
  const isTurn = line.type === 'user' || line.type === 'assistant';
  return isTurn && typeof line.uuid === 'string' && 'parentUuid' in line ? claudeCode : undefined;
};

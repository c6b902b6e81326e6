import {
  asCount,
  asObject,
  asString,
  type Call,
  type Descent,
  hashValue,
  isObject,
  type JsonObject,
  type Labels,
  type LimitReading,
  nameIn,
  promptTokens,
  type Source,
  within,
  writtenTokens,
} from '../../transcript';
import { describeClient } from '../describe-client';
import { textIfAny } from '../dialects/converted';
import { readOpenAiBill } from '../dialects/counts';
import { type Entry, itemsOf } from '../json/items';
import { Dialogue } from '../dialects/dialogue';
import { createItemReader, isToolList, SOME_GPT, toolsOfList } from '../dialects/openai-responses';
import type { Format, Recogniser, RecordReader, ReportProblem } from '../format';
import { readTimestamp } from '../timestamp';
import { termsOfTier, tierNameOf } from '../../providers/service-tier';
import { unlessAmong } from '../unknown-usage';
import { limitReadingsOf } from './codex-limits';

/** Less input than this is never written to the cache. */
const LEAST_WRITTEN_TOKENS = 1024;

export const CODEX = describeClient('Codex', {
  settings: { compactAt: { text: 'Put model_auto_compact_token_limit = VALUE at the top of ~/.codex/config.toml.' } },
  systemOpenings: ['You are Codex', 'You are a coding agent running in the Codex CLI'],
  summaryOpening: 'Another language model started to solve',
});

class CodexReader implements RecordReader {
  private readonly dialogue = new Dialogue();
  private readonly readItem = createItemReader();
  private opening?: Source;
  /** The first `session_meta`. A fork has its parent's too. */
  private meta?: JsonObject;
  private readonly positions: (number | undefined)[] = [];
  private readonly limits: LimitReading[] = [];
  private hasItems = false;
  private turnId: unknown;
  /** The turn of the latest `turn_context`. */
  private contextTurnId: unknown;
  private effort = 'default';
  /** What the thread is set to, which the next `turn_context` will show. */
  private comingEffort?: string;
  private tier: unknown;
  private totalUsage = '';
  /** A call may have both a `token_usage_record` and a `token_count`. This is the latest, until its twin comes. */
  private unpaired?: { readonly type: unknown; readonly usageKey: number };
  private recordsWrites = false;

  constructor(private readonly report: ReportProblem) {
    this.dialogue.model = SOME_GPT;
  }

  add(record: unknown, line: Source): void {
    const { type, payload: written, timestamp, ordinal } = asObject(record);
    const [payload, source] = [asObject(written), within(line, 'payload')];
    const { dialogue } = this;
    this.opening ??= source;
    if (type === 'session_meta') {
      this.meta ??= payload;
      const instructions = asObject(payload.base_instructions).text ?? payload.instructions;
      if (dialogue.system.length === 0) dialogue.system = textIfAny(instructions, within(source, 'base_instructions'));
    } else if (type === 'turn_context') {
      dialogue.model = asString(payload.model) ?? dialogue.model;
      this.effort = asString(payload.effort) ?? 'default';
      this.contextTurnId = this.turnId = payload.turn_id ?? this.turnId;
    } else if (type === 'response_item')
      this.addItem({ value: payload, source }, readTimestamp(timestamp, within(line, 'timestamp'), this.report));
    else if (type === 'compacted') this.compact(payload, source);
    else if (type === 'token_usage_record') this.bill(type, payload.usage, { value: payload, source }, ordinal);
    else if (payload.type === 'token_count') this.count({ value: payload, source }, ordinal);
    else if (payload.type === 'task_started') {
      // A reply that was broken off, or copied from a parent, has no usage to end it.
      dialogue.endReply();
      this.turnId = payload.turn_id;
    } else if (payload.type === 'thread_settings_applied') {
      const settings = asObject(payload.thread_settings);
      if ('service_tier' in settings) this.tier = settings.service_tier;
      const mode = asObject(asObject(settings.collaboration_mode).settings);
      if ('reasoning_effort' in mode) this.comingEffort = asString(mode.reasoning_effort) ?? 'default';
    }
  }

  calls(): Call[] {
    return this.opening ? this.dialogue.calls(this.opening) : [];
  }

  labels(): Labels {
    const { cwd, agent_path: path, agent_nickname: nickname, forked_from_id: forkedFrom } = this.meta ?? {};
    // A subagent's log may open with its parent's words, and its own task is encrypted.
    const title = asString(path)?.split('/').at(-1) || (forkedFrom ? asString(nickname) : undefined);
    return { title: this.descent()?.isSubagent ? title : undefined, folder: asString(cwd), limits: [...this.limits] };
  }

  descent(): Descent | undefined {
    const { id, source, forked_from_id: forkedFrom, parent_thread_id: parent, history_base: written } = this.meta ?? {};
    const [base, spawn] = [asObject(written), asObject(asObject(asObject(source).subagent).thread_spawn)];
    const parentId = asString(base.thread_id ?? forkedFrom ?? parent ?? spawn.parent_thread_id);
    const parentEnd = asCount(base.end_ordinal_exclusive);
    const isSubagent = typeof parent === 'string' || asObject(source).subagent !== undefined;
    return typeof id === 'string' ? { id, parentId, parentEnd, isSubagent, positions: [...this.positions] } : undefined;
  }

  private addItem(item: Entry, timeMs: number | null = null): void {
    const { dialogue } = this;
    const { value, source } = item;
    if (!this.hasItems && isToolList(value)) {
      dialogue.tools = toolsOfList(item);
      // The instructions then follow as messages.
      dialogue.system = [];
    } else {
      const message = value.type === 'agent_message' ? { ...value, type: 'message', role: 'user' } : value;
      dialogue.add(...this.readItem(message, source), source, timeMs);
    }
    this.hasItems = true;
  }

  private compact(payload: JsonObject, source: Source): void {
    this.dialogue.restart();
    this.hasItems = false;
    const items = itemsOf(payload.replacement_history, within(source, 'replacement_history'));
    for (const item of items) this.addItem(item);
    if (items.length === 0) this.dialogue.add('user', textIfAny(payload.message, within(source, 'message')), source);
    this.dialogue.endReply();
  }

  /** The event repeats. It stands for a request only when the running total has moved. */
  private count(event: Entry, ordinal: unknown): void {
    this.limits.push(...limitReadingsOf(event.value.rate_limits));
    const { total_token_usage: total, last_token_usage: last } = asObject(event.value.info);
    if (!readOpenAiBill(last) || JSON.stringify(total) === this.totalUsage) return;
    this.totalUsage = JSON.stringify(total);
    this.bill(event.value.type, last, event, ordinal);
  }

  private bill(type: unknown, written: unknown, { value, source }: Entry, ordinal: unknown): void {
    const counted = readOpenAiBill(written);
    // After a compaction, a count with no input gives only the size of the new context.
    if (!counted || promptTokens(counted.usage) === 0) return;
    const { usage } = counted;
    const usageKey = hashValue([promptTokens(usage), usage.cacheRead, usage.output]);
    const isTwin = this.unpaired?.usageKey === usageKey && this.unpaired.type !== type;
    this.unpaired = isTwin ? undefined : { type, usageKey };
    if (isTwin) return;
    // Some versions have the field, and leave it at zero whatever was written.
    this.recordsWrites ||= writtenTokens(usage) > 0;
    const mayHideWrites = usage.input >= LEAST_WRITTEN_TOKENS || !('cache_write_input_tokens' in asObject(written));
    const { dialogue, turnId, tier } = this;
    // A switch of model compacts before the turn has a context. That call names the new model, but goes to the old one.
    const isAheadOfContext = this.contextTurnId !== undefined && this.contextTurnId !== turnId;
    if (!isAheadOfContext) dialogue.model = asString(value.model) ?? dialogue.model;
    const effort = (isAheadOfContext && this.comingEffort) || this.effort;
    this.positions.push(asCount(ordinal));
    dialogue.endReply({
      id: asString(value.response_id),
      bill: { ...counted, ...termsOfTier(tier), ...(!this.recordsWrites && mayHideWrites && { unrecorded: 'writes' }) },
      source,
      facts: {
        copyKey: turnId === undefined ? undefined : hashValue([turnId, usageKey]),
        // Each fork gets a `prompt_cache_key` of its own.
        loggedSettings: { effort, 'service tier': tierNameOf(tier), prompt_cache_key: nameIn(this.meta?.id) },
      },
    });
  }
}

const RECORD_TYPES = 'session_meta turn_context response_item compacted token_usage_record world_state';
/** Those that end a turn may sum up its calls. */
const EVENT_TYPES = 'token_count task_complete turn_complete turn_aborted';

const codex: Format = {
  id: 'codex',
  client: CODEX,
  kind: 'log',
  unknownTypeOf: ({ type, payload }) =>
    type === 'event_msg' ? unlessAmong(EVENT_TYPES, asObject(payload).type) : unlessAmong(RECORD_TYPES, type),
  createReader: (report) => new CodexReader(report),
};

export const recogniseCodex: Recogniser = (record) => {
  const { type, payload } = asObject(record);
  return (type === 'session_meta' || type === 'response_item') && isObject(payload) ? codex : undefined;
};

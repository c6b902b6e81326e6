import {
  asObject,
  asString,
  type Call,
  isObject,
  type JsonObject,
  type Labels,
  type Source,
  within,
} from '../../transcript';
import { describeClient } from '../describe-client';
import { textIfAny } from '../dialects/converted';
import { readOpenAiBill } from '../dialects/counts';
import { itemsOf } from '../json/items';
import { Dialogue } from '../dialects/dialogue';
import { createItemReader, SOME_GPT } from '../dialects/openai-responses';
import type { Format, Recogniser, RecordReader, ReportProblem } from '../format';
import { readTimestamp } from '../timestamp';

export const CODEX = describeClient('Codex', {
  systemOpenings: ['You are Codex', 'You are a coding agent running in the Codex CLI'],
  summaryOpening: 'Another language model started to solve',
});

class CodexReader implements RecordReader {
  private readonly dialogue = new Dialogue();
  private readonly readItem = createItemReader();
  private opening?: Source;
  private folder?: string;
  private totalUsage = '';

  constructor(private readonly report: ReportProblem) {
    this.dialogue.model = SOME_GPT;
  }

  add(record: unknown, line: Source): void {
    const { type, payload: written, timestamp } = asObject(record);
    const [payload, source] = [asObject(written), within(line, 'payload')];
    const { dialogue } = this;
    this.opening ??= source;
    if (type === 'session_meta') {
      this.folder ??= asString(payload.cwd);
      // A fork has its parent's too.
      const instructions = asObject(payload.base_instructions).text ?? payload.instructions;
      if (dialogue.system.length === 0) dialogue.system = textIfAny(instructions, within(source, 'base_instructions'));
    } else if (type === 'turn_context') dialogue.model = asString(payload.model) ?? dialogue.model;
    else if (type === 'response_item') {
      dialogue.add(
        ...this.readItem(payload, source),
        source,
        readTimestamp(timestamp, within(line, 'timestamp'), this.report),
      );
    } else if (type === 'compacted') this.compact(payload, source);
    else if (payload.type === 'token_count') this.count(asObject(payload.info), source);
  }

  calls(): Call[] {
    return this.opening ? this.dialogue.calls(this.opening) : [];
  }

  labels(): Labels {
    return { folder: this.folder };
  }

  private compact(payload: JsonObject, source: Source): void {
    this.dialogue.restart();
    const items = itemsOf(payload.replacement_history, within(source, 'replacement_history'));
    for (const item of items) this.dialogue.add(...this.readItem(item.value, item.source), item.source);
    if (items.length === 0) this.dialogue.add('user', textIfAny(payload.message, within(source, 'message')), source);
    this.dialogue.endReply();
  }

  /** The event repeats. It stands for a request only when the running total has moved. */
  private count({ total_token_usage: total, last_token_usage: last }: JsonObject, source: Source): void {
    const bill = readOpenAiBill(last);
    if (!bill || JSON.stringify(total) === this.totalUsage) return;
    this.totalUsage = JSON.stringify(total);
    const recordsWrites = 'cache_write_input_tokens' in asObject(last);
    this.dialogue.endReply({ bill: recordsWrites ? bill : { ...bill, unrecorded: 'writes' }, source });
  }
}

const codex: Format = {
  id: 'codex',
  client: CODEX,
  kind: 'log',
  createReader: (report) => new CodexReader(report),
};

export const recogniseCodex: Recogniser = (record) => {
  const { type, payload } = asObject(record);
  return (type === 'session_meta' || type === 'response_item') && isObject(payload) ? codex : undefined;
};

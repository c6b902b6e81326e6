import {
  asArray,
  asObject,
  asString,
  type Call,
  EMPTY_REQUEST,
  isObject,
  type JsonObject,
  nameIn,
  type Source,
  unsentCall,
  within,
} from '../../transcript';
import { itemsOf } from '../json/items';
import { readBody } from '../dialects/messages-body';
import { readReply } from '../dialects/messages-reply';
import type { Format, Recogniser, RecordReader, ReportProblem } from '../format';

const isBatchItem = (value: unknown): boolean =>
  isObject(value) && 'custom_id' in value && (isObject(value.params) || isObject(value.result));

const isReply = (value: unknown): boolean => isObject(value) && value.type === 'message' && isObject(value.usage);

/** Batch requests and results, joined by `custom_id`, and replies that were saved without their request. */
class BatchReader implements RecordReader {
  private readonly byId = new Map<string, Call>();

  constructor(private readonly report: ReportProblem) {}

  add(record: unknown, source: Source): void {
    const item = asObject(record);
    if (Array.isArray(item.requests)) {
      for (const request of itemsOf(item.requests, within(source, 'requests'))) this.add(request.value, request.source);
    } else if (isReply(item)) this.addReply(asString(item.id) ?? `#${this.byId.size}`, item, source);
    else if (isBatchItem(item)) this.addItem(nameIn(item.custom_id), item, source);
    else this.report('This record holds no request or result, so it was skipped.', source);
  }

  calls(): Call[] {
    return [...this.byId.values()];
  }

  private addItem(id: string, { params, result }: JsonObject, source: Source): void {
    const { message } = asObject(result);
    if (isObject(params)) {
      // Items are independent, so each is a conversation of its own.
      this.byId.set(id, {
        ...unsentCall(readBody(params, within(source, 'params'))),
        thread: id,
        isBatch: true,
        reply: this.byId.get(id)?.reply,
      });
    }
    // An item that failed or expired was not billed.
    if (isObject(message)) this.addReply(id, message, within(source, 'result', 'message'));
    else if (isObject(result) && !isObject(params)) this.byId.delete(id);
  }

  private addReply(id: string, message: JsonObject, source: Source): void {
    const request = { ...EMPTY_REQUEST, model: asString(message.model) ?? null, source };
    const unseen: Call = { request, known: 'usage', timeMs: null, thread: id };
    this.byId.set(id, { ...(this.byId.get(id) ?? unseen), reply: readReply(message, source) });
  }
}

const formatNamed = (id: string): Format => ({ id, kind: 'log', createReader: (report) => new BatchReader(report) });

export const recogniseBatch: Recogniser = (record) => {
  if (isBatchItem(record) || isBatchItem(asArray(asObject(record).requests)[0])) return formatNamed('message-batches');
  return isReply(record) ? formatNamed('replies') : undefined;
};

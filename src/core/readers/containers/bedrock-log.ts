import { asArray, asObject, asString, type Call, EMPTY_REQUEST, nameIn } from '../../transcript';
import { billOf } from '../dialects/counts';
import { dialectOf } from '../dialects/registry';
import type { Format, Recogniser, ReportProblem } from '../format';
import { type Item, unquoted } from '../json/embedded-json';
import { assembled, type Entry, fieldOf, firstIn, listIn, NOWHERE, objectIn, unwrapped } from '../json/items';
import { readTimestamp } from '../timestamp';
import { ExchangeReader } from './exchange-reader';

/** In S3 a line is a record. CloudWatch holds it as text in an event, and its command line lists the events. */
function recordsIn(item: Item): Entry[] {
  return [...unwrapped(item, 'events', 'logEvents'), ...queriedIn(item)].map((event) => {
    const message = firstIn(event, 'message', '@message');
    if (!message.value) return event;
    return objectIn(nameIn(message.value).includes('ModelInvocationLog') ? unquoted(message) : message);
  });
}

/** Logs Insights gives each event as a list of its fields. */
function queriedIn(item: Item): Entry[] {
  return asArray(asObject(item.value).results)
    .flatMap((_, row) => listIn(item, 'results', row))
    .filter(({ value }) => value.field === '@message')
    .map((field) => assembled({ message: fieldOf(field, 'value') }, field.source));
}

const isInvocation = ({ value }: Entry): boolean => value.schemaType === 'ModelInvocationLog';

const bedrockLog: Format = {
  id: 'bedrock-invocation-log',
  kind: 'log',
  createReader(report) {
    const [exchanges, calls] = [new ExchangeReader(report), [] as Call[]];
    return {
      add(value, source) {
        for (const record of recordsIn({ value, source }).filter(isInvocation))
          calls.push(...callsOf(record, exchanges, report));
      },
      calls: () => [...calls],
      takeCalls: () => calls.splice(0),
    };
  },
};

export const recogniseBedrockLog: Recogniser = (record) => {
  const { schemaType, events, logEvents, results, message } = asObject(record);
  const mayBe = schemaType ?? events ?? logEvents ?? results ?? asString(message) ?? asObject(record)['@message'];
  return mayBe && recordsIn({ value: record, source: NOWHERE }).some(isInvocation) ? bedrockLog : undefined;
};

function callsOf(record: Entry, exchanges: ExchangeReader, report: ReportProblem): Call[] {
  const { value, source } = record;
  const input = asObject(value.input);
  const body = unquoted(fieldOf(record, 'input', 'inputBodyJson'));
  const time = fieldOf(record, 'timestamp');
  const counts = {
    input: input.inputTokenCount,
    read: input.cacheReadInputTokenCount,
    written: input.cacheWriteInputTokenCount,
    output: asObject(value.output).outputTokenCount,
  };
  const bill = value.errorCode ? undefined : billOf(counts, 'uncached');
  const id = nameIn(value.requestId) || null;
  // A large body is kept in a file of its own, and some models take no messages.
  if (!body.value || !dialectOf(body.value)) {
    const request = { ...EMPTY_REQUEST, model: nameIn(value.modelId) || null, source };
    return bill
      ? [{ request, known: 'usage', timeMs: readTimestamp(time.value, time.source, report), reply: { id, bill } }]
      : [];
  }
  const url = `/model/${nameIn(value.modelId)}/${nameIn(value.operation).startsWith('Converse') ? 'converse' : 'invoke'}`;
  const failureStatus = value.errorCode === 'ValidationException' ? 400 : 500;
  const status = value.errorCode ? failureStatus : 200;
  const response = fieldOf(record, 'output', 'outputBodyJson');
  const exchange = assembled({ request: body, response, timestamp: time }, source);
  exchanges.add({ ...exchange.value, url, status }, exchange.source);
  return exchanges
    .takeCalls()
    .map((call) => ({ ...call, reply: { ...call.reply, id: call.reply?.id ?? id, bill: call.reply?.bill ?? bill } }));
}

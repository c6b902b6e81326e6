import { asArray, asObject, type JsonObject, nameIn } from '../../transcript';
import { statedUsd } from '../dialects/counts';
import type { Item } from '../json/embedded-json';
import { assembled, type Entry, fieldOf, firstIn, listIn, unwrapped } from '../json/items';
import { recordFormat, type TimeOf } from '../record-format';
import { Attributes } from './attributes';
import { costOfEvent, startOfEvent } from './claude-code-telemetry';
import { callOfAttributes } from './gen-ai';
import { callsOfTrace, innermostOf, type Span, type TracedCall } from './traced-calls';

const RESOURCES = ['resourceSpans', 'resource_spans', 'batches', 'resourceLogs'];
const SCOPES = ['scopeSpans', 'scope_spans', 'instrumentationLibrarySpans', 'scopeLogs'];

function isSpan(record: JsonObject): boolean {
  const hasId = ['spanId', 'span_id', 'spanID'].some((key) => key in record) || 'span_id' in asObject(record.context);
  return hasId && ('attributes' in record || ('tags' in record && 'operationName' in record));
}

/** OTLP as JSON, and spans as Tempo, Jaeger, Phoenix and the SDK's console exporter save them. */
export const recogniseOtel = recordFormat({
  id: 'opentelemetry',
  wrappers: ['data', 'spans'],
  shows: (record) =>
    RESOURCES.some((key) => SCOPES.some((scope) => scope in asObject(asArray(record[key])[0]))) ||
    isSpan(record) ||
    ('traceID' in record && Array.isArray(record.spans)),
  read(records, timeOf) {
    const scopes = [RESOURCES, SCOPES].reduce(
      (outer, keys) => outer.flatMap((entry) => unwrapped(entry, ...keys)),
      records,
    );
    const spans = scopes.flatMap((scope) => unwrapped(scope, 'spans'));
    const traced = innermostOf(spans.map((span) => spanOf(span, timeOf)));
    // A program that sends both spans and events tells of each call twice.
    const events = traced.some(({ bill }) => bill) ? [] : scopes.flatMap((scope) => listIn(scope, 'logRecords'));
    const logged = events.flatMap((event) => callOfEvent(event, timeOf));
    return {
      calls: callsOfTrace(logged.length > 0 ? logged : traced, 'OpenTelemetry file'),
      ...(logged.length > 0 && { statedTotal: { costUsd: statedUsd(logged.map(({ costUsd }) => costUsd)) } }),
    };
  },
});

function callOfEvent(event: Entry, timeOf: TimeOf): (TracedCall & { costUsd: number | undefined })[] {
  const attributes = new Attributes(fieldOf(event, 'attributes'));
  // Zero stands for a time that is not known.
  const time = Number(event.value.timeUnixNano) ? 'timeUnixNano' : 'observedTimeUnixNano';
  const timeMs = startOfEvent(attributes, timeOf(fieldOf(event, time)));
  const call = callOfAttributes(attributes, event.source, timeMs);
  return call?.bill ? [{ ...call, costUsd: costOfEvent(attributes) }] : [];
}

function spanOf(span: Entry, timeOf: TimeOf): Span {
  const ids = { value: { ...span.value, ...asObject(span.value.context) }, source: span.source };
  const traceId = nameIn(firstIn(ids, 'traceId', 'trace_id', 'traceID').value);
  const inTrace = (id: unknown): string | undefined => (id ? `${traceId} ${nameIn(id)}` : undefined);
  const parentId =
    firstIn(span, 'parentSpanId', 'parent_span_id', 'parent_id').value ??
    fieldOf(span, 'references', 0, 'spanID').value;
  const timeMs = timeOf(firstIn(span, 'startTimeUnixNano', 'start_time_unix_nano', 'start_time', 'startTime'));
  const call = callOfAttributes(new Attributes(firstIn(span, 'attributes', 'tags')), span.source, timeMs);
  return {
    id: inTrace(firstIn(ids, 'spanId', 'span_id', 'spanID').value),
    parentId: inTrace(parentId),
    call: call && !call.input.some(({ value }) => value) ? { ...call, ...messagesOfEvents(span) } : call,
  };
}

/** The conventions of 2024 and 2025 put each message in an event of the span. */
function messagesOfEvents(span: Entry): Pick<TracedCall, 'input' | 'output'> {
  const [input, output]: [Item[], Item[]] = [[], []];
  for (const event of listIn(firstIn(span, 'events', 'span_events'))) {
    const attributes = new Attributes(fieldOf(event, 'attributes'));
    const role = /^gen_ai\.(\w+)\.message$/.exec(nameIn(event.value.name))?.[1];
    if (role)
      input.push(
        assembled({ role: { value: role, source: event.source }, content: attributes.get('content') }, event.source),
      );
    else if (event.value.name === 'gen_ai.choice') output.push(attributes.get('message'));
    else {
      input.push(attributes.get('gen_ai.input.messages', 'gen_ai.prompt'));
      output.push(attributes.get('gen_ai.output.messages', 'gen_ai.completion'));
    }
  }
  return { input, output };
}

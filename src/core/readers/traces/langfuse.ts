import { asArray, asCount, asObject, asString, type Bill, type JsonObject, keywordIn, nameIn } from '../../transcript';
import { billOf, statedUsd, sumOf } from '../dialects/counts';
import { type Entry, fieldOf, firstIn, unwrapped } from '../json/items';
import { recordFormat } from '../record-format';
import { parsed } from './messages';
import { callsOfTrace, innermostOf, type Span } from './traced-calls';

const isObservation = (record: JsonObject): boolean =>
  ('traceId' in record || 'trace_id' in record) &&
  /^(GENERATION|SPAN|EVENT|AGENT|TOOL|CHAIN)$/.test(nameIn(record.type));

/** A trace as Langfuse downloads it or its API gives it, or a list of observations. */
export const recogniseLangfuse = recordFormat({
  id: 'langfuse',
  wrappers: ['data'],
  shows: (record) =>
    isObservation(record) ||
    (Array.isArray(record.observations) &&
      ('trace' in record || 'htmlPath' in record || 'traceId' in asObject(asArray(record.observations)[0]))),
  read(records, timeOf) {
    const observations = records.flatMap((record) => unwrapped(record, 'observations'));
    const costs = new Map<unknown, unknown>();
    const spans = observations.map((observation): Span => {
      const { value, source } = observation;
      costs.set(source, asObject(value.costDetails).total ?? value.calculatedTotalCost ?? value.totalCost);
      const call = {
        source,
        model: asString(firstIn(observation, 'model', 'providedModelName').value),
        timeMs: timeOf(firstIn(observation, 'startTime', 'start_time')),
        replyId: asString(value.id),
        bill: billOfObservation(observation),
        input: [fieldOf(observation, 'input')],
        output: [fieldOf(observation, 'output')],
      };
      const parentId = firstIn(observation, 'parentObservationId', 'parent_observation_id').value;
      return { id: value.id, parentId, call: keywordIn(value.type) === 'generation' ? call : undefined };
    });
    const counted = innermostOf(spans);
    const trace = asObject(records[0]?.value.trace ?? (records[0]?.value.observations ? records[0].value : undefined));
    return {
      calls: callsOfTrace(counted, 'Langfuse export'),
      statedTotal: { costUsd: statedUsd(counted.map(({ source }) => costs.get(source))) },
      labels: { title: asString(trace.name) },
    };
  },
});

/** Each integration names its own counts. They normally add up to `total`; where they exceed it, some are parts of others. */
function billOfObservation(observation: Entry): Bill | undefined {
  const [details, usage] = [firstIn(observation, 'usageDetails', 'usage_details'), fieldOf(observation, 'usage')].map(
    (item) => asObject(parsed(item).value),
  );
  const counts = (details && Object.keys(details).length > 0 ? details : usage) ?? {};
  const named = (pattern: RegExp): number[] =>
    Object.keys(counts).flatMap((key) => (pattern.test(key) ? (asCount(counts[key]) ?? []) : []));
  // One figure may stand under two names.
  const largest = (pattern: RegExp): number | undefined => named(pattern).toSorted((a, b) => b - a)[0];
  const input = largest(/^(input|prompt)_?(tokens)?$/i);
  const output = largest(/^(output|completion)_?(tokens)?$/i);
  const read = largest(/cache_?read|cached/i);
  const [written5m, written1h] = [largest(/5m/), largest(/1h/)];
  const whole = largest(/^(?!.*(5m|1h)).*cache_?(creation|write)/i);
  const written =
    written5m === undefined && written1h === undefined ? whole : Math.max(sumOf(whole), sumOf(written5m, written1h));
  const [reasoning, total] = [largest(/reasoning|thought/i), largest(/^total_?(tokens)?$/i)];
  const totalIs = (...parts: unknown[]): boolean => total === sumOf(...parts);
  const holdsReasoning = totalIs(input, output) || totalIs(input, output, read, written);
  const holdsCache = totalIs(input, output) || totalIs(input, output, reasoning);
  return billOf(
    { input, read, written, written1h, output: sumOf(output, !holdsReasoning && reasoning) },
    holdsCache ? 'whole' : 'uncached',
  );
}

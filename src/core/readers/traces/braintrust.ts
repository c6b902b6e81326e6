import { asObject, asString } from '../../transcript';
import { billOf } from '../dialects/counts';
import { fieldOf } from '../json/items';
import { recordFormat } from '../record-format';
import { callsOfTrace, innermostOf, type Span } from './traced-calls';

/** Spans as Braintrust exports them, or as its API lists them. */
export const recogniseBraintrust = recordFormat({
  id: 'braintrust',
  wrappers: ['events', 'data'],
  shows: (record) => 'span_id' in record && 'root_span_id' in record && 'span_attributes' in record,
  read(records, timeOf) {
    const spans = records.map((span): Span => {
      const { value, source } = span;
      const metrics = asObject(value.metrics);
      const counts = {
        input: metrics.prompt_tokens,
        output: metrics.completion_tokens,
        read: metrics.prompt_cached_tokens,
        written: metrics.prompt_cache_creation_tokens,
      };
      const call = {
        source,
        model: asString(asObject(value.metadata).model),
        timeMs: timeOf(metrics.start ? fieldOf(span, 'metrics', 'start') : fieldOf(span, 'created')),
        replyId: asString(value.span_id),
        bill: billOf(counts, 'whole'),
        tools: fieldOf(span, 'metadata', 'tools'),
        input: [fieldOf(span, 'input')],
        output: [fieldOf(span, 'output')],
      };
      const isCall = asObject(value.span_attributes).type === 'llm';
      return { id: value.span_id, parentId: fieldOf(span, 'span_parents', 0).value, call: isCall ? call : undefined };
    });
    return { calls: callsOfTrace(innermostOf(spans), 'Braintrust export') };
  },
});

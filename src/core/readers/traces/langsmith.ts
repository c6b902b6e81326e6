import { groupBy } from '../../group-by';
import { asObject, asString, type Bill, type JsonObject, keywordIn, nameIn } from '../../transcript';
import { billOf, readOpenAiBill, statedUsd, sumOf } from '../dialects/counts';
import { readUsageMetadata } from '../dialects/langchain';
import { readBill } from '../dialects/messages-reply';
import type { Item } from '../json/embedded-json';
import { assembled, type Entry, fieldOf, firstIn, listIn, objectIn } from '../json/items';
import { recordFormat, type TimeOf } from '../record-format';
import { callsOfTrace, innermostOf, type TracedCall } from './traced-calls';

/** Runs as LangSmith lists them, or as its SDK sends them. */
export const recogniseLangSmith = recordFormat({
  id: 'langsmith',
  wrappers: ['runs', 'post', 'patch'],
  shows: (run) => 'run_type' in run && ('trace_id' in run || 'dotted_order' in run || 'parent_run_id' in run),
  read(records, timeOf) {
    const runs = merged(records.flatMap(withChildren));
    const spans = runs.map((run) => ({
      id: run.value.id,
      parentId: run.value.parent_run_id,
      call: keywordIn(run.value.run_type) === 'llm' ? callOf(run, timeOf) : undefined,
    }));
    const roots = runs.map(({ value }) => value).filter((run) => !run.parent_run_id);
    const sum = (key: string): number | undefined =>
      roots.reduce((total, run) => sumOf(total, run[key]), 0) || undefined;
    return {
      calls: callsOfTrace(innermostOf(spans), 'LangSmith export'),
      statedTotal: {
        promptTokens: sum('prompt_tokens'),
        outputTokens: sum('completion_tokens'),
        costUsd: statedUsd(roots.map((run) => Number(nameIn(run.total_cost)))),
        gapText: 'The export may lack some runs of the trace.',
      },
    };
  },
});

function withChildren(run: Entry): Entry[] {
  return [run, ...listIn(run, 'child_runs').flatMap(withChildren)];
}

/** The SDK sends a run in two records: its inputs when it starts, and its outputs when it ends. */
function merged(records: readonly Entry[]): Entry[] {
  return [...groupBy(records, (record) => runIdOf(record.value) ?? record).values()].map((parts) => {
    const fields = parts.flatMap((part) =>
      Object.keys(part.value).map((key): [string, Item] => [key, fieldOf(part, key)]),
    );
    return assembled(Object.fromEntries(fields.filter(([, { value }]) => value !== null)), parts[0].source);
  });
}

/** A patch may name its run only at the end of its place in the trace. */
function runIdOf({ id, dotted_order: order }: JsonObject): unknown {
  return id ?? asString(order)?.split('Z').at(-1);
}

function callOf(run: Entry, timeOf: TimeOf): TracedCall {
  const [inputs, outputs] = [objectIn(run, 'inputs'), objectIn(run, 'outputs')];
  const generations = fieldOf(outputs, 'generations', 0);
  const message = objectIn(Array.isArray(generations.value) ? fieldOf(generations, 0) : generations, 'message');
  const reply = { ...outputs.value, ...asObject(message.value.kwargs ?? message.value.data ?? message.value) };
  const [metadata, params] = [objectIn(run, 'extra', 'metadata').value, objectIn(run, 'extra', 'invocation_params')];
  const answered = { ...reply, ...asObject(reply.response_metadata) };
  return {
    source: run.source,
    model: asString(
      answered.model_name ??
        answered.model ??
        metadata.ls_model_name ??
        firstIn(params, 'model', 'model_name').value ??
        inputs.value.model,
    ),
    timeMs: timeOf(fieldOf(run, 'start_time')),
    replyId: asString(answered.id ?? run.value.id),
    bill: billOfRun(run.value, { usage_metadata: metadata.usage_metadata, ...answered }),
    tools: fieldOf(params, 'tools'),
    input: [inputs.value.prompts ? fieldOf(inputs, 'prompts') : inputs],
    output: [outputs],
  };
}

function billOfRun(run: JsonObject, reply: JsonObject): Bill | undefined {
  const { cache_read: read, cache_creation: written } = asObject(run.prompt_token_details);
  const isAnthropic = 'cache_read_input_tokens' in asObject(reply.usage) && 'input_tokens' in asObject(reply.usage);
  return (
    readUsageMetadata(asObject(reply.usage_metadata)) ??
    (isAnthropic ? readBill(reply) : readOpenAiBill(reply.usage ?? asObject(reply.llm_output).token_usage)) ??
    billOf({ input: run.prompt_tokens, output: run.completion_tokens, read, written }, 'whole')
  );
}

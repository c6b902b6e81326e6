import {
  asArray,
  asCount,
  asObject,
  asString,
  type Bill,
  type Block,
  type Call,
  isObject,
  type JsonObject,
  keywordIn,
  MAIN_THREAD,
  nameIn,
} from '../../transcript';
import { toolCall, toolResult } from '../dialects/converted';
import { billOf, statedUsd, sumOf } from '../dialects/counts';
import { readTool } from '../dialects/openai-chat';
import { type Entry, fieldOf, listIn } from '../json/items';
import { recordFormat, type TimeOf } from '../record-format';
import { contentOf, outputOf } from './parts';
import { LoggedConversation } from './logged-conversation';

/** The Agent Trajectory Interchange Format of Harbor and other evaluation frameworks. */
export const recogniseAtif = recordFormat({
  id: 'atif',
  shows: (record) => /^atif/i.test(nameIn(record.schema_version)) && Array.isArray(record.steps),
  read(trajectories, timeOf) {
    const calls: Call[] = [];
    const all = trajectories.flatMap((trajectory) => [trajectory, ...listIn(trajectory, 'subagent_trajectories')]);
    all.forEach((trajectory, index) =>
      addTrajectory(new LoggedConversation(calls, index === 0 ? MAIN_THREAD : `agent ${index}`), trajectory, timeOf),
    );
    const totals = trajectories.map(({ value }) => totalsOf(value));
    const sum = (key: string): number | undefined =>
      totals.reduce((total, metrics) => sumOf(total, metrics[key]), 0) || undefined;
    return {
      calls,
      statedTotal: {
        promptTokens: sum('prompt_tokens'),
        outputTokens: sum('completion_tokens'),
        costUsd: statedUsd(totals.map((metrics) => metrics.cost_usd)),
        gapText: 'The total can hold subagents that are kept in other files.',
      },
    };
  },
});

function addTrajectory(session: LoggedConversation, trajectory: Entry, timeOf: TimeOf): void {
  const firstIndex = session.calls.length;
  const steps = listIn(trajectory, 'steps');
  const hasMetrics = steps.some(({ value }) => billOfMetrics(asObject(value.metrics)));
  session.model = asString(asObject(trajectory.value.agent).model_name) ?? null;
  session.tools = listIn(trajectory, 'agent', 'tool_definitions').flatMap(readTool);
  for (const step of steps) {
    const { value, source } = step;
    const [text, timeMs] = [messageOf(step), timeOf(fieldOf(step, 'timestamp'))];
    const calls = listIn(step, 'tool_calls');
    if (keywordIn(value.source) === 'agent') {
      const asked = calls.map((call) =>
        toolCall(call.value.tool_call_id, call.value.function_name, call.value.arguments, call.source),
      );
      const [blocks, bill] = [[...text, ...asked], billOfMetrics(asObject(value.metrics))];
      session.model = asString(value.model_name) ?? session.model;
      // Some writers split a reply over several steps, and give its usage with one of them.
      if (value.is_copied_context === true || (hasMetrics && !bill)) session.recall(blocks, source);
      else session.reply({ blocks, source, bill, endMs: timeMs });
    } else if (keywordIn(value.source) === 'system' && !session.history) session.system = [...session.system, ...text];
    else session.prompt(text, source, timeMs);
    const results = listIn(step, 'observation', 'results').map((result, index) => {
      const callId = result.value.source_call_id ?? calls[index]?.value.tool_call_id;
      return toolResult(callId, outputOf(fieldOf(result, 'content')), result.source);
    });
    session.prompt(results, source, timeMs);
  }
  const total = hasMetrics ? undefined : billOfMetrics(totalsOf(trajectory.value));
  if (total) session.billTogether(total, fieldOf(trajectory, 'final_metrics').source, firstIndex);
}

/** Text or parts. Some writers put a chat message there, or the whole history, of which only the end is new. */
function messageOf(step: Entry): Block[] {
  const message = fieldOf(step, 'message');
  const list = asArray(message.value);
  if (isObject(message.value)) return contentOf(fieldOf(message, 'content'));
  const { role } = asObject(list.at(-1));
  if (role === undefined) return contentOf(message);
  return role === 'tool' ? [] : contentOf(fieldOf(message, list.length - 1, 'content'));
}

/** Under the names that a step's metrics have. */
function totalsOf({ final_metrics: totals }: JsonObject): JsonObject {
  const renamed = (metrics: unknown): JsonObject =>
    Object.fromEntries(Object.entries(asObject(metrics)).map(([key, value]) => [key.replace(/^total_/, ''), value]));
  return { ...renamed(totals), extra: renamed(asObject(totals).extra) };
}

function billOfMetrics({
  prompt_tokens: input,
  completion_tokens: output,
  cached_tokens: read,
  extra,
}: JsonObject): Bill | undefined {
  const { cache_creation_input_tokens: written, cache_write_tokens: alias, cache_creation: split } = asObject(extra);
  const written1h = asCount(asObject(split).ephemeral_1h_input_tokens);
  return billOf({ input, output, read, written: written ?? alias, written1h }, 'whole');
}

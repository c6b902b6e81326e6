import { asString, type Block, nameIn, promptTokens, type StatedTotal } from '../../transcript';
import { describeClient } from '../describe-client';
import { toolCall, toolResult } from '../dialects/converted';
import { readBill } from '../dialects/messages-reply';
import { type Entry, fieldOf } from '../json/items';
import { recordFormat } from '../record-format';
import { contentOf } from './parts';
import { LoggedConversation } from './logged-conversation';

/** The events of a Managed Agents session, as streamed or as listed. */
export const recogniseManagedAgents = recordFormat({
  id: 'managed-agents',
  client: describeClient('Managed Agents'),
  wrappers: ['data', 'events'],
  shows: (event) => nameIn(event.id).startsWith('sevt_') && nameIn(event.type).includes('.'),
  read(records, timeOf) {
    const session = new LoggedConversation();
    // A stream that reconnects repeats events, and a list may be newest first.
    const unique = [...new Map(records.map((event) => [event.value.id ?? event, event])).values()];
    const timed = unique.map((event) => ({ event, timeMs: timeOf(fieldOf(event, 'processed_at')) }));
    if ((timed[0]?.timeMs ?? 0) > (timed.at(-1)?.timeMs ?? Infinity)) timed.reverse();
    let open: { startMs: number | null; said: Block[]; results: Entry[] } | undefined;
    for (const { event, timeMs } of timed) {
      const { value, source } = event;
      const type = nameIn(value.type);
      if (type === 'span.model_request_start') open = { startMs: timeMs, said: [], results: [] };
      else if (type === 'span.model_request_end') {
        const bill = readBill({ usage: value.model_usage });
        const isAnswered = bill && (value.is_error !== true || promptTokens(bill.usage) > 0);
        if (isAnswered)
          session.reply({
            blocks: open?.said ?? [],
            source,
            id: asString(value.id),
            bill,
            startMs: open?.startMs,
            endMs: timeMs,
          });
        for (const result of open?.results ?? []) session.prompt(blocksOf(result), result.source);
        open = undefined;
      } else if (type.endsWith('context_compacted')) session.restart();
      else if (/^agent\.(message|\w*tool_use)$/.test(type)) {
        if (open) open.said.push(...blocksOf(event));
        else session.recall(blocksOf(event), source);
      } else if (type === 'user.message' || type.endsWith('tool_result')) {
        if (open) open.results.push(event);
        else session.prompt(blocksOf(event), source, timeMs);
      }
    }
    return {
      calls: session.calls,
      statedTotal: totalOf(timed.findLast(({ event }) => event.value.type === 'session.usage')?.event),
    };
  },
});

function blocksOf(event: Entry): Block[] {
  const { value, source } = event;
  const [type, content] = [nameIn(value.type), contentOf(fieldOf(event, 'content'))];
  if (type.endsWith('tool_use')) return [toolCall(value.id, value.name, value.input, source)];
  const callId = value.tool_use_id ?? value.mcp_tool_use_id ?? value.custom_tool_use_id;
  return type.endsWith('tool_result') ? [toolResult(callId, content, source, value.is_error === true)] : content;
}

function totalOf(event: Entry | undefined): StatedTotal | undefined {
  const usage = readBill({ usage: event?.value.usage })?.usage;
  const gapText = 'The total also holds other threads, and calls from before these events.';
  return usage && { promptTokens: promptTokens(usage), outputTokens: usage.output, gapText };
}

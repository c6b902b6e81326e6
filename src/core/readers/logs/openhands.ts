import { asObject, asString, type JsonObject, keywordIn, type StatedTotal } from '../../transcript';
import { describeClient } from '../describe-client';
import { jsonText, toolResult } from '../dialects/converted';
import { statedUsd, sumOf } from '../dialects/counts';
import { openAiChat, readTool } from '../dialects/openai-chat';
import { fieldOf, listIn, objectIn } from '../json/items';
import { recordFormat } from '../record-format';
import { textIn } from './parts';
import { LoggedConversation } from './logged-conversation';

/** The trajectory of an OpenHands conversation. */
export const recogniseOpenHands = recordFormat({
  id: 'openhands',
  client: describeClient('OpenHands'),
  wrappers: ['trajectory', 'history', 'events'],
  shows: (event) =>
    'source' in event && (('action' in event && 'args' in event) || ('observation' in event && 'extras' in event)),
  read(events, timeOf) {
    const session = new LoggedConversation();
    const seenIds = new Set<unknown>();
    for (const event of events) {
      const { value, source } = event;
      const timeMs = timeOf(fieldOf(event, 'timestamp'));
      const response = objectIn(event, 'tool_call_metadata', 'model_response');
      // A response is repeated on each of its actions, and on their observations.
      if (response.value.choices && !seenIds.has(response.value.id)) {
        seenIds.add(response.value.id);
        const { message, bill } = openAiChat.readReply?.(response.value, response.source) ?? {};
        session.model = asString(response.value.model) ?? session.model;
        session.reply({ blocks: message?.blocks ?? [], source, id: asString(response.value.id), bill, endMs: timeMs });
      }
      const callId = asObject(value.tool_call_metadata).tool_call_id;
      if (keywordIn(value.action) === 'system') {
        session.system = textIn(event, 'args', 'content');
        session.tools = listIn(event, 'args', 'tools').flatMap(readTool);
      } else if (keywordIn(value.action) === 'condensation') {
        session.restart();
        session.prompt(textIn(event, 'args', 'summary'), source);
      } else if (callId && 'observation' in value)
        session.prompt([toolResult(callId, jsonText(value.content), source)], source, timeMs);
      else if (keywordIn(value.action) === 'message' && !callId) {
        const blocks = textIn(event, 'args', 'content');
        if (keywordIn(value.source) === 'agent') session.reply({ blocks, source, endMs: timeMs });
        else session.prompt(blocks, source, timeMs);
      }
    }
    const metrics = events.findLast(({ value }) => value.llm_metrics)?.value.llm_metrics;
    return { calls: session.calls, statedTotal: totalOf(asObject(metrics)) };
  },
});

function totalOf({ accumulated_cost: cost, accumulated_token_usage: usage }: JsonObject): StatedTotal {
  return {
    promptTokens: sumOf(asObject(usage).prompt_tokens) || undefined,
    outputTokens: sumOf(asObject(usage).completion_tokens) || undefined,
    costUsd: statedUsd([cost]),
    gapText: 'OpenHands records no usage for a plain reply or for a side call.',
  };
}

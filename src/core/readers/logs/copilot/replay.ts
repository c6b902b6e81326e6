import { asArray, asCount, asObject, asString, isObject, keywordIn, nameIn } from '../../../transcript';
import { billOf } from '../../dialects/counts';
import type { Item } from '../../json/embedded-json';
import { type Entry, fieldOf, listIn, unwrapped } from '../../json/items';
import { recordFormat } from '../../record-format';
import { callsOfTrace, type TracedCall } from '../../traces/traced-calls';
import { COPILOT } from './session';

const ROLES = ['system', 'user', 'assistant', 'tool'];
const [IMAGE_PART, TEXT_PART] = [0, 1];

/** What the chat debug view of VS Code exports: all prompts, one prompt, or one request. */
export const recogniseCopilotReplay = recordFormat({
  id: 'copilot-replay',
  client: COPILOT,
  shows: (record) =>
    ('exportedAt' in record && Array.isArray(record.prompts)) ||
    ('logCount' in record && Array.isArray(record.logs)) ||
    (record.kind === 'request' && isObject(record.requestMessages)),
  read(records, timeOf) {
    const logs = records
      .flatMap((record) => unwrapped(record, 'prompts'))
      .flatMap((prompt) => unwrapped(prompt, 'logs'));
    const requests = logs.filter(({ value }) => keywordIn(value.kind) === 'request');
    const traced = requests.map((log): TracedCall => {
      const { model, usage, serverRequestId } = asObject(log.value.metadata);
      const { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: details } = asObject(usage);
      const { cached_tokens: read, cache_creation_input_tokens: written } = asObject(details);
      const { value: said, source } = fieldOf(log, 'response', 'message');
      return {
        source: log.source,
        // The requests of one turn share the server's id.
        replyId: serverRequestId ? `${nameIn(serverRequestId)} ${nameIn(log.value.id)}` : undefined,
        model: asString(model),
        timeMs: timeOf(fieldOf(log, 'metadata', 'startTime')),
        bill: billOf({ input, output, read, written }, 'whole'),
        tools: fieldOf(log, 'metadata', 'tools'),
        input: listIn(log, 'requestMessages', 'messages').map(asChatMessage),
        output: [{ value: [said].flat().map(nameIn).join(''), source }],
      };
    });
    return { calls: callsOfTrace(traced, 'Copilot Chat export') };
  },
});

function asChatMessage({ value: { role, content, toolCalls, toolCallId }, source }: Entry): Item {
  const parts = asArray(content).map((part) => {
    const { type, text, imageUrl } = asObject(part);
    // Markers and opaque parts become empty text, which keeps the others in their places.
    return asCount(type) === IMAGE_PART
      ? { image_url: imageUrl }
      : { type: 'text', text: asCount(type) === TEXT_PART ? text : '' };
  });
  return {
    value: {
      role: ROLES[asCount(role) ?? -1] ?? role,
      content: typeof content === 'string' ? content : parts,
      tool_calls: toolCalls,
      tool_call_id: toolCallId,
    },
    source,
  };
}

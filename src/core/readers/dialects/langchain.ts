import {
  asArray,
  asCount,
  asObject,
  asString,
  type Bill,
  type Block,
  callIdOf,
  type JsonObject,
  type Source,
  within,
} from '../../transcript';
import { toolCall, toolResult } from './converted';
import { billOfCounts } from './counts';
import type { Dialect } from './dialect';
import { itemsOf } from '../json/items';
import { Dialogue } from './dialogue';
import { readBill } from './messages-reply';
import { readParts } from './openai-chat';

const ROLES = new Map([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['system', 'system'],
  ['tool', 'tool'],
]);

/** A message is serialised as a constructor call, as `{type, data}`, or flat. */
function fieldsKeyOf(message: JsonObject): string | undefined {
  return ['kwargs', 'data'].find((key) => 'content' in asObject(message[key]));
}

function kindOf(message: JsonObject): string {
  const name = asString(message.type === 'constructor' ? asArray(message.id).at(-1) : message.type) ?? '';
  return name.toLowerCase().replace(/message(chunk)?$/, '');
}

export const langChain: Dialect = {
  id: 'langchain',
  shows: (_, messages) =>
    messages.some(
      (message) => /^(human|ai)$/.test(kindOf(message)) && ('content' in message || fieldsKeyOf(message) !== undefined),
    ),
  read({ source, messages, isOneRequest }) {
    const dialogue = new Dialogue();
    for (const { value: message, source: outer } of messages) {
      const key = fieldsKeyOf(message);
      const [fields, at] = key ? [asObject(message[key]), within(outer, key)] : [message, outer];
      const role = ROLES.get(kindOf(message)) ?? 'user';
      const metadata = asObject(fields.response_metadata);
      const bill = isOneRequest
        ? undefined
        : (readBill(metadata) ?? readUsageMetadata(asObject(fields.usage_metadata)));
      dialogue.model = asString(metadata.model_name ?? metadata.model) ?? dialogue.model;
      dialogue.add(role, blocksOf(role, fields, at), outer);
      dialogue.endReply(bill && { id: asString(metadata.id ?? fields.id), bill, source: outer });
    }
    return dialogue.calls(source);
  },
};

function blocksOf(role: string, fields: JsonObject, source: Source): Block[] {
  const content = readParts(fields.content, within(source, 'content')).filter(({ type }) => type !== 'tool_call');
  if (role === 'tool') return [toolResult(fields.tool_call_id, content, source, fields.status === 'error')];
  // Claude's calls are in the content and in `tool_calls` alike.
  const known = new Set<unknown>(content.map(callIdOf));
  const calls = itemsOf(fields.tool_calls, within(source, 'tool_calls')).filter(({ value }) => !known.has(value.id));
  return [...content, ...calls.map(({ value, source: at }) => toolCall(value.id, value.name, value.args, at))];
}

export function readUsageMetadata(usage: JsonObject): Bill | undefined {
  const details = asObject(usage.input_token_details);
  const written1h = details.ephemeral_1h_input_tokens;
  // Where the lifetimes are listed, some versions leave the sum at zero.
  const written =
    details.cache_creation || (asCount(details.ephemeral_5m_input_tokens) ?? 0) + (asCount(written1h) ?? 0);
  return billOfCounts({
    prompt: usage.input_tokens,
    read: details.cache_read,
    written,
    written1h,
    output: usage.output_tokens,
  });
}

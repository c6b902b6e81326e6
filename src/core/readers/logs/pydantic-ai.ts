import { asArray, asObject, asString, type Block, hashValue, keywordIn, nameIn } from '../../transcript';
import { toolCall, toolResult, unknownBlock } from '../dialects/converted';
import { billOf, sumOf } from '../dialects/counts';
import { type Entry, fieldOf, listIn } from '../json/items';
import { recordFormat } from '../record-format';
import { contentOf, outputOf, signedThinking, textIn } from './parts';
import { LoggedConversation } from './logged-conversation';

/** What `all_messages_json()` gives. */
export const recognisePydanticAi = recordFormat({
  id: 'pydantic-ai',
  wrappers: ['messages', 'history', 'message_history', 'all_messages'],
  shows: ({ kind, parts }) => (kind === 'request' || kind === 'response') && 'part_kind' in asObject(asArray(parts)[0]),
  read(messages, timeOf) {
    const session = new LoggedConversation();
    const prompts: Block[] = [];
    const keyOf = (blocks: readonly Block[]): number => hashValue(blocks.map(({ hash }) => hash));
    for (const message of messages) {
      const { value, source } = message;
      const [parts, timeMs] = [listIn(message, 'parts'), timeOf(fieldOf(message, 'timestamp'))];
      if (keywordIn(value.kind) === 'request') {
        prompts.push(
          ...parts.flatMap((part) => (part.value.part_kind === 'system-prompt' ? textIn(part, 'content') : [])),
        );
        const system = [...prompts, ...textIn(message, 'instructions')];
        if (keyOf(system) !== keyOf(session.system)) session.system = system;
        const partMs = parts.map((part) => timeOf(fieldOf(part, 'timestamp'))).findLast(Boolean);
        session.prompt(parts.flatMap(blocksOf), source, timeMs ?? partMs);
      } else if (keywordIn(value.kind) === 'response') {
        const usage = asObject(value.usage);
        // Old versions keep the cache only in the provider's own words.
        const details = asObject(usage.details);
        const counts = {
          input: usage.input_tokens ?? usage.request_tokens,
          output: sumOf(usage.output_tokens ?? usage.response_tokens),
          read: usage.cache_read_tokens ?? details.cache_read_input_tokens ?? details.cached_tokens,
          written: usage.cache_write_tokens ?? details.cache_creation_input_tokens,
        };
        session.model = asString(value.model_name) ?? session.model;
        const id = asString(value.provider_response_id ?? value.vendor_id);
        session.reply({ blocks: parts.flatMap(blocksOf), source, id, bill: billOf(counts, 'whole'), endMs: timeMs });
      }
    }
    return { calls: session.calls };
  },
});

function blocksOf(part: Entry): Block[] {
  const { part_kind: kind, tool_call_id: id, tool_name: name, args, signature } = part.value;
  const [content, { source }] = [fieldOf(part, 'content'), part];
  if (kind === 'system-prompt') return [];
  if (kind === 'tool-call') return [toolCall(id, name, args, source)];
  if (kind === 'thinking') return signedThinking(content.value, signature, source);
  if (kind === 'tool-return' || kind === 'retry-prompt')
    return [toolResult(id, outputOf(content), source, kind !== 'tool-return')];
  return /^(text|user-prompt)$/.test(nameIn(kind))
    ? contentOf(content)
    : [unknownBlock({ type: kind, ...part.value }, source)];
}

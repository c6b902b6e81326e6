import { asObject, asString, type Block, withData, isToolResult, textBlock, within, without } from '../../transcript';
import { parseTimestamp } from '../timestamp';
import { jsonText, textIfAny } from './converted';
import { billOfCounts } from './counts';
import { type Dialect, roleOf } from './dialect';
import { Dialogue } from './dialogue';
import { readContent } from './messages-body';

export const cline: Dialect = {
  id: 'cline',
  caveat: 'Cline may record cache writes as plain input, which is priced a fifth lower than a write.',
  shows: (body, messages) =>
    ('sessionId' in body && 'system_prompt' in body) ||
    messages.some((message) => 'modelInfo' in message && 'metrics' in message),
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    dialogue.system = textIfAny(body.system_prompt, within(source, 'system_prompt'));
    for (const { value: message, source: at } of messages) {
      const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = asObject(message.metrics);
      const bill = billOfCounts({
        prompt: inputTokens,
        read: cacheReadTokens,
        written: cacheWriteTokens,
        output: outputTokens,
      });
      dialogue.model = asString(asObject(message.modelInfo).id) ?? dialogue.model;
      dialogue.add(
        roleOf(message),
        readContent(message.content, within(at, 'content')).map(asSent),
        at,
        parseTimestamp(message.ts),
      );
      dialogue.endReply(bill && { id: asString(message.id), bill, source: at });
    }
    return dialogue.calls(source);
  },
};

function asSent(block: Block): Block {
  const { type, data, source } = block;
  if (type === 'file') return textBlock(jsonText(data.content), { source, note: `the file ${jsonText(data.path)}` });
  return isToolResult(block) ? withData(block, without(data, 'name')) : block;
}

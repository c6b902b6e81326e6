import {
  asArray,
  asObject,
  asString,
  type Bill,
  type Block,
  withData,
  EMPTY_REQUEST,
  isThinking,
  type JsonObject,
  keywordIn,
  nameIn,
  textOf,
  without,
} from '../../transcript';
import { billOf, statedUsd, sumOf } from '../dialects/counts';
import { readContent } from '../dialects/messages-body';
import { type Entry, fieldOf } from '../json/items';
import type { Recogniser } from '../format';
import { recordFormat } from '../record-format';
import { CLINE } from './cline-ui';
import { LoggedConversation } from './logged-conversation';

const NEVER_SENT = ['call_id', 'reasoning_details', 'summary'];

function isOpening({ role, content }: JsonObject): boolean {
  const texts = role === 'user' ? [content, ...asArray(content).map((part) => asObject(part).text)].map(nameIn) : [];
  return (
    texts.some((text) => /^\s*<(task|user_message)>/.test(text)) &&
    texts.some((text) => text.includes('<environment_details>'))
  );
}

const recogniseMessages = recordFormat({
  id: 'cline-api-history',
  client: CLINE,
  caveat:
    'This file does not tell cache writes from reads, so they are told apart by what the call before had cached. The ui_messages.json beside it has the billed figures.',
  shows: (message) => isOpening(message) || ('role' in message && 'tokens' in asObject(message.metrics)),
  read(messages, timeOf) {
    const session = new LoggedConversation();
    let cachedBefore = 0;
    for (const message of messages) {
      const { value, source } = message;
      const [blocks, timeMs] = [blocksOf(message), timeOf(fieldOf(message, 'ts'))];
      if (value.isSummary === true) session.restart();
      if (keywordIn(value.role) !== 'assistant' || value.isSummary === true) {
        session.prompt(blocks, source, timeMs);
        continue;
      }
      const tokens = asObject(asObject(value.metrics).tokens);
      const bill = billOfTokens(tokens, cachedBefore);
      session.model = asString(asObject(value.modelInfo).modelId) ?? session.model;
      if (bill) session.reply({ blocks, source, id: asString(value.id), bill, endMs: timeMs });
      else session.recall(blocks, source);
      if (bill) cachedBefore = sumOf(tokens.cached);
    }
    const { calls, model, history } = session;
    const costUsd = statedUsd(messages.map(({ value }) => asObject(value.metrics).cost));
    const whole = {
      request: { ...EMPTY_REQUEST, model, history, source: messages[0]?.source },
      known: 'messages',
      timeMs: null,
    } as const;
    return { calls: calls.length > 0 ? calls : [whole], statedTotal: { costUsd } };
  },
});

/** The `api_conversation_history.json` of Cline and Roo Code. Without usage it stands, like any list of messages, for the series that led to it. */
export const recogniseClineHistory: Recogniser = (record) => {
  const format = Array.isArray(record) ? recogniseMessages(record) : undefined;
  const hasUsage = asArray(record).some((message) => 'metrics' in asObject(message));
  return format && (hasUsage ? format : { ...format, kind: 'body', caveat: undefined });
};

/** `cached` is reads and writes together. A call can read no more than the one before it left in the cache. */
function billOfTokens(
  { prompt: input, completion: output, cached }: JsonObject,
  cachedBefore: number,
): Bill | undefined {
  const read = Math.min(sumOf(cached), cachedBefore);
  return billOf(
    sumOf(cached) > 0 ? { input, output, read, written: sumOf(cached) - read } : { input, output },
    'uncached',
  );
}

function blocksOf(message: Entry): Block[] {
  const { value, source } = fieldOf(message, 'content');
  return readContent(value, source)
    .filter(isSent)
    .map((block) => withData(block, without(block.data, ...NEVER_SENT)));
}

function isSent(block: Block): boolean {
  if (isThinking(block)) return Boolean(block.data.signature);
  return block.type === 'tool_result' || (block.type !== 'reasoning' && textOf(block) !== '');
}

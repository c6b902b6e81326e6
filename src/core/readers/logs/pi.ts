import {
  asObject,
  asString,
  type Block,
  hashValue,
  type History,
  historyOf,
  keywordIn,
  lengthOf,
  messagesOf,
  nameIn,
} from '../../transcript';
import { describeClient } from '../describe-client';
import { textIfAny, toolCall, toolResult } from '../dialects/converted';
import { billOf, statedUsd } from '../dialects/counts';
import { type Entry, fieldOf, listIn, objectIn } from '../json/items';
import { recordFormat, type TimeOf } from '../record-format';
import { contentOf, signedThinking, textIn } from './parts';
import { LoggedConversation } from './logged-conversation';

export const PI = describeClient('pi', {
  systemPhrases: ['operating inside pi,', '/pi-coding-agent/README.md'],
  summaryOpening: 'The conversation history before this point',
});

/** OpenClaw writes its own notices as replies of these models. */
const NOTICE_MODEL = /^(gateway-injected|delivery-mirror)$/;

/** The sessions of pi, and of OpenClaw, which is built on it. */
export const recognisePi = recordFormat({
  id: 'pi',
  client: PI,
  shows: ({ type, id, cwd, message }) =>
    (type === 'session' && typeof id === 'string' && typeof cwd === 'string') ||
    (type === 'message' && 'stopReason' in asObject(message) && 'api' in asObject(message)),
  read(lines, timeOf) {
    const session = new LoggedConversation();
    /** The history before and after each line. From version 2 on, the lines form a tree. */
    const places = new Map<unknown, { before: History; after: History }>();
    const costs: unknown[] = [];
    const billed = new Set<number>();
    for (const [index, line] of lines.entries()) {
      const { type, id, parentId, firstKeptEntryId, firstKeptEntryIndex } = line.value;
      const parent = places.get(parentId);
      if (parentId === null) session.history = null;
      else if (parent) session.history = parent.after;
      const [before, message] = [session.history, objectIn(line, 'message')];
      if (keywordIn(message.value.role) === 'assistant') {
        const { api, responseId, usage, model } = message.value;
        const isCopy = api === 'cli' && !responseId && billed.has(countsKeyOf(usage));
        if (!isCopy && !NOTICE_MODEL.test(nameIn(model))) {
          addReply(session, message, timeOf);
          billed.add(countsKeyOf(usage));
          costs.push(asObject(asObject(usage).cost).total);
        }
      } else if (type === 'compaction') {
        const firstKept = places.get(firstKeptEntryId ?? firstKeptEntryIndex);
        const kept = messagesOf(before, lengthOf(firstKept ? firstKept.before : before));
        session.restart();
        session.prompt(textIn(line, 'summary'), line.source);
        session.history = historyOf(kept, session.history);
      } else session.prompt(promptOf(type === 'message' ? message : line), line.source);
      places.set(id ?? index, { before, after: session.history });
    }
    const last = (type: string): Entry['value'] => asObject(lines.findLast(({ value }) => value.type === type)?.value);
    return {
      calls: session.calls,
      statedTotal: { costUsd: statedUsd(costs) },
      labels: { title: asString(last('session_info').name), folder: asString(last('session').cwd) },
    };
  },
});

function countsKeyOf(usage: unknown): number {
  const { input, output, cacheRead, cacheWrite } = asObject(usage);
  return hashValue([input, output, cacheRead, cacheWrite]);
}

function addReply(session: LoggedConversation, message: Entry, timeOf: TimeOf): void {
  const { usage, model, responseId, stopReason } = message.value;
  const { input, output, cacheRead: read, cacheWrite: written, cacheWrite1h: written1h } = asObject(usage);
  const bill = billOf({ input, output, read, written, written1h }, 'uncached');
  const blocks = listIn(message, 'content').flatMap((part) => {
    const { type, id, name, arguments: args, thinking, thinkingSignature } = part.value;
    if (type === 'toolCall') return toolCall(id, name, args, part.source);
    return type === 'thinking' ? signedThinking(thinking, thinkingSignature, part.source) : textIn(part, 'text');
  });
  if (!bill && (blocks.length === 0 || stopReason === 'aborted' || stopReason === 'error')) return;
  session.model = asString(model) ?? session.model;
  const startMs = timeOf(fieldOf(message, 'timestamp'));
  session.reply({ blocks, source: message.source, id: asString(responseId), bill, startMs });
}

function promptOf(entry: Entry): Block[] {
  const { value, source } = entry;
  const content = (): Block[] => contentOf(fieldOf(entry, 'content'));
  const kind = nameIn(value.role ?? value.type);
  if (kind === 'toolResult') return [toolResult(value.toolCallId, content(), source, value.isError === true)];
  if (kind === 'bashExecution' && !value.excludeFromContext)
    return textIfAny(`${nameIn(value.command)}\n${nameIn(value.output)}`, source);
  if (kind === 'branch_summary') return textIn(entry, 'summary');
  const isSent = /^(user|custom_message|hookMessage)$/.test(kind) || value.role === 'custom';
  return isSent ? content() : [];
}

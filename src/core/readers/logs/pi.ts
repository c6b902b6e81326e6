import {
  asArray,
  asObject,
  asString,
  type Bill,
  type Block,
  callIdOf,
  type Descent,
  hashValue,
  type History,
  historyOf,
  isToolResult,
  keywordIn,
  lengthOf,
  messagesOf,
  nameIn,
} from '../../transcript';
import { describeClient } from '../describe-client';
import { textIfAny, toolCall, toolDefinition, toolResult } from '../dialects/converted';
import { billOf, statedUsd } from '../dialects/counts';
import { type Entry, fieldOf, listIn, objectIn } from '../json/items';
import { recordFormat, type TimeOf } from '../record-format';
import { contentOf, signedThinking, textIn } from './parts';
import { LoggedConversation } from './logged-conversation';
import { unlessAmong } from '../unknown-usage';

export const PI = describeClient('pi', {
  controls: {
    '5m': 'unset the environment variable PI_CACHE_RETENTION',
    '1h': 'set the environment variable PI_CACHE_RETENTION=long',
  },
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
  unknownTypeOf: ({ type, message }) =>
    isAssistants(message) ? undefined : unlessAmong('message usage compaction branch_summary', type),
  read(lines, timeOf) {
    const session = new LoggedConversation();
    /** The history before and after each line, and what it added. From version 2 on, the lines form a tree. */
    const places = new Map<unknown, { before: History; after: History; own: readonly Block[] }>();
    const costs: unknown[] = [];
    const sections = new Map<string, Block[]>();
    const billed = new Set<number>();
    for (const [index, line] of lines.entries()) {
      const { type, id, parentId, firstKeptEntryId, firstKeptEntryIndex } = line.value;
      const parent = places.get(parentId);
      if (parentId === null) session.history = null;
      else if (parent) session.history = parent.after;
      const [before, message] = [session.history, objectIn(line, 'message')];
      const isReply = isAssistants(message.value);
      if (!isReply && /^(message|usage|compaction|branch_summary)$/.test(nameIn(type))) {
        const holder = type === 'message' ? message : line;
        addSideCall(session, line, holder, timeOf);
        costs.push(asObject(asObject(holder.value.usage).cost).total);
      }
      if (isReply) {
        const { api, responseId, usage, model } = message.value;
        const isCopy = api === 'cli' && !responseId && billed.has(countsKeyOf(usage));
        if (!isCopy && !NOTICE_MODEL.test(nameIn(model))) {
          addReply(session, message, timeOf);
          billed.add(countsKeyOf(usage));
          costs.push(asObject(asObject(usage).cost).total);
        }
      } else if (message.value.role === 'system') patchHead(session, sections, message);
      else if (type === 'thinking_level_change') session.settings = { effort: nameIn(line.value.thinkingLevel) };
      else if (type === 'context_edit') editContext(session, line, places.get(line.value.targetId)?.own);
      else if (type === 'compaction') {
        if (line.value.systemMessage) {
          sections.clear();
          session.tools = [];
          patchHead(session, sections, objectIn(line, 'systemMessage'));
        }
        const firstKept = places.get(firstKeptEntryId ?? firstKeptEntryIndex);
        const kept = messagesOf(before, lengthOf(firstKept ? firstKept.before : before));
        session.restart();
        session.prompt(textIn(line, 'summary'), line.source);
        session.history = historyOf(kept, session.history);
      } else session.prompt(promptOf(type === 'message' ? message : line), line.source);
      places.set(id ?? index, { before, after: session.history, own: blocksAdded(before, session.history) });
    }
    const last = (type: string): Entry['value'] => asObject(lines.findLast(({ value }) => value.type === type)?.value);
    return {
      calls: session.calls,
      descent: descentOf(last('session')),
      statedTotal: { costUsd: statedUsd(costs) },
      labels: { title: asString(last('session_info').name), folder: asString(last('session').cwd) },
    };
  },
});

/** A fork names its parent's file, whose name ends in that session's id. */
function descentOf({ id, parentSession }: Entry['value']): Descent | undefined {
  const parentId = /_([\w-]+)\.jsonl$/.exec(nameIn(parentSession).split(/[\\/]/).at(-1) ?? '')?.[1];
  return typeof id === 'string' ? { id, parentId, positions: [] } : undefined;
}

/** It is read as a reply, whatever the type of its line. */
function isAssistants(message: unknown): boolean {
  return keywordIn(asObject(message).role) === 'assistant';
}

function countsKeyOf(usage: unknown): number {
  const { input, output, cacheRead, cacheWrite } = asObject(usage);
  return hashValue([input, output, cacheRead, cacheWrite]);
}

function billOfUsage(usage: unknown): Bill | undefined {
  const { input, output, cacheRead: read, cacheWrite: written, cacheWrite1h: written1h } = asObject(usage);
  return billOf({ input, output, read, written, written1h }, 'uncached');
}

/** A call that adds no reply. One that warms the cache sends the last request again. */
function addSideCall(session: LoggedConversation, line: Entry, { value, source }: Entry, timeOf: TimeOf): void {
  const bill = billOfUsage(value.usage);
  if (!bill) return;
  const timeMs = timeOf(fieldOf(line, 'timestamp'));
  const copyKey = hashValue([line.value.id, timeMs, bill.usage]);
  const last = value.kind === 'cache_warm' ? session.calls.findLast(({ known }) => known === 'messages') : undefined;
  if (!last) return session.billApart({ bill, source, timeMs, copyKey }, asString(value.model));
  const request = { ...last.request, source };
  session.calls.push({ ...last, request, timeMs, copyKey, followsCompaction: undefined, reply: { id: null, bill } });
}

/** A system message replaces sections by name, and adds or removes tools. */
function patchHead(session: LoggedConversation, sections: Map<string, Block[]>, message: Entry): void {
  const content = contentOf(fieldOf(message, 'content'));
  sections.set('', [...(sections.get('') ?? []), ...content]);
  for (const name of Object.keys(asObject(message.value.sections)))
    sections.set(name, textIn(message, 'sections', name));
  session.system = [...sections.values()].flat();
  const added = listIn(message, 'toolsAdded').map(({ value, source }) =>
    toolDefinition(value, value.parameters, source),
  );
  const removed = asArray(message.value.toolsRemoved).map((tool) => asObject(tool).name ?? tool);
  const gone = new Set([...removed, ...added.map(({ data }) => data.name)]);
  session.tools = [...session.tools.filter(({ data }) => !gone.has(data.name)), ...added];
}

function blocksAdded(before: History, after: History): readonly Block[] {
  const isExtended = lengthOf(before) === lengthOf(after);
  return after?.message.blocks.slice(isExtended ? before?.message.blocks.length : 0) ?? [];
}

/** Replaces the content of an earlier message, or with `null` drops it. */
function editContext(session: LoggedConversation, line: Entry, target: readonly Block[] = []): void {
  const [first] = target;
  if (!first) return;
  const content = contentOf(fieldOf(line, 'replacement', 'content'));
  const replacement = isToolResult(first) ? [toolResult(callIdOf(first), content, line.source)] : content;
  const edited = messagesOf(session.history).map((message) => ({
    ...message,
    blocks: message.blocks.flatMap((block) => (block === first ? replacement : target.includes(block) ? [] : block)),
  }));
  session.rewrite(historyOf(edited.filter(({ blocks }) => blocks.length > 0)));
}

function addReply(session: LoggedConversation, message: Entry, timeOf: TimeOf): void {
  const { usage, model, responseId, stopReason } = message.value;
  const bill = billOfUsage(usage);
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

import { remembered } from '../../../remembered';
import {
  asObject,
  asString,
  type Block,
  type Call,
  isObject,
  type JsonObject,
  MAIN_THREAD,
  perThread,
} from '../../../transcript';
import { sumOf } from '../../dialects/counts';
import { readContent } from '../../dialects/messages-body';
import { readBill } from '../../dialects/messages-reply';
import { type Entry, fieldOf } from '../../json/items';
import { type Reading, recordFormat, type TimeOf } from '../../record-format';
import { CLAUDE_CODE } from '../claude-code/client';
import { MADE_UP_MODEL } from '../claude-code/line-tree';
import { hasContent } from '../parts';
import { LoggedConversation } from '../logged-conversation';
import { RunTotals, settleTurn } from './results';

/** What `claude -p` and the Agent SDK print. */
export const recogniseClaudeStream = recordFormat({
  id: 'claude-stream-json',
  client: CLAUDE_CODE,
  caveat:
    'Without partial messages, this format records output for each turn only. It is shared among the replies by their length.',
  shows: (line) =>
    typeof line.session_id === 'string' &&
    !('parentUuid' in line) &&
    ((line.type === 'system' && line.subtype === 'init') ||
      (line.type === 'result' && 'num_turns' in line) ||
      ((line.type === 'assistant' || line.type === 'user') && isObject(line.message))),
  read,
});

function read(lines: readonly Entry[], timeOf: TimeOf): Reading {
  const calls: Call[] = [];
  const replies = repliesOf(lines);
  const sessions = new Map<string, LoggedConversation>();
  const [turnStarts, totals] = [perThread(() => ({ index: 0 })), new RunTotals()];
  const mainId = lines.find(({ value }) => value.session_id)?.value.session_id;
  for (const line of lines) {
    const { type, subtype, model, session_id: sessionId = mainId, parent_tool_use_id: parentId } = line.value;
    const own = sessionId === mainId ? MAIN_THREAD : `session ${asString(sessionId)}`;
    const thread = typeof parentId === 'string' ? `agent ${parentId}` : own;
    const session = remembered(sessions, thread, () => new LoggedConversation(calls, thread));
    const [reply, timeMs] = [replies.get(line), timeOf(fieldOf(line, 'timestamp'))];
    session.model = asString(reply?.message.model ?? (subtype === 'init' ? model : undefined)) ?? session.model;
    if (reply) {
      const { message, blocks } = reply;
      session.reply({ blocks, source: line.source, id: asString(message.id), bill: readBill(message), endMs: timeMs });
    } else if (type === 'user') session.prompt(blocksOf(line), line.source, timeMs);
    else if (subtype === 'compact_boundary') session.restart();
    else if (type === 'result') {
      const turn = turnStarts({ thread });
      totals.add(thread, line.value);
      settleTurn(session, thread, line, turn.index);
      turn.index = calls.length;
    }
  }
  const folder = asString(lines.find(({ value }) => value.subtype === 'init')?.value.cwd);
  return { calls, statedTotal: totals.sum(), labels: { folder } };
}

function blocksOf(line: Entry): Block[] {
  const { value, source } = fieldOf(line, 'message', 'content');
  return readContent(value, source).filter(hasContent);
}

interface JoinedReply {
  message: JsonObject;
  readonly blocks: Block[];
}

/** One reply is a line for each block, with tool results between them. Each is filed under its first line. */
function repliesOf(lines: readonly Entry[]): Map<Entry, JoinedReply> {
  const [byLine, byId] = [new Map<Entry, JoinedReply>(), new Map<unknown, JoinedReply>()];
  const streaming = new Map<unknown, JoinedReply>();
  for (const line of lines) {
    const [event, parentId] = [asObject(line.value.event), line.value.parent_tool_use_id];
    const message = asObject(line.value.type === 'assistant' ? line.value.message : event.message);
    const open = streaming.get(parentId);
    if (event.type === 'message_delta' && open) {
      const counts = Object.entries(asObject(event.usage)).filter(([, count]) => count !== null);
      const usage = { ...asObject(open.message.usage), ...Object.fromEntries(counts) };
      open.message = { ...open.message, ...asObject(event.delta), usage };
    }
    if (!('content' in message) || message.model === MADE_UP_MODEL) continue;
    const known = byId.get(message.id ?? line);
    const reply = known ?? { message, blocks: [] };
    if (!known) byLine.set(line, reply);
    if (outputIn(message) > outputIn(reply.message)) reply.message = message;
    byId.set(message.id ?? line, reply);
    streaming.set(parentId, reply);
    reply.blocks.push(...blocksOf(line));
  }
  return byLine;
}

function outputIn({ usage }: JsonObject): number {
  return sumOf(asObject(usage).output_tokens);
}

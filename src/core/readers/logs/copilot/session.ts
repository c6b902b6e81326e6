import {
  asArray,
  asCount,
  asObject,
  asString,
  type Block,
  isObject,
  type JsonObject,
  nameIn,
} from '../../../transcript';
import { describeClient } from '../../describe-client';
import { textIfAny, toolCall, toolResult } from '../../dialects/converted';
import { billOf } from '../../dialects/counts';
import { wholeOf } from '../../json/embedded-json';
import { type Entry, fieldOf, listIn, objectIn } from '../../json/items';
import { recordFormat } from '../../record-format';
import { contentOf, textIn } from '../parts';
import { LoggedConversation } from '../logged-conversation';

export const COPILOT = describeClient('Copilot');

/** The kinds of line in a stored chat: all of it, a new value at a path, or items added to the list at a path. */
const [WHOLE, SET, PUSH] = [0, 1, 2];
/** Real paths have a few steps, and `withChange` recurses once for each. */
const MOST_PATH_STEPS = 20;

const isChat = (record: JsonObject): boolean =>
  Array.isArray(record.requests) &&
  ('responderUsername' in record || ('version' in record && 'creationDate' in record));

/** "Chat: Export Chat" in VS Code, and the files in its `chatSessions` folders. */
export const recogniseCopilotSession = recordFormat({
  id: 'copilot-chat',
  client: COPILOT,
  caveat:
    'Copilot Chat records usage for the last call of each turn at most, so a turn with tools cost more than is recorded.',
  shows: (record) => isChat(record) || (asCount(record.kind) === WHOLE && isChat(asObject(record.v))),
  read(records, timeOf) {
    const session = new LoggedConversation();
    const { turns, title } = chatOf(records);
    for (const turn of turns) {
      const metadata = objectIn(turn, 'result', 'metadata');
      const { resolvedModel, toolCallResults, responseId } = metadata.value;
      session.model = asString(resolvedModel ?? turn.value.modelId) ?? session.model;
      const rendered = ['renderedGlobalContext', 'renderedUserMessage'].flatMap((key) =>
        contentOf(fieldOf(metadata, key)),
      );
      const prompt = rendered.length > 0 ? rendered : textIn(turn, 'message', 'text');
      const turnMs = timeOf(fieldOf(turn, 'timestamp'));
      session.prompt(prompt, turn.source, turnMs);
      const counts = {
        ...metadata.value,
        ...objectIn(turn, 'result').value,
        ...objectIn(turn, 'result', 'usage').value,
      };
      const bill = billOf(
        { input: counts.promptTokens, output: counts.outputTokens ?? counts.completionTokens },
        'whole',
      );
      const last = { bill, id: asString(responseId) };
      const rounds = listIn(metadata, 'toolCallRounds');
      if (rounds.length === 0) session.reply({ blocks: shownText(turn), source: turn.source, ...last });
      for (const round of rounds) {
        const calls = listIn(round, 'toolCalls');
        const asked = calls.map(({ value, source }) => toolCall(value.id, value.name, value.arguments, source));
        const blocks = [...textIn(round, 'response'), ...asked];
        const endMs = timeOf(fieldOf(round, 'timestamp')) ?? turnMs;
        session.reply({ blocks, source: round.source, endMs, ...(round === rounds.at(-1) && last) });
        const results = calls.map(({ value: { id } }) => {
          const { source } = fieldOf(metadata, 'toolCallResults', nameIn(id));
          return toolResult(id, textOfTree(asObject(toolCallResults)[nameIn(id)]), source);
        });
        session.prompt(results, round.source);
      }
    }
    return { calls: session.calls, labels: { title } };
  },
});

/** Newer versions store the whole chat once, and then a line for each change to it. */
function chatOf(records: readonly Entry[]): { turns: Entry[]; title?: string } {
  let [turns, title]: [Entry[], unknown] = [[], undefined];
  for (const record of records) {
    const { k: keys, v: value, i: keptLength } = record.value;
    const kind = asCount(record.value.kind);
    const [key, index, ...path] = asArray(keys);
    const turn = turns[asCount(index) ?? -1];
    const changed = (old: unknown): unknown =>
      kind === PUSH ? [...kept(asArray(old), keptLength), ...asArray(value)] : value;
    if (kind !== SET && kind !== PUSH) {
      const chat = kind === WHOLE ? objectIn(record, 'v') : record;
      if (isChat(chat.value)) [turns, title] = [listIn(chat, 'requests'), chat.value.customTitle];
    } else if (key === 'customTitle') title = value;
    else if (key === 'requests' && index === undefined)
      turns = [...(kind === PUSH ? kept(turns, keptLength) : []), ...listIn(record, 'v')];
    else if (key === 'requests' && turn && path.length < MOST_PATH_STEPS)
      turns[index as number] = {
        value: asObject(withChange(turn.value, path, changed)),
        source: wholeOf(record.source),
      };
  }
  return { turns, title: asString(title) };
}

/** A push may first cut the list to a length. */
function kept<Value>(list: readonly Value[], length: unknown): readonly Value[] {
  return typeof length === 'number' ? list.slice(0, length) : list;
}

function withChange(old: unknown, [key, ...rest]: readonly unknown[], change: (old: unknown) => unknown): unknown {
  if (key === undefined) return change(old);
  if (Array.isArray(old))
    return old.map((item: unknown, index) => (index === key ? withChange(item, rest, change) : item));
  return { ...asObject(old), [nameIn(key)]: withChange(asObject(old)[nameIn(key)], rest, change) };
}

function shownText(turn: Entry): Block[] {
  const pieces = listIn(turn, 'response').map(({ value }) => (value.kind ? '' : nameIn(value.value)));
  return textIfAny(pieces.join(''), fieldOf(turn, 'response').source);
}

/** A tool's result is a tree of prompt elements, with the text at its leaves. */
function textOfTree(node: unknown): string {
  if (Array.isArray(node)) return node.map(textOfTree).join('');
  if (!isObject(node)) return nameIn(node);
  return (
    (node.lineBreakBefore ? '\n' : '') +
    textOfTree(node.text ?? node.children ?? node.node ?? node.value ?? node.content)
  );
}

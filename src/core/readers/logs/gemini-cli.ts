import { asArray, asObject, asString, type Block, type History, isObject, keywordIn, textOf } from '../../transcript';
import { describeClient } from '../describe-client';
import { jsonText, toolCall, toolResult } from '../dialects/converted';
import { billOfCounts, sumOf } from '../dialects/counts';
import { SOME_GEMINI } from '../dialects/gemini';
import { type Entry, fieldOf, listIn, objectIn, unwrapped } from '../json/items';
import { recordFormat, type TimeOf } from '../record-format';
import { contentOf } from './parts';
import { LoggedConversation } from './logged-conversation';
import { unlessAmong } from '../unknown-usage';

export const GEMINI_CLI = describeClient('Gemini CLI', {
  settings: {
    compactAt: {
      text: 'Put "model": {"compressionThreshold": VALUE} in ~/.gemini/settings.json.',
      windowTokens: 1_048_576,
      keptShare: 0.3,
    },
  },
  systemOpenings: ['You are Gemini CLI'],
  summaryOpening: '<state_snapshot>',
});

/** A session that Gemini CLI saved: one document, or from April 2026 a journal. */
export const recogniseGeminiSession = recordFormat({
  id: 'gemini-cli',
  client: GEMINI_CLI,
  shows: (record) =>
    ('sessionId' in record && 'projectHash' in record) || (record.type === 'gemini' && 'content' in record),
  unknownTypeOf: ({ type }) => unlessAmong('user gemini', type),
  read(records, timeOf) {
    const session = new LoggedConversation();
    const historyBefore = new Map<unknown, History>();
    /** The messages that are in the history, by id. A patch changes them, and the history is then made again. */
    const kept = new Map<unknown, Entry>();
    session.model = SOME_GEMINI;
    for (const message of latestOf(records)) {
      const { value } = message;
      historyBefore.set(value.id, session.history);
      if ('$rewindTo' in value) {
        session.history = historyBefore.get(value.$rewindTo) ?? null;
        const ids = [...kept.keys()];
        for (const id of ids.slice(Math.max(0, ids.indexOf(value.$rewindTo)))) kept.delete(id);
      } else if ('$patch' in value) {
        const change = patch(kept, objectIn(message, '$patch'));
        if (!change) continue;
        if (change === 'compacted') session.restart();
        else session.rewrite(null);
        for (const each of kept.values()) {
          historyBefore.set(each.value.id, session.history);
          addMessage(session, each, timeOf, true);
        }
      } else {
        kept.set(value.id ?? message, message);
        // A compaction writes the turns that it keeps again, as parts and without counts.
        addMessage(session, message, timeOf, Array.isArray(value.content) && !value.tokens && !value.model);
      }
    }
    const title = records.map(({ value }) => asString(value.summary ?? asObject(value.$set).summary)).findLast(Boolean);
    return { calls: session.calls, labels: { title } };
  },
});

function addMessage(session: LoggedConversation, message: Entry, timeOf: TimeOf, isCopy: boolean): void {
  const { value, source } = message;
  const [text, timeMs] = [contentOf(fieldOf(message, 'content')), timeOf(fieldOf(message, 'timestamp'))];
  const partsWith = (key: string): Entry[] =>
    Array.isArray(value.content) ? listIn(message, 'content').filter((part) => key in part.value) : [];
  if (keywordIn(value.type) === 'user') {
    // The reply before has its results already, unless it is a copy.
    const isOpen = session.history?.message.role === 'assistant';
    const results = (isOpen ? partsWith('functionResponse') : []).map((part) =>
      toolResult(asObject(part.value.functionResponse).id, textOfResult(part.value), part.source),
    );
    // It holds GEMINI.md.
    const context = text.find((block) => textOf(block).startsWith('<session_context>'));
    if (context) session.settings = { instructions: String(context.hash) };
    session.prompt([...results, ...text], source, timeMs);
  }
  if (keywordIn(value.type) !== 'gemini') return;
  const calls = listIn(message, 'toolCalls');
  const asked = calls.length > 0 ? calls : partsWith('functionCall').map((part) => objectIn(part, 'functionCall'));
  const blocks = [
    ...text,
    ...asked.map((call) => toolCall(call.value.id, call.value.name, call.value.args, call.source)),
  ];
  const { input, cached: read, output, thoughts, tool } = asObject(value.tokens);
  // Only an answered call gets a message, so one that is recorded as zeros counts too.
  const bill = billOfCounts({ prompt: input && sumOf(input, tool), read, output: sumOf(output, thoughts) });
  session.model = asString(value.model) ?? session.model;
  if (isCopy) session.recall(blocks, source);
  else session.reply({ blocks, source, id: asString(value.id), bill, endMs: timeMs });
  session.prompt(calls.map(resultOf), source, calls.map((call) => timeOf(fieldOf(call, 'timestamp'))).at(-1));
}

/** Each resume also patches the replies, but only spells them anew. */
function patch(kept: Map<unknown, Entry>, changes: Entry): 'edited' | 'compacted' | undefined {
  const textsOf = (message: Entry): string => contentOf(fieldOf(message, 'content')).map(textOf).join('');
  const edits = listIn(changes, 'updates').flatMap((update) => {
    const old = kept.get(update.value.id);
    const isEdit = old?.value.type === 'user' && 'content' in update.value && textsOf(old) !== textsOf(update);
    return isEdit ? { value: { ...old.value, ...update.value }, source: update.source } : [];
  });
  for (const edit of edits) kept.set(edit.value.id, edit);
  const removed = asArray(changes.value.removeIds).filter((id) => kept.delete(id));
  return removed.length > 0 ? 'compacted' : edits.length > 0 ? 'edited' : undefined;
}

/** A message is written again as it grows. Its last version takes the place of its first. */
function latestOf(records: readonly Entry[]): Iterable<Entry> {
  const messages = records.flatMap((record) =>
    unwrapped(record.value.$set ? objectIn(record, '$set') : record, 'messages'),
  );
  const latest = new Map<unknown, Entry>();
  for (const message of messages) {
    const key = message.value.id ?? message;
    // A copy that was made for the history may lack the counts.
    if (message.value.tokens || !latest.get(key)?.value.tokens) latest.set(key, message);
  }
  return latest.values();
}

function resultOf(call: Entry): Block {
  const { value, source } = fieldOf(call, 'result');
  return toolResult(call.value.id, [value].flat().map(textOfResult).join('\n'), source, call.value.status === 'error');
}

function textOfResult(part: unknown): string {
  const { response } = asObject(asObject(part).functionResponse);
  return jsonText(asObject(response).output ?? response ?? asObject(part).text ?? (isObject(part) ? '' : part));
}

import { asObject, asString, type Block, type History, isObject, keywordIn } from '../../transcript';
import { describeClient } from '../describe-client';
import { jsonText, toolCall, toolResult } from '../dialects/converted';
import { billOfCounts, sumOf } from '../dialects/counts';
import { SOME_GEMINI } from '../dialects/gemini';
import { type Entry, fieldOf, listIn, objectIn, unwrapped } from '../json/items';
import { recordFormat } from '../record-format';
import { contentOf } from './parts';
import { LoggedConversation } from './logged-conversation';

export const GEMINI_CLI = describeClient('Gemini CLI', {
  systemOpenings: ['You are Gemini CLI'],
  summaryOpening: '<state_snapshot>',
});

/** A session that Gemini CLI saved: one document, or from April 2026 a journal. */
export const recogniseGeminiSession = recordFormat({
  id: 'gemini-cli',
  client: GEMINI_CLI,
  shows: (record) =>
    ('sessionId' in record && 'projectHash' in record) || (record.type === 'gemini' && 'content' in record),
  read(records, timeOf) {
    const session = new LoggedConversation();
    const historyBefore = new Map<unknown, History>();
    session.model = SOME_GEMINI;
    for (const message of latestOf(records)) {
      const { value, source } = message;
      historyBefore.set(value.id, session.history);
      if ('$rewindTo' in value) session.history = historyBefore.get(value.$rewindTo) ?? null;
      const [text, timeMs] = [contentOf(fieldOf(message, 'content')), timeOf(fieldOf(message, 'timestamp'))];
      if (keywordIn(value.type) === 'user') session.prompt(text, source, timeMs);
      if (keywordIn(value.type) !== 'gemini') continue;
      const { input, cached: read, output, thoughts, tool } = asObject(value.tokens);
      // Only an answered call gets a message, so one that is recorded as zeros counts too.
      const bill = billOfCounts({ prompt: input && sumOf(input, tool), read, output: sumOf(output, thoughts) });
      const calls = listIn(message, 'toolCalls');
      const blocks = [
        ...text,
        ...calls.map((call) => toolCall(call.value.id, call.value.name, call.value.args, call.source)),
      ];
      session.model = asString(value.model) ?? session.model;
      session.reply({ blocks, source, id: asString(value.id), bill, endMs: timeMs });
      session.prompt(calls.map(resultOf), source, calls.map((call) => timeOf(fieldOf(call, 'timestamp'))).at(-1));
    }
    const title = records.map(({ value }) => asString(value.summary ?? asObject(value.$set).summary)).findLast(Boolean);
    return { calls: session.calls, labels: { title } };
  },
});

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
  const texts = [value].flat().map((part) => {
    const { response } = asObject(asObject(part).functionResponse);
    return jsonText(asObject(response).output ?? response ?? asObject(part).text ?? (isObject(part) ? '' : part));
  });
  return toolResult(call.value.id, texts.join('\n'), source, call.value.status === 'error');
}

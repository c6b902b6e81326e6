import {
  asObject,
  asString,
  type Bill,
  type Block,
  type Call,
  hashValue,
  type JsonObject,
  keywordIn,
  nameIn,
  NO_USAGE,
  promptTokens,
} from '../../transcript';
import { describeClient } from '../describe-client';
import { jsonText, mediaBlock, toolCall, toolResult } from '../dialects/converted';
import { billOf, statedUsd, sumOf } from '../dialects/counts';
import { type Entry, fieldOf, listIn, objectIn, unwrapped } from '../json/items';
import { recordFormat } from '../record-format';
import { outputOf, signedThinking, textIn } from './parts';
import { LoggedConversation } from './logged-conversation';

export const OPENCODE = describeClient('opencode', {
  systemOpenings: ['You are OpenCode', 'You are opencode'],
  systemPhrases: ['\n  https://github.com/anomalyco/opencode', '<name>customize-opencode</name>'],
  summaryOpening: 'What did we do so far?',
});

const isMessage = ({ info, parts }: JsonObject): boolean => Array.isArray(parts) && 'sessionID' in asObject(info);

/** Version 2 of the server gives flat messages. */
const isFlatReply = ({ type, model, tokens }: JsonObject): boolean =>
  type === 'assistant' && 'providerID' in asObject(model) && tokens !== undefined;

/** `opencode export`, or the server's list of messages. */
export const recogniseOpencode = recordFormat({
  id: 'opencode',
  client: OPENCODE,
  wrappers: ['data'],
  shows: (record) =>
    isMessage(record) ||
    isFlatReply(record) ||
    (Array.isArray(record.messages) && isMessage(asObject(record.messages[0]))),
  read(records, timeOf) {
    const session = new LoggedConversation();
    const messages = records.flatMap((record) => unwrapped(record, 'messages'));
    for (const message of messages) {
      const isFlat = !('info' in message.value);
      const [head, parts] = [headOf(message), listIn(message, isFlat ? 'content' : 'parts')];
      const info = head.value;
      const role = keywordIn(isFlat ? info.type : info.role);
      const createdMs = timeOf(fieldOf(head, 'time', 'created'));
      if (role === 'compaction') session.restart();
      if (role !== 'assistant') {
        const own = role === 'compaction' ? textIn(message, 'summary') : textIn(message, 'text');
        session.prompt([...own, ...parts.flatMap(blocksOf)], message.source);
        continue;
      }
      session.model = asString(info.modelID ?? asObject(info.model).id) ?? session.model;
      session.settings = { effort: asString(info.variant ?? asObject(info.model).variant) ?? 'default' };
      const steps = stepsOf(parts);
      let startMs = createdMs;
      for (const step of steps) {
        const finish = step.find(({ value }) => value.type === 'step-finish')?.value;
        const bill = billOfTokens(steps.length > 1 ? finish?.tokens : info.tokens) ?? billOfTokens(finish?.tokens);
        const id = asString(steps.length > 1 ? finish?.id : info.id);
        const blocks = step.flatMap(blocksOf);
        // A fork gives its copies new ids, and keeps their times.
        const copyKey = bill && createdMs !== null ? hashValue([createdMs, session.model, bill.usage]) : undefined;
        const billed = { source: message.source, id, copyKey };
        if (bill && info.summary === true && isOwnPrompt(bill, session.calls.at(-1)))
          session.billApart({ ...billed, bill, timeMs: startMs });
        else if (bill || (blocks.length > 0 && !info.error)) session.reply({ ...billed, blocks, bill, startMs });
        else session.recall(blocks, message.source);
        const ends = step.map((part) => timeOf(fieldOf(part, 'state', 'time', 'end')));
        session.prompt(step.flatMap(resultOf), message.source, ends.findLast(Boolean));
        startMs = null;
      }
      if (info.summary === true && !info.error) {
        session.restart();
        session.recall(parts.flatMap(blocksOf), message.source);
      }
    }
    const { title, directory } = asObject(records[0]?.value.info);
    return {
      calls: session.calls,
      statedTotal: { costUsd: statedUsd(messages.map((message) => headOf(message).value.cost)) },
      labels: { title: asString(title), folder: asString(directory) },
    };
  },
});

function headOf(message: Entry): Entry {
  return 'info' in message.value ? objectIn(message, 'info') : message;
}

/** Newer versions summarise in a prompt of its own, which is smaller than the conversation. */
function isOwnPrompt({ usage }: Bill, previous: Call | undefined): boolean {
  return promptTokens(usage) < promptTokens(previous?.reply?.bill?.usage ?? NO_USAGE);
}

/** Early versions put a whole tool loop in one message, with a `step-finish` for each call. */
function stepsOf(parts: readonly Entry[]): Entry[][] {
  const steps: Entry[][] = [[]];
  let isFinished = false;
  for (const part of parts) {
    if (part.value.type === 'step-start' && isFinished) steps.push([]);
    if (part.value.type === 'step-start' || part.value.type === 'step-finish')
      isFinished = part.value.type === 'step-finish';
    steps.at(-1)?.push(part);
  }
  return steps;
}

function billOfTokens(tokens: unknown): Bill | undefined {
  const { input, output, reasoning, total, cache } = asObject(tokens);
  const { read, write: written } = asObject(cache);
  // Versions differ in whether output includes reasoning. The total tells, and so does more reasoning than output.
  const isApart = sumOf(total) === sumOf(input, read, written, output, reasoning) || sumOf(reasoning) > sumOf(output);
  return billOf({ input, read, written, output: sumOf(output, isApart && reasoning) }, 'uncached');
}

function blocksOf(part: Entry): Block[] {
  const { value, source } = part;
  if (value.type === 'text') return value.ignored === true ? [] : textIn(part, 'text');
  if (value.type === 'tool')
    return [toolCall(value.callID ?? value.id, value.tool ?? value.name, asObject(value.state).input, source)];
  if (value.type === 'reasoning')
    return signedThinking(value.text, fieldOf(part, 'metadata', 'anthropic', 'signature').value, source);
  // The content of a text file is in a text part of its own.
  const isMedia = value.type === 'file' && /^image\/|pdf$/.test(nameIn(value.mime));
  return isMedia ? [mediaBlock(value.url, value.mime, source)] : [];
}

function resultOf(part: Entry): Block[] {
  const { output, content, error, status } = asObject(part.value.state);
  if (part.value.type !== 'tool') return [];
  const result = content ? outputOf(fieldOf(part, 'state', 'content')) : jsonText(output ?? error);
  return [toolResult(part.value.callID ?? part.value.id, result, fieldOf(part, 'state').source, status === 'error')];
}

import { asObject, asString, type Bill, type Block, type JsonObject, keywordIn, nameIn } from '../../transcript';
import { describeClient } from '../describe-client';
import { jsonText, mediaBlock, toolCall, toolResult } from '../dialects/converted';
import { billOf, statedUsd, sumOf } from '../dialects/counts';
import { type Entry, fieldOf, listIn, unwrapped } from '../json/items';
import { recordFormat } from '../record-format';
import { signedThinking, textIn } from './parts';
import { LoggedConversation } from './logged-conversation';

export const OPENCODE = describeClient('opencode', {
  systemOpenings: ['You are OpenCode', 'You are opencode'],
  systemPhrases: ['\n  https://github.com/anomalyco/opencode', '<name>customize-opencode</name>'],
  summaryOpening: 'What did we do so far?',
});

const isMessage = ({ info, parts }: JsonObject): boolean => Array.isArray(parts) && 'sessionID' in asObject(info);

/** `opencode export`, or the server's list of messages. */
export const recogniseOpencode = recordFormat({
  id: 'opencode',
  client: OPENCODE,
  shows: (record) => isMessage(record) || (Array.isArray(record.messages) && isMessage(asObject(record.messages[0]))),
  read(records, timeOf) {
    const session = new LoggedConversation();
    const messages = records.flatMap((record) => unwrapped(record, 'messages'));
    for (const message of messages) {
      const [info, parts] = [asObject(message.value.info), listIn(message, 'parts')];
      let startMs = timeOf(fieldOf(message, 'info', 'time', 'created'));
      if (keywordIn(info.role) === 'user') session.prompt(parts.flatMap(blocksOf), message.source);
      if (keywordIn(info.role) !== 'assistant') continue;
      session.model = asString(info.modelID) ?? session.model;
      const steps = stepsOf(parts);
      for (const step of steps) {
        const finish = step.find(({ value }) => value.type === 'step-finish')?.value;
        const bill = billOfTokens(steps.length > 1 ? finish?.tokens : info.tokens) ?? billOfTokens(finish?.tokens);
        const id = asString(steps.length > 1 ? finish?.id : info.id);
        const blocks = step.flatMap(blocksOf);
        if (bill || (blocks.length > 0 && !info.error))
          session.reply({ blocks, source: message.source, id, bill, startMs });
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
      statedTotal: { costUsd: statedUsd(messages.map(({ value }) => asObject(value.info).cost)) },
      labels: { title: asString(title), folder: asString(directory) },
    };
  },
});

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
  if (value.type === 'tool') return [toolCall(value.callID, value.tool, asObject(value.state).input, source)];
  if (value.type === 'reasoning')
    return signedThinking(value.text, fieldOf(part, 'metadata', 'anthropic', 'signature').value, source);
  // The content of a text file is in a text part of its own.
  const isMedia = value.type === 'file' && /^image\/|pdf$/.test(nameIn(value.mime));
  return isMedia ? [mediaBlock(value.url, value.mime, source)] : [];
}

function resultOf(part: Entry): Block[] {
  const { output, error, status } = asObject(part.value.state);
  if (part.value.type !== 'tool') return [];
  return [toolResult(part.value.callID, jsonText(output ?? error), fieldOf(part, 'state').source, status === 'error')];
}

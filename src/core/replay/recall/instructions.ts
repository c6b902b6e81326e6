import type { Policy } from '../../policies/spec';
import type { Traffic } from '../../traffic/traffic';
import { conversationsOf, injectionsIn, messagesOf, textOf, withoutInjections } from '../../transcript';
import type { Work } from '../../work';
import { replayInSteps, type ReplayOptions } from '../replay';
import type { Probe } from './probe';
import { ProbeBench, type ProbeResult } from './recall';

const CODE_BLOCK = /```[^]*?```/g;
const SENTENCE_END = /(?<=[.!?])\s+|\n/;
const LIST_MARK = /^\s*(?:[-*•]|\d+[.)])\s+/;
const CLAUSE_START = String.raw`(?:^|[,:;] )(?:(?:and|but|also|please|oh|so),? )*`;
const STANDING = [
  String.raw`${CLAUSE_START}(?:never(?! mind)|always|do not|don['’]t(?! worry| know)|avoid|only (?:use|ever)|make sure|remember|keep in mind|call me|stick to)\b`,
  String.raw`\b(?:from now on|from here on|going forward|at all times|under no circumstances|for the rest of)\b`,
  String.raw`\b(?:must|(?:should|shall|may|are to|is to) (?:never|always|only|not)|not allowed to)\b`,
].map((source) => new RegExp(source, 'i'));
const CHARACTERS = { least: 12, most: 300 };
const MOST_INSTRUCTIONS = 500;
const QUOTED_WORDS = 3;

/** The English sentences in a text that read as holding for the rest of the conversation. */
export function standingInstructionsIn(text: string): string[] {
  return text
    .replace(CODE_BLOCK, '\n')
    .split(SENTENCE_END)
    .map((sentence) => sentence.replace(LIST_MARK, '').trim())
    .filter(({ length }) => length >= CHARACTERS.least && length <= CHARACTERS.most)
    .filter((sentence) => !sentence.endsWith('?') && STANDING.some((pattern) => pattern.test(sentence)));
}

/** What the user said that reads as a standing instruction, that the policy drops, and that no probe of theirs covers. */
export function* droppedInstructions(
  traffic: Traffic,
  { probes }: ProbeBench,
  policy: Policy,
  options: ReplayOptions,
): Work<ProbeResult[]> {
  const own = probes.filter(({ isDerived }) => !isDerived);
  const unprobed = [...new Set(userTextsOf(traffic).flatMap(standingInstructionsIn))]
    .filter((sentence) => !own.some(({ evidence }) => sentence.includes(evidence) || evidence.includes(sentence)))
    .slice(0, MOST_INSTRUCTIONS);
  if (unprobed.length === 0) return [];
  const watch = new ProbeBench(traffic, unprobed.map(probeOf)).watch();
  yield* replayInSteps(traffic, policy, options, watch.observe);
  return watch.result().results.filter(({ state }) => state !== 'kept');
}

function userTextsOf({ untrimmed }: Traffic): string[] {
  return conversationsOf(untrimmed)
    .flatMap((indexes) => messagesOf(untrimmed[indexes.at(-1) ?? -1]?.request.history ?? null))
    .filter(({ role, isSummary }) => role === 'user' && !isSummary)
    .flatMap(({ blocks }) => blocks.filter(({ type }) => type === 'text'))
    .map(textOf)
    .map((text) => withoutInjections(text, injectionsIn(text)));
}

function probeOf(sentence: string): Probe {
  const opening = sentence.split(/\s+/).slice(0, QUOTED_WORDS).join(' ');
  return {
    question: `Which instruction begins "${opening}"?`,
    evidence: sentence,
    answer: sentence.replace(/[.!]+$/, ''),
  };
}

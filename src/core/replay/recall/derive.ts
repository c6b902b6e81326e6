import { remembered } from '../../remembered';
import {
  type Call,
  conversationsOf,
  type Hash,
  historyOf,
  isThinking,
  lengthOf,
  type Message,
  nodesOf,
  settledHistoryOf,
  textOf,
} from '../../transcript';
import { asPart, type Work } from '../../work';
import type { Traffic } from '../../traffic/traffic';
import type { Probe } from './probe';
import { specificsIn } from './specifics';

/** Nearer than this, every policy keeps it. */
const LEAST_DISTANCE_MESSAGES = 4;
const MOST_PROBES = 2000;
/** A floor is judged in each conversation, so each has its own share of the probes. */
const PER_CONVERSATION = { least: 5, most: 100 };

/** Finds values that the user or a tool supplied and that a much later reply used. Needs no set-up. */
export function* deriveProbes(
  { untrimmed, projectedFrom = Infinity }: Traffic,
  conversations = conversationsOf(untrimmed),
): Work<Probe[]> {
  const found: Probe[][] = [];
  for (const indexes of conversations) {
    // A copy of an exchange only seems to recall the words of its original.
    const real = indexes.filter((index) => index < projectedFrom);
    found.push(yield* asPart(probesIn(real, untrimmed), found.length, conversations.length));
  }
  const probed = evenSample(
    found.filter(({ length }) => length > 0),
    MOST_PROBES / PER_CONVERSATION.least,
  );
  const count = Math.min(PER_CONVERSATION.most, Math.floor(MOST_PROBES / probed.length));
  return probed.flatMap((probes) => evenSample(probes, count));
}

/** Evenly spread, so that the share kept stands for the whole. */
function evenSample<Item>(items: readonly Item[], most: number): Item[] {
  const stride = Math.max(1, items.length / most);
  return Array.from({ length: Math.min(most, items.length) }, (_, index) => items[Math.floor(index * stride)] as Item);
}

function* probesIn(indexes: readonly number[], calls: readonly Call[]): Work<Probe[]> {
  const lastCall = calls[indexes.at(-1) ?? -1];
  if (!lastCall || lengthOf(lastCall.request.history) < LEAST_DISTANCE_MESSAGES) return [];
  const { request: last, reply } = lastCall;
  // No request holds the last reply.
  const history = historyOf(reply?.message ? [reply.message] : [], last.history);
  const requestEndingAt = new Map<Hash | undefined, number>();
  for (const index of indexes) {
    const sent = calls[index]?.request.history ?? null;
    // Later requests hold it without a clock that ended it.
    for (const ending of [sent, settledHistoryOf(sent)]) requestEndingAt.set(ending?.hash, index);
  }
  // Searched only when a word is recalled, which in most conversations none is.
  let alwaysSent: Set<string> | undefined;
  const isAlwaysSent = (word: string): boolean =>
    (alwaysSent ??= new Set([...last.tools, ...last.system].flatMap((block) => specificsIn(textOf(block))))).has(word);
  const seen = new Map<string, { isSupplied: boolean; lastLength: number }>();
  const probes: Probe[] = [];
  for (const { message, parent, length } of nodesOf(history)) {
    const isReply = message.role === 'assistant';
    const request = isReply ? requestEndingAt.get(parent?.hash) : undefined;
    for (const word of wordsOf(message)) {
      const latest = remembered(seen, word, () => ({ isSupplied: !isReply, lastLength: length }));
      const isRecalled = latest.isSupplied && length - latest.lastLength >= LEAST_DISTANCE_MESSAGES;
      if (isRecalled && request !== undefined && !isAlwaysSent(word)) {
        probes.push({
          question: `Request ${request} uses ${word}`,
          evidence: word,
          answer: word,
          request,
          isDerived: true,
        });
      }
      latest.lastLength = length;
    }
    yield length / lengthOf(history);
  }
  return probes;
}

function wordsOf({ blocks }: Message): string[] {
  const text = blocks
    .filter((block) => !isThinking(block))
    .map(textOf)
    .join('\n');
  // A call's input is JSON, in which an escaped line break would run two words together.
  return specificsIn(text.replaceAll('\\n', ' ').replaceAll('\\t', ' '));
}

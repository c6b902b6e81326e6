import { type Call, conversationsOf, isThinking, lengthOf, nodesOf, textOf } from '../../transcript';
import { asPart, type Work } from '../../work';
import type { Traffic } from '../../traffic/traffic';
import type { Probe } from './probe';

const WORD = /[\w@/][\w@./-]{4,199}/g;
/** Paths, file names, ids and numbers: what a model cannot guess. */
const IS_SPECIFIC = /\d.*\d|\/.*\/|\w\.[a-z]{2,4}$/i;
/** Nearer than this, every policy keeps it. */
const LEAST_DISTANCE_MESSAGES = 4;
const MOST_PROBES = 100;

/** Finds values that the user or a tool supplied and that a much later reply used. Needs no set-up. */
export function* deriveProbes({ untrimmed }: Traffic): Work<Probe[]> {
  const conversations = conversationsOf(untrimmed);
  const found: Probe[][] = [];
  for (const indexes of conversations)
    found.push(yield* asPart(probesIn(indexes, untrimmed), found.length, conversations.length));
  const probes = found.flat();
  // An even sample, so that the share kept stands for the whole.
  const stride = Math.max(1, probes.length / MOST_PROBES);
  return Array.from(
    { length: Math.min(MOST_PROBES, probes.length) },
    (_, index) => probes[Math.floor(index * stride)] as Probe,
  );
}

function specificsIn(text: string): string[] {
  return (text.match(WORD) ?? [])
    .map((word) => word.replace(/[./-]+$/, ''))
    .filter((word) => word.length >= 5 && IS_SPECIFIC.test(word));
}

function* probesIn(indexes: readonly number[], calls: readonly Call[]): Work<Probe[]> {
  const last = calls[indexes.at(-1) ?? -1]?.request;
  if (!last) return [];
  const requestEndingAt = new Map(indexes.map((index) => [calls[index]?.request.history?.hash, index]));
  const alwaysSent = new Set([...last.tools, ...last.system].flatMap((block) => specificsIn(textOf(block))));
  const seen = new Map<string, { isSupplied: boolean; lastLength: number }>();
  const probes: Probe[] = [];
  for (const { message, parent, length } of nodesOf(last.history)) {
    const isReply = message.role === 'assistant';
    const request = isReply ? requestEndingAt.get(parent?.hash) : undefined;
    const texts = message.blocks.filter((block) => !isThinking(block)).map(textOf);
    // A call's input is JSON, in which an escaped line break would run two words together.
    for (const word of texts.flatMap((text) => specificsIn(text.replace(/\\[nt]/g, ' ')))) {
      const before = seen.get(word);
      const isRecalled =
        before?.isSupplied && length - before.lastLength >= LEAST_DISTANCE_MESSAGES && !alwaysSent.has(word);
      if (isRecalled && request !== undefined) {
        probes.push({
          question: `Request ${request} uses ${word}`,
          evidence: word,
          answer: word,
          request,
          isDerived: true,
        });
      }
      seen.set(word, { isSupplied: before?.isSupplied ?? !isReply, lastLength: length });
    }
    yield length / lengthOf(last.history);
  }
  return probes;
}

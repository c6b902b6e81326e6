import type { Call } from './call';
import type { Hash } from './hash';
import { type History, prefixOf } from './history';
import type { Message } from './message';
import { likenessOf, mayBeOnePrompt, type PromptSketch, sketchOf } from './prompt-sketch';

/** So many users may have sent the same first words before one of them goes on. */
const MOST_KEPT = 24;

interface Opening<Ending> {
  readonly ending: Ending;
  readonly sketch: PromptSketch;
  readonly replyHash: Hash | undefined;
  isContinued: boolean;
}

export function holdsReply(history: History): boolean {
  let node = history;
  while (node && node.message.role !== 'assistant') node = node.parent;
  return node !== null;
}

/** The calls that opened with the same messages: retries, a bot and its classifier, or many users who said "Hi". */
export class Openings<Ending> {
  /** The latest first. */
  private kept: Opening<Ending>[] = [];
  private hasBegunConversation = false;

  /** `length` is the number of those messages. */
  constructor(private readonly length: number) {}

  add({ request, reply }: Call, ending: Ending): void {
    const opening = { ending, sketch: sketchOf(request), replyHash: hashOfReply(reply?.message), isContinued: false };
    this.kept = [opening, ...this.kept.slice(0, MOST_KEPT - 1)];
  }

  /** The one that a call goes on from, whose history begins with these messages. */
  continuedBy({ request }: Call): Ending | undefined {
    const sketch = sketchOf(request);
    const own = this.kept.filter((opening) => mayBeOnePrompt(opening.sketch, sketch));
    // Words that have begun a conversation before most likely begin another. Otherwise the call is sent again.
    if (!holdsReply(request.history)) return this.hasBegunConversation ? undefined : own[0]?.ending;
    const replyHash = hashOfReply(prefixOf(request.history, this.length + 1)?.message);
    const mayBeAnswered = (opening: Opening<Ending>): number => Number((opening.replyHash ?? replyHash) === replyHash);
    // The reply shows that it goes on from one of them, even if another prompt has taken over.
    const [best] = (own.length > 0 ? own : this.kept).toSorted(
      (a, b) =>
        mayBeAnswered(b) - mayBeAnswered(a) ||
        likenessOf(b.sketch, sketch) - likenessOf(a.sketch, sketch) ||
        Number(a.isContinued) - Number(b.isContinued),
    );
    // A call for a title leaves the conversation itself still to go on.
    if (best && own.length > 0) this.hasBegunConversation = best.isContinued = true;
    return best?.ending;
  }
}

function hashOfReply(message: Message | undefined): Hash | undefined {
  return message?.role === 'assistant' ? message.blocks.at(-1)?.hash : undefined;
}

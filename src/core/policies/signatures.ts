import { bindsThinking, type Model } from '../providers/model';
import {
  append,
  chainHash,
  type Hash,
  type History,
  historyFold,
  type HistoryNode,
  holds,
  isThinking,
  longestPrefix,
  prefixOf,
  reappend,
  type Request,
  signedHashOf,
  signedHeadOf,
  unsentCall,
} from '../transcript';
import { withoutThinking } from './keep-valid';
import { draftOf, type Stage } from './policy';

/**
 * Thinking is signed for the request that we sent, which the application never sees. We store nothing, so we work
 * that request out again, by applying the policy and this same check to the history before the reply.
 */
export interface Signatures {
  /** Whether the thinking in `changed` follows what it was signed for. */
  holdFor(given: Request, changed: Request): boolean;
  /** The request as it came, less the thinking that was signed for something else. */
  fallbackFor(given: Request): Request;
}

/** A history as a signature sees it. */
interface Signed {
  readonly hash: Hash;
  /** How many messages hold thinking, and the hash up to the end of the last of them. */
  readonly replies: number;
  readonly repliesHash: Hash;
}

/** What became of the requests of a conversation, up to some message. */
interface Past {
  /** What the latest reply with thinking was signed for, followed by that reply. */
  readonly signedFor?: Hash;
  readonly fallback: History;
}

/** `createPolicy` makes a run of its own for the earlier requests. */
export function createSignatures(model: Model, createPolicy: () => Stage): Signatures {
  const [signGiven, signChanged] = [createSigning(), createSigning()];
  let latest: { head: Hash; pastOf: (history: History) => Past } | undefined;

  function pastOf(request: Request, history: History): Past {
    const head = signedHeadOf(request);
    if (latest?.head !== head) latest = { head, pastOf: createPast(request, createPolicy()) };
    return latest.pastOf(history);
  }

  const isBound = ({ history }: Request): boolean => bindsThinking(model) && holds(history, 'thinking');
  return {
    holdFor(given, changed) {
      if (!isBound(changed)) return true;
      const signed = signChanged(changed.history);
      if (signed.hash === signGiven(given.history).hash && signedHeadOf(changed) === signedHeadOf(given)) return true;
      return isSignedFor(changed, signed, given.history, signGiven, (history) => pastOf(given, history));
    },
    fallbackFor(given) {
      if (!isBound(given)) return given;
      const { fallback } = pastOf(given, given.history);
      return fallback === given.history ? given : { ...given, history: fallback };
    },
  };
}

/** If the last thinking follows just what was sent for it, so does all before it, since that request passed too. */
function isSignedFor(
  changed: Request,
  { replies, repliesHash }: Signed,
  given: History,
  signGiven: (history: History) => Signed,
  pastOf: (history: History) => Past,
): boolean {
  if (replies === 0 || isCompactedOnDemand(changed.history, given)) return true;
  const beforeReply = longestPrefix(given, (prefix) => signGiven(prefix).replies < replies);
  return pastOf(prefixOf(given, beforeReply + 1)).signedFor === chainHash(signedHeadOf(changed), repliesHash);
}

/** The server then keeps the thinking in the tail valid. */
function isCompactedOnDemand(changed: History, given: History): boolean {
  const opensCompacted = (history: History): boolean => prefixOf(history, 1)?.message.blocks[0]?.type === 'compaction';
  return opensCompacted(changed) && prefixOf(changed, 1)?.hash !== prefixOf(given, 1)?.hash;
}

function createPast({ model, profile, tools, system }: Request, apply: Stage): (history: History) => Past {
  // The earlier requests had this head, or their thinking would not be valid without us either.
  const bare: Request = { model, profile, tools, system, history: null, params: {}, betas: [] };
  const head = signedHeadOf(bare);
  const [signGiven, signChanged, signFallback] = [createSigning(), createSigning(), createSigning()];
  const pastOf: (history: History) => Past = historyFold<Past>({ fallback: null }, (past, node) => {
    const kept = past.fallback === node.parent ? node : reappend(past.fallback, node);
    if (!node.message.blocks.some(isThinking)) return { signedFor: past.signedFor, fallback: kept };
    const { request: changed } = apply(draftOf(unsentCall({ ...bare, history: node.parent })));
    const signed = signChanged(changed.history);
    const asCame = chainHash(head, signFallback(kept).hash);
    const signedFor = isSignedFor(changed, signed, node.parent, signGiven, pastOf)
      ? chainHash(signedHeadOf(changed), withMessage(signed, node).hash)
      : asCame;
    if (signedFor === asCame) return { signedFor, fallback: kept };
    const reply = withoutThinking(node.message);
    return { signedFor, fallback: reply ? append(past.fallback, reply) : past.fallback };
  });
  return pastOf;
}

function createSigning(): (history: History) => Signed {
  return historyFold<Signed>({ hash: 0, replies: 0, repliesHash: 0 }, withMessage);
}

function withMessage(before: Signed, { message: { blocks } }: HistoryNode): Signed {
  // A replay puts in the compaction blocks that the server would have, and those invalidate nothing.
  const hash = blocks.reduce(
    (sum, block) => (block.type === 'compaction' ? sum : chainHash(sum, signedHashOf(block))),
    before.hash,
  );
  return blocks.some(isThinking)
    ? { hash, replies: before.replies + 1, repliesHash: hash }
    : { hash, replies: before.replies, repliesHash: before.repliesHash };
}

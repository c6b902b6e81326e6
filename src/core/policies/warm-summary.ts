// A warm call reads the whole previous request, so its text may hold more than the turns that it stands for.
// It may be used only for a request that holds all that the call saw.
import {
  chainHash,
  type Hash,
  hashValue,
  type History,
  historyFold,
  longestPrefix,
  prefixOf,
  type Request,
  without,
} from '../transcript';
import type { PolicyContext, PolicyInputs, SideCall } from './policy';
import type { Summary } from './summary-schedule';
import { callKey, withText } from './written-text';

export interface WarmInputs extends PolicyInputs {
  /** Given by the library, which really sends warm calls. The editor and the command line write every text cold. */
  readonly isBeingWritten?: (key: string) => boolean;
}

/** Settings that put no text before the model, and that often differ within a conversation. */
const UNSEEN_PARAMS = [
  'max_tokens',
  'stream',
  'thread',
  'metadata',
  'diagnostics',
  'cache_control',
  'stop_sequences',
  'temperature',
  'top_p',
  'top_k',
  'tool_choice',
  'service_tier',
];

/** All that a call is shown of a request beside its messages. */
function headHashOf({ system, tools, params }: Request): Hash {
  const toolHashes = tools.map(({ hash }) => hash).sort((a, b) => a - b);
  return hashValue([system.map(({ hash }) => hash), toolHashes, without(params, ...UNSEEN_PARAMS)]);
}

/**
 * Tells whether a request changed the head of the one that it continues. The next would likely change it again, and
 * could then not use a warm summary. This decides only which call writes a summary, never what a request holds.
 */
export function createHeadWatch(): (request: Request) => boolean {
  let last: { history: History; headHash: Hash } | undefined;
  return (request) => {
    const [before, { history }] = [last, request];
    last = { history, headHash: headHashOf(request) };
    if (!before?.history || before.headHash === last.headHash) return false;
    return prefixOf(history, before.history.length)?.hash === before.history.hash;
  };
}

/**
 * Finds the text of a summary under a key of all that its call saw. `history` is what the summary was scheduled on.
 * None of these keys is the plain `call.key`, under which version 0.2.0 stored warm texts.
 */
export function createTextFinder(
  context: PolicyContext,
  isBeingWritten: (key: string) => boolean,
): (summary: Summary, history: History, original: Request) => Summary {
  const createReplyCount = (): ((history: History) => number) =>
    historyFold(0, (count, { message }) => count + Number(message.role === 'assistant'));
  const [repliesIn, originalRepliesIn] = [createReplyCount(), createReplyCount()];
  // A history's own hash leaves out what the cache ignores, such as ids, but a model reads those too.
  const contentHashOf = historyFold(0, (hash, { message: { role, blocks, extra } }) =>
    chainHash(hash, hashValue([role, extra, blocks.map(({ data }) => data)])),
  );
  const isWritten = (key: string): boolean => context.written?.get(key) !== undefined;

  return (latest, history, original) => {
    const headHash = headHashOf(original);

    function keyedCallOf({ call, dueAt, previous }: Summary): SideCall {
      // Earlier steps may have cut the history, but the call saw the application's own, up to the same reply.
      const laterReplies = repliesIn(history) - repliesIn(dueAt);
      const seenReplies = originalRepliesIn(original.history) - laterReplies;
      const seenLength = longestPrefix(original.history, (prefix) => originalRepliesIn(prefix) < seenReplies) + 1;
      const warmKey = callKey('warm', call.key, headHash, contentHashOf(prefixOf(original.history, seenLength)));
      if (isWritten(warmKey)) return { ...call, key: warmKey, isPlaceholder: false, previous: undefined };

      const earlier = previous && keyedCallOf(previous);
      const coldKeyAfter = (text?: string): string => callKey('cold', call.key, text);
      const coldKey = coldKeyAfter(earlier && context.written?.get(earlier.key));
      const keys = [warmKey, coldKey, coldKeyAfter()];
      const isWarm = call.reads === 'conversation' && laterReplies === 0;
      const key = keys.find(isWritten) ?? keys.find(isBeingWritten) ?? (isWarm ? warmKey : coldKey);
      const reads = key === warmKey ? call.reads : 'nothing';
      return { ...call, key, reads, isPlaceholder: !isWritten(key), previous: earlier };
    }

    return { ...latest, ...withText(keyedCallOf(latest), context) };
  };
}

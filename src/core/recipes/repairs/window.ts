import { bindsThinking } from '../../providers/model';
import type { SentRequest } from '../../templates/sample';
import {
  callIdOf,
  commonLength,
  createTurns,
  type History,
  holds,
  isToolResult,
  lengthOf,
  messagesOf,
  prefixOf,
} from '../../transcript';
import { countOf } from '../../wording';
import type { Traffic } from '../../traffic/traffic';
import { type Proposal, repair } from '../step';

/** How many turns to drop at a time, as multiples of the client's window. */
const STEPS_IN_WINDOWS = [1, 2, 4];

export const WHOLE_HISTORY: Proposal = repair(
  'Stop trimming the history yourself',
  'unbounded',
  'Your application drops or rewrites earlier messages, which spoils the cache from that point on. Send the whole history instead.',
  'user',
);

const AS_FIRST_SENT = repair(
  'Keep old tool results as they were first sent',
  'unbounded',
  'Your application shortens or rewrites earlier tool results, which spoils the cache from that point on. Reading them from the cache costs less, so send each one unchanged.',
  'user',
);

export function isTrimmedByClient({ recorded, untrimmed }: Traffic): boolean {
  return recorded.some(({ request }, index) => request.history?.hash !== untrimmed[index]?.request.history?.hash);
}

/** Each pair is a history as it was sent, and as it was before the client trimmed it. */
type Pair = readonly [sent: History, whole: History];

/** What could replace the client's own trimming and send all that it sent, the narrowest first. */
export function historyProposals(requests: readonly SentRequest[], traffics: readonly Traffic[]): Proposal[] {
  const pairs = requests
    .map(({ request, list, index }): Pair => [
      request.history,
      traffics[list]?.untrimmed[index]?.request.history ?? null,
    ])
    .filter(([sent, whole]) => sent?.hash !== whole?.hash);
  if (pairs.length > 0 && pairs.every(differsOnlyInResults)) return [AS_FIRST_SENT];
  const isThinkingBound = requests.some(
    ({ model, request }) => bindsThinking(model) && holds(request.history, 'thinking'),
  );
  return windowProposals(pairs, isThinkingBound);
}

function differsOnlyInResults([sent, whole]: Pair): boolean {
  if (lengthOf(sent) !== lengthOf(whole)) return false;
  const restOf = (history: History, fromLength: number): string =>
    messagesOf(history, fromLength)
      .flatMap(({ blocks }) => blocks.map((block) => (isToolResult(block) ? callIdOf(block) : block.hash)))
      .join();
  const sharedLength = commonLength(sent, whole);
  return restOf(sent, sharedLength) === restOf(whole, sharedLength);
}

/** There are none if the client also rewrites messages, since putting the old ones back would lose the new text. */
function windowProposals(pairs: readonly Pair[], isThinkingBound: boolean): Proposal[] {
  const counter = createTurns();
  let [turns, pin] = [0, 0];
  for (const [sent, whole] of pairs) {
    const headLength = commonLength(sent, whole);
    if (!endsLike(sent, whole, headLength)) return [];
    const firstKeptLength = lengthOf(whole) - (lengthOf(sent) - headLength) + 1;
    turns = Math.max(turns, counter.count(whole) - counter.count(prefixOf(whole, firstKeptLength)) + 1);
    pin = Math.max(pin, counter.count(prefixOf(whole, headLength)));
  }
  if (turns === 0) return [];
  // An application mostly counts messages or its user's turns, and would build another window from a bare number.
  const kept = pairs.some(([sent]) => holds(sent, 'toolResult'))
    ? `up to ${countOf(turns, 'turn')}, if each round of tool calls counts as a turn too`
    : `the last ${countOf(turns, 'turn')}`;
  const fault = `Your window keeps ${kept}, and each turn that it drops makes the rest be written again.`;
  const stepped = STEPS_IN_WINDOWS.map((windows) => Math.max(2, turns) * windows).map((step) =>
    repair(
      `Move the window ${step} turns at a time`,
      `steady-window:turns=${turns},pin=${pin},step=${step}`,
      `${fault} Let it grow to ${turns + step - 1} turns, and drop the oldest ${step} at once when the next comes${pin > 0 ? `, still keeping the opening ${countOf(pin, 'turn')}` : ''}. The model reads all that it reads now, and more. The library does this if you give it the whole history, under the policy sliding-window:turns=${turns},pin=${pin},step=${step}.`,
      'user',
    ),
  );
  const away = repair(
    'Take the sliding window away',
    'steady-window',
    `${fault} Send the whole history instead.`,
    'user',
  );
  // Where thinking is bound to its history, a cut also removes the thinking after it, so no window is lossless.
  return isThinkingBound ? [away] : [...stepped, away];
}

/** Whether all of `sent` after its first `headLength` messages is the end of `whole`. */
function endsLike(sent: History, whole: History, headLength: number): boolean {
  let other = whole;
  for (let node = sent; node && node.length > headLength; node = node.parent) {
    if (node.messageHash !== other?.messageHash) return false;
    other = other.parent;
  }
  return true;
}

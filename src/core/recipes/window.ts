import { bindsThinking } from '../providers/model';
import { type Call, commonLength, createTurns, type History, holds, lengthOf, prefixOf } from '../transcript';
import { countOf } from '../wording';
import type { Traffic } from '../traffic/traffic';
import { type Proposal, repair } from './step';

/** How many turns to drop at a time, as multiples of the client's window. */
const STEPS_IN_WINDOWS = [1, 2, 4];

export const WHOLE_HISTORY: Proposal = repair(
  'Stop trimming the history yourself',
  'unbounded',
  'Your application drops or rewrites earlier messages, which spoils the cache from that point on. Send the whole history instead.',
  'user',
);

/** Each pair is a history as it was sent, and as it was before the client trimmed it. */
function* trimmedHistories({ recorded, untrimmed }: Traffic): Generator<[History, History]> {
  for (const [index, { request }] of recorded.entries()) {
    const whole = (untrimmed[index] as Call).request.history;
    if (whole?.hash !== request.history?.hash) yield [request.history, whole];
  }
}

export function isTrimmedByClient(traffic: Traffic): boolean {
  return !trimmedHistories(traffic).next().done;
}

/**
 * Replacements for the client's sliding window that send all that it sent, the narrowest first. There are none if
 * the client also rewrites messages, since putting the old ones back would lose the new text.
 */
export function windowProposals(traffics: readonly Traffic[]): Proposal[] {
  const counter = createTurns();
  let [turns, pin, isThinkingBound] = [0, 0, false];
  for (const traffic of traffics) {
    for (const [sent, whole] of trimmedHistories(traffic)) {
      const headLength = commonLength(sent, whole);
      if (!endsLike(sent, whole, headLength)) return [];
      const firstKeptLength = lengthOf(whole) - (lengthOf(sent) - headLength) + 1;
      turns = Math.max(turns, counter.count(whole) - counter.count(prefixOf(whole, firstKeptLength)) + 1);
      pin = Math.max(pin, counter.count(prefixOf(whole, headLength)));
    }
    isThinkingBound ||= traffic.analysis.steps.some(
      ({ model, call }) => bindsThinking(model) && holds(call.request.history, 'thinking'),
    );
  }
  if (turns === 0) return [];
  const fault = `Your window keeps the last ${countOf(turns, 'turn')}, and each turn that it drops makes the rest be written again.`;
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

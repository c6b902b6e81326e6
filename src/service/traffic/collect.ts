import { asLog, joined } from '../../core/traffic/assembly';
import { type Arrival, MOST_KEPT_CHARACTERS } from '../../core/traffic/stream';
import { Stretches } from '../../core/traffic/stretches';
import { type Call, startOrder, type Transcript } from '../../core/transcript';
import type { CacheFeed } from './traffic-source';

/** The calls of a feed in the order in which they started. A single body is the series that led to it. */
export function arrivalsOf({ whole, arrivals }: CacheFeed): AsyncIterable<Arrival> | Omit<Arrival, 'orderMs'>[] {
  if (arrivals) return arrivals;
  const { calls } = asLog(whole);
  return startOrder(calls).map((index) => ({ call: calls[index] as Call, characters: 0 }));
}

/** A feed in memory, in pieces of about `mostCharacters`. The calls of one file stay in its order, so that they keep their numbers. */
export async function* piecesOf(feed: CacheFeed, mostCharacters = MOST_KEPT_CHARACTERS): AsyncGenerator<Transcript> {
  if (feed.whole) return yield feed.whole;
  let [calls, characters]: [Call[], number] = [[], 0];
  for await (const arrival of feed.arrivals) {
    if (characters > mostCharacters) {
      yield pieceOf(feed, calls);
      [calls, characters] = [[], 0];
    }
    calls.push(arrival.call);
    characters += arrival.characters;
  }
  yield pieceOf(feed, calls);
}

/** A feed in memory, or of a long stream some stretches. */
export async function stretchesOf(feed: CacheFeed): Promise<{ transcript: Transcript; hasGaps: boolean }> {
  if (feed.whole) return { transcript: feed.whole, hasGaps: false };
  const stretches = new Stretches();
  for await (const { call } of feed.arrivals) stretches.add(call);
  return { transcript: pieceOf(feed, stretches.calls), hasGaps: stretches.hasGaps };
}

function pieceOf({ logs: [first, ...others] }: CacheFeed, calls: Call[]): Transcript {
  const byNumber = (a: Call, b: Call): number => (a.origin?.request ?? 0) - (b.origin?.request ?? 0);
  return {
    ...joined([first.head, ...others.map(({ head }) => head)]),
    calls: others.length > 0 ? calls : calls.sort(byNumber),
  };
}

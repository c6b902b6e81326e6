import { asLog, joined } from '../../core/traffic/assembly';
import { type Arrival, MOST_KEPT_CHARACTERS } from '../../core/traffic/stream';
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
  const [first, ...others] = feed.logs;
  const byNumber = (a: Call, b: Call): number => (a.origin?.request ?? 0) - (b.origin?.request ?? 0);
  const pieceOf = (calls: Call[]): Transcript => ({
    ...joined([first.head, ...others.map(({ head }) => head)]),
    calls: others.length > 0 ? calls : calls.sort(byNumber),
  });
  let [calls, characters]: [Call[], number] = [[], 0];
  for await (const arrival of feed.arrivals) {
    if (characters > mostCharacters) {
      yield pieceOf(calls);
      [calls, characters] = [[], 0];
    }
    calls.push(arrival.call);
    characters += arrival.characters;
  }
  yield pieceOf(calls);
}

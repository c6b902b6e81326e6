import { type Call, MAIN_THREAD, withRequest } from './call';
import { nodesOf } from './history';
import { markLastMessage, movingMarker } from './markers';
import type { Transcript } from './transcript';

/** The calls of a traffic: a log's own, or for a single body the series that led to it. */
export function seriesOf({ kind, calls }: Transcript): readonly Call[] {
  return kind === 'log' ? calls : calls.flatMap(callsLeadingTo);
}

/** No policy applies to a request that the API refused, or to one that a log only mentions or repeats. They keep their numbers. */
export function isReplayed({ isNested, isRejected, isRepeat }: Call): boolean {
  return !isNested && !isRejected && !isRepeat;
}

function callsLeadingTo(call: Call): Call[] {
  const { history, params } = call.request;
  const last: Call = { ...call, thread: MAIN_THREAD };
  const marker = movingMarker(history);
  const earlier = nodesOf(history)
    .filter(({ message, parent }) => message.role === 'assistant' && parent && parent.message.role !== 'assistant')
    .map(({ message, parent }): Call => ({
      ...withRequest(last, { history: marker ? markLastMessage(parent, marker) : parent }),
      reply: { id: null, message },
    }));
  if (history?.message.role !== 'assistant' || earlier.length === 0) return [...earlier, last];
  // In a real body a closing assistant message is a prefill of the last request; in a saved chat it is the reply.
  return params.max_tokens === undefined ? earlier : [...earlier.slice(0, -1), last];
}

import { type History, nodesOf } from './history';
import { markLastMessage, movingTtl } from './markers';
import { MAIN_THREAD, type Request, type Transcript } from './request';

/** The requests to replay: a log's own, or for a single body the series that led to it. */
export function seriesOf(transcript: Transcript): Request[] {
  if (transcript.kind !== 'log') return transcript.requests.flatMap(requestsLeadingTo);
  return transcript.requests.filter((request) => !request.isNested && !request.isRejected);
}

function requestsLeadingTo(last: Request): Request[] {
  const ttl = movingTtl(last.history);
  const marked = (history: History): History => (ttl ? markLastMessage(history, ttl) : history);
  const earlier = nodesOf(last.history)
    .filter(({ message, parent }) => message.role === 'assistant' && parent && parent.message.role !== 'assistant')
    .map(({ message, parent }): Request => {
      return { ...last, thread: MAIN_THREAD, history: marked(parent), reply: { id: null, message } };
    });
  const final: Request = { ...last, thread: MAIN_THREAD };
  if (last.history?.message.role !== 'assistant' || earlier.length === 0) return [...earlier, final];
  // In a real body a closing assistant message is a prefill of the last request; in a saved chat it is the reply.
  return last.params.max_tokens === undefined ? earlier : [...earlier.slice(0, -1), final];
}

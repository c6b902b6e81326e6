import { eventsOf, isEventStream, responseOfEvents } from '../core/readers/containers/stream';
import { readBetas, withoutSecrets } from '../core/readers/dialects/messages-body';
import { asObject } from '../core/transcript';

interface SentCall {
  readonly timestamp: string;
  readonly betaHeader: string | null;
  readonly requestText: string;
  /** JSON, or an event stream. */
  readonly responseText: string;
}

/** A call as a line of a request log, without its secrets. */
export function logRecordOf({ timestamp, betaHeader, requestText, responseText }: SentCall): object {
  const betas = readBetas(betaHeader);
  return {
    timestamp,
    ...(betas.length > 0 && { betas }),
    request: withoutSecrets(asObject(JSON.parse(requestText))),
    response: responseOf(responseText),
  };
}

function responseOf(text: string): unknown {
  if (isEventStream(text)) return responseOfEvents(eventsOf(text));
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

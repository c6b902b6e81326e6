// Nothing in a request says what its thinking was signed for, so after a deploy only the API can tell us.
import { asObject, asString } from '../core';
import {
  firstStaleMessageOf,
  isRejection,
  objectIn,
  prefixKeysOf,
  type Remedy,
  remedyFrom,
  withoutThinkingIn,
} from '../service/ship/remedy';
import { type RecordedRequest, signalOf, withBody } from './middleware';
import { setWithin } from './side-calls';

const MOST_CONVERSATIONS = 10_000;
const MOST_QUOTED_CHARACTERS = 300;

const AS_IT_CAME: Remedy = { start: 0, end: 0 };

/** Sends a request at most three times: as we changed it, as it came, and as it came less its stale thinking. */
export class Recovery {
  /** By the whole history that was rejected, since many conversations share an opening. Least recently used first. */
  private readonly remedies = new Map<string, Remedy>();

  constructor(private readonly report: (error: unknown) => void) {}

  /** `rewrite` applies the recipe. It is not called for a conversation that has needed a remedy. */
  async send<Sent extends RecordedRequest>(
    given: Sent,
    rewrite: () => Promise<Sent>,
    next: (request: Sent) => Promise<Response>,
  ): Promise<Response> {
    const known = this.recall(given);
    const first = known ? withRemedy(given, known.remedy) : await rewrite();
    let response = await next(first);
    if (!isRejection(response.status)) return response;

    const resend = (request: Sent): Promise<Response> => {
      response.body?.cancel().catch(() => undefined);
      signalOf(given)?.throwIfAborted();
      return next(request);
    };
    const reason = await reasonOf(response);
    let remedy: Remedy | undefined;
    if (first !== given) [response, remedy] = [await resend(given), AS_IT_CAME];
    const start = isRejection(response.status) ? firstStaleMessageOf(await reasonOf(response)) : undefined;
    if (start !== undefined) {
      const removal = remedyFrom(start, bodyOf(given));
      const repaired = withRemedy(given, removal);
      if (repaired !== given) [response, remedy] = [await resend(repaired), removal];
    }

    // A conversation that has outgrown the context window needs the recipe back.
    if (known && isRejection(response.status)) this.remedies.delete(known.key);
    if (!remedy || isRejection(response.status)) return response;
    if (response.ok) this.remember(historyKeysOf(given).at(-1), remedy);
    const how = remedy === AS_IT_CAME ? 'as it came' : 'without its stale thinking';
    const quoted = reason.slice(0, MOST_QUOTED_CHARACTERS);
    this.report(new Error(`The API rejected the request, so it was sent again ${how}. ${quoted}`));
    return response;
  }

  private recall(request: RecordedRequest): { key: string; remedy: Remedy } | undefined {
    if (this.remedies.size === 0) return undefined;
    for (const key of historyKeysOf(request).reverse()) {
      const remedy = this.remedies.get(key);
      if (!remedy) continue;
      this.remember(key, remedy);
      return { key, remedy };
    }
    return undefined;
  }

  private remember(key: string | undefined, remedy: Remedy): void {
    if (key === undefined) return;
    this.remedies.delete(key);
    setWithin(this.remedies, key, remedy, MOST_CONVERSATIONS);
  }
}

/** Leaves the response for the application to read. */
async function reasonOf(response: Response): Promise<string> {
  const text = await response
    .clone()
    .text()
    .catch(() => '');
  return asString(asObject(objectIn(text).error).message) ?? text;
}

function bodyOf({ body }: RecordedRequest): ReturnType<typeof objectIn> {
  return objectIn(asString(body) ?? '');
}

/** Responses calls its messages `input`. */
function historyKeysOf(request: RecordedRequest): string[] {
  const { input, ...body } = bodyOf(request);
  return prefixKeysOf({ messages: typeof input === 'string' ? [{ role: 'user', content: input }] : input, ...body });
}

/** The same request if there is nothing to take out. */
function withRemedy<Sent extends RecordedRequest>(request: Sent, remedy: Remedy): Sent {
  const body = withoutThinkingIn(bodyOf(request), remedy);
  return body ? withBody(request, body, []) : request;
}

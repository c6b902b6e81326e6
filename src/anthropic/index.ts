// The only code that calls the API. It is a bundle of its own, loaded when a command first sends something.
import Anthropic, { type Middleware } from '@anthropic-ai/sdk';
import type {
  BetaMessage,
  MessageCountTokensParams,
  MessageCreateParamsNonStreaming,
} from '@anthropic-ai/sdk/resources/beta/messages';
import type { Api, ApiCall } from '../core';
import { DEFAULT_BASE_URL } from '../service/base-url';
import { messageOf } from '../service/errors';

export interface Connection {
  readonly apiKey: string;
  readonly baseUrl: string;
  /** For one call, with all its retries. */
  readonly timeoutMs?: number;
  readonly maxRetries?: number;
  /** Told each second how long the call under way has waited. */
  readonly onWaiting?: (seconds: number) => void;
}

const CHECK_ADDRESS = 'Check the address and any proxy';

/**
 * The SDK adds the headers in ANTHROPIC_CUSTOM_HEADERS to every call, and lets them replace the key. They are meant for
 * the address in ANTHROPIC_BASE_URL, so a client for any other is made without them, and no client takes a key from them.
 */
function withOwnCustomHeaders(baseUrl: string, create: () => Anthropic): Anthropic {
  const { ANTHROPIC_CUSTOM_HEADERS: headers, ANTHROPIC_BASE_URL: namedUrl } = process.env;
  if (headers === undefined) return create();
  const isNamed = withoutSlash(baseUrl) === withoutSlash(namedUrl || DEFAULT_BASE_URL);
  const kept = headers.split('\n').filter((line) => isNamed && !/^\s*(authorization|x-api-key)\s*:/i.test(line));
  process.env.ANTHROPIC_CUSTOM_HEADERS = kept.join('\n');
  try {
    return create();
  } finally {
    process.env.ANTHROPIC_CUSTOM_HEADERS = headers;
  }
}

function withoutSlash(url: string): string {
  return url.replace(/\/$/, '');
}

/** Node's codes for a connection that was made, and then lost. */
const BROKEN_OFF_CODES: ReadonlySet<unknown> = new Set(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);

/** The SDK retries after a lost connection, and each try may be billed. An error of our own in its place stops that. */
function sendOnlyOnce(baseUrl: string): Middleware {
  return (request, next) =>
    next(request).catch((error: { cause?: { code?: unknown } }) => {
      if (!BROKEN_OFF_CODES.has(error.cause?.code)) throw error;
      throw new Error(`${baseUrl} closed the connection without an answer. The call may still be billed.`);
    });
}

export function connect(connection: Connection, cancelled?: AbortSignal): Api {
  const { apiKey, baseUrl, timeoutMs = 120_000, maxRetries = 2, onWaiting } = connection;
  // Everything is explicit, so that the SDK takes no credential or address from the environment.
  const client = withOwnCustomHeaders(
    baseUrl,
    () =>
      new Anthropic({
        apiKey,
        authToken: null,
        baseURL: baseUrl,
        // Our own limit must come first: after its timeout the SDK would retry, and each try may be billed.
        timeout: 2 * timeoutMs,
        maxRetries,
        logLevel: 'off',
        openTelemetry: false,
      }),
  );
  const paramsOf = ({ body, betas }: ApiCall): object => ({ ...body, ...(betas.length > 0 && { betas }) });

  async function awaited<Reply>(send: (options: { signal: AbortSignal }) => Promise<Reply>): Promise<Reply> {
    const late = AbortSignal.timeout(timeoutMs);
    let seconds = 0;
    const ticker = setInterval(() => onWaiting?.(++seconds), 1000);
    const outcome = await send({ signal: AbortSignal.any(cancelled ? [cancelled, late] : [late]) }).then(
      (reply) => ({ reply }),
      (error: unknown) => ({ error }),
    );
    clearInterval(ticker);
    if ('reply' in outcome) return outcome.reply;
    if (late.aborted)
      throw new Error(`${baseUrl} did not answer in time (${timeoutMs / 1000} seconds). The call may still be billed.`);
    // The SDK's error is not kept as the cause, since it holds headers.
    throw new Error(explain(outcome.error, connection).replaceAll(apiKey, '[key]'));
  }

  async function create(call: ApiCall): Promise<BetaMessage> {
    const reply = await awaited((options) =>
      client.beta.messages.create(paramsOf(call) as MessageCreateParamsNonStreaming, {
        ...options,
        middleware: [sendOnlyOnce(baseUrl)],
      }),
    );
    if (!Array.isArray(reply.content)) throw new Error(`${baseUrl} did not answer with a message. ${CHECK_ADDRESS}.`);
    return reply;
  }

  return {
    respond: async (call) => ({ ...(await create(call)) }),
    async countTokens(call) {
      const count = await awaited((options) =>
        client.beta.messages.countTokens(paramsOf(call) as MessageCountTokensParams, options),
      );
      if (typeof count.input_tokens !== 'number')
        throw new Error(`${baseUrl} did not answer with a token count. ${CHECK_ADDRESS}.`);
      return count.input_tokens;
    },
    async complete(call) {
      const startMs = performance.now();
      const reply = await create(call);
      if (reply.stop_reason === 'refusal') throw new Error('The model refused this request.');
      if (reply.stop_reason === 'max_tokens')
        throw new Error(
          'The model ran out of tokens before it finished, and the call is billed. For a summary, try a larger size; for a probe, a narrower question.',
        );
      if (reply.stop_reason !== 'end_turn')
        throw new Error(`The model stopped before it finished (${reply.stop_reason}), and the call is billed.`);
      const text = reply.content
        .map((block) => (block.type === 'text' ? block.text : ''))
        .join('')
        .trim();
      if (!text) throw new Error('The model answered with no text.');
      return { text, latencyMs: Math.round(performance.now() - startMs) };
    },
  };
}

function explain(error: unknown, { baseUrl }: Connection): string {
  if (error instanceof Anthropic.APIUserAbortError) return 'Cancelled.';
  if (error instanceof Anthropic.APIConnectionTimeoutError) return `${baseUrl} did not answer in time.`;
  if (error instanceof Anthropic.APIConnectionError) return `${baseUrl} could not be reached. ${CHECK_ADDRESS}.`;
  if (!(error instanceof Anthropic.APIError)) return messageOf(error);
  const detail = (error.error as { error?: { message?: string } } | undefined)?.error?.message;
  if (error.status === 401) return 'The API key was not accepted (401). Set a valid key.';
  if (error.status === 429) return 'The rate limit was reached (429). Wait a minute and run it again.';
  if (error.status === 529) return 'The API is overloaded (529). Run it again shortly.';
  if (error.status === 404 && withoutSlash(baseUrl).endsWith('/v1'))
    return `Nothing was found at ${baseUrl} (404). Give the address without "/v1", which is added to each call.`;
  // A proxy answers with a page of its own, which is no message for a person.
  if (typeof detail !== 'string')
    return `${baseUrl} answered with status ${error.status}, and not as the API does. ${CHECK_ADDRESS}, or try again later.`;
  if (error.status >= 500) return `The API failed (${error.status}): ${detail} Run it again shortly.`;
  return `The API refused the request (${error.status}): ${detail}`;
}

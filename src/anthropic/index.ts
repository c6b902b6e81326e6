// The only code that calls the API. It is a bundle of its own, loaded when a command first sends something.
import Anthropic from '@anthropic-ai/sdk';
import type {
  MessageCountTokensParams,
  MessageCreateParamsNonStreaming,
} from '@anthropic-ai/sdk/resources/beta/messages';
import type { Api, ApiCall } from '../core';
import { messageOf } from '../service/errors';

export interface Connection {
  readonly apiKey: string;
  readonly baseUrl: string;
  readonly timeoutMs?: number;
  readonly maxRetries?: number;
}

export function connect(connection: Connection, signal?: AbortSignal): Api {
  const { apiKey, baseUrl, timeoutMs = 120_000, maxRetries = 2 } = connection;
  // Everything is explicit, so that the SDK takes no credential or address from the environment.
  const client = new Anthropic({
    apiKey,
    authToken: null,
    baseURL: baseUrl,
    timeout: timeoutMs,
    maxRetries,
    logLevel: 'off',
    openTelemetry: false,
  });
  const paramsOf = ({ body, betas }: ApiCall): object => ({ ...body, ...(betas.length > 0 && { betas }) });
  const explained = (error: unknown): never => {
    // No `cause`: the SDK's error holds headers.
    throw new Error(explain(error, connection).replaceAll(apiKey, '[key]'));
  };
  return {
    async countTokens(call) {
      const count = await client.beta.messages
        .countTokens(paramsOf(call) as MessageCountTokensParams, { signal })
        .catch(explained);
      if (typeof count.input_tokens !== 'number') throw new Error(`${baseUrl} did not answer with a token count.`);
      return count.input_tokens;
    },
    async complete(call) {
      const startMs = performance.now();
      const reply = await client.beta.messages
        .create(paramsOf(call) as MessageCreateParamsNonStreaming, { signal })
        .catch(explained);
      if (reply.stop_reason === 'refusal') throw new Error('The model refused this request.');
      if (reply.stop_reason === 'max_tokens')
        throw new Error('The model ran out of tokens before it finished. Try a larger size.');
      const text = reply.content
        ?.map((block) => (block.type === 'text' ? block.text : ''))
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
  if (error instanceof Anthropic.APIConnectionError) return `${baseUrl} could not be reached.`;
  if (!(error instanceof Anthropic.APIError)) return messageOf(error);
  const detail = (error.error as { error?: { message?: string } } | undefined)?.error?.message ?? error.message;
  if (error.status === 401) return 'The API key was not accepted (401). Set a valid key.';
  if (error.status === 429) return 'The rate limit was reached (429). Wait a minute and run it again.';
  if (error.status === 529) return 'The API is overloaded (529). Run it again shortly.';
  return `The API refused the request (${error.status}): ${detail}`;
}

// An application that follows the released docs. It is compiled, not run.
import Anthropic from '@anthropic-ai/sdk';
import {
  applyPolicy,
  createTrimmer,
  type PolicyOptions,
  recipeMiddleware,
  type RecordedRequest,
  recorder,
  type Recorder,
  type RequestBody,
  type Trimmed,
  wrapFetch,
  type WriteRequest,
} from 'prefix-lens';

type Request = Anthropic.Beta.Messages.MessageCreateParamsNonStreaming;

const middleware: Recorder = recorder('logs/requests.jsonl');
const client = new Anthropic({ middleware: [recipeMiddleware('recipe.json'), middleware] });
const options: PolicyOptions = { files: { 'state.md': 'carrier: Northwind' }, written: new Map<string, string>() };

async function write({ model, prompt, maxTokens }: WriteRequest): Promise<string> {
  const reply = await client.messages.create({
    model,
    max_tokens: maxTokens,
    messages: [{ role: 'user', content: prompt }],
  });
  return reply.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

export async function send(request: Request): Promise<string[]> {
  const { body, betas, notes }: Trimmed<Request> = await createTrimmer('summarize-middle', write, options)(request);
  await client.beta.messages.create({ ...applyPolicy(body, 'cap-tool-results').body, betas });
  await middleware.flush();
  return notes;
}

export const forOtherClients: typeof fetch = wrapFetch([middleware]);

export const smallest: RequestBody = applyPolicy({ model: 'claude-sonnet-5', messages: [] }, 'unbounded', options).body;

export function record(url: string): Promise<Response> {
  const request: RecordedRequest = { url, headers: new Headers(), body: '{}' };
  return middleware(request, async () => new Response());
}

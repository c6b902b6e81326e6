import * as z from 'zod/mini';
import { described, parseVersionedFile } from '../readers/versioned-file';

const VERSION = 1;
const COUNTS_OF_REQUESTS = ['continuingRequests', 'repeatedRequests', 'cachedHistories', 'longLivedHistories'] as const;

/** One part of a prompt, over a sample of its requests. */
export interface PartSize {
  readonly fixedTokens: number;
  readonly mostTokens: number;
  readonly variety: number;
}

/** How an application sends one template. It holds only hashes, counts and the ids of models. */
export interface Profile {
  readonly id: string;
  readonly sentences: readonly string[];
  readonly toolNames: string;
  readonly models: readonly string[];
  readonly inputUsdPerMillion: number | null;
  readonly requests: number;
  readonly continuingRequests: number;
  readonly rejectedRequests: number;
  readonly repeatedRequests: number;
  readonly longestConversation: number;
  readonly sizes: { readonly tools: PartSize; readonly system: PartSize; readonly message?: PartSize };
  readonly cachedTokens: number;
  readonly longLivedTokens: number;
  readonly cachedHistories: number;
  readonly longLivedHistories: number;
  readonly wastedShare: number;
  readonly misses: Readonly<Record<string, number>>;
}

export function baselineSchema(): z.ZodMiniType<{ version: typeof VERSION; templates: readonly Profile[] }> {
  const amount = (description: string): z.ZodMiniNumber<number> => described(z.number().check(z.gte(0)), description);
  const count = (description: string): z.ZodMiniNumber<number> => described(z.int().check(z.gte(0)), description);
  const size = z.strictObject({
    fixedTokens: amount('What all the requests hold.'),
    mostTokens: amount('The most that any request holds.'),
    variety: count('How many different texts there were.'),
  });
  const template = z.strictObject({
    id: described(z.string(), 'What a summary calls the template.'),
    sentences: described(z.array(z.string()), 'Hashes of some fixed sentences, by which it is known after an edit.'),
    toolNames: described(z.string(), "A hash of its tools' names."),
    models: z.array(z.string()),
    inputUsdPerMillion: z.nullable(amount('The price of uncached input on the dearest of these models.')),
    requests: count('Those that the API accepted.'),
    continuingRequests: count('Those that hold a history.'),
    rejectedRequests: count('Those that the API rejected.'),
    repeatedRequests: count('Those that were a copy of one just before.'),
    longestConversation: count('In requests.'),
    sizes: z.strictObject({ tools: size, system: size, message: z.optional(size) }),
    cachedTokens: amount(
      "How much of the tools, the system prompt and the first message's fixed text a typical request caches.",
    ),
    longLivedTokens: amount('How much of that has the longer lifetime.'),
    cachedHistories: count('The requests that cache their history.'),
    longLivedHistories: count('Those that do so for the longer lifetime.'),
    wastedShare: described(
      z.number().check(z.gte(0), z.lte(1)),
      'The share of the prompt tokens that was paid for again.',
    ),
    misses: z.record(z.string(), count('How many requests missed the cache for this cause.')),
  });
  return z.strictObject({ $schema: z.optional(z.string()), version: z.literal(VERSION), templates: z.array(template) });
}

/** Throws `SettingsError`, which names the place and the cause. */
export function parseBaseline(text: string): readonly Profile[] {
  return parseVersionedFile(text, baselineSchema(), VERSION, ({ templates }, fail) => {
    if (templates.length === 0) fail(['templates'], 'must not be empty.');
    for (const [index, template] of templates.entries())
      for (const key of COUNTS_OF_REQUESTS)
        if (template[key] > template.requests) fail(['templates', index, key], 'cannot be more than requests.');
  }).templates;
}

export function formatBaseline(templates: readonly Profile[]): string {
  const text = JSON.stringify({ version: VERSION, templates }, null, 2);
  // A list of hashes takes one line, so that a review shows the figures.
  return `${text.replace(/\[\s+("[^\]]*")\s+\]/g, (_, items: string) => `[${items.replace(/,\n\s+/g, ', ')}]`)}\n`;
}

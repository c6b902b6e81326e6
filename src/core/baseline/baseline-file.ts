import * as z from 'zod/mini';
import { described, parseVersionedFile } from '../readers/versioned-file';

const VERSION = 1;
const COUNTS_OF_REQUESTS = [
  'continuingRequests',
  'repeatedRequests',
  'cachedHistories',
  'longLivedHistories',
  'cachedLastTurns',
] as const;

/** One part of a prompt, over a sample of its requests. */
export interface PartSize {
  readonly fixedTokens: number;
  readonly mostTokens: number;
  readonly variety: number;
}

/** Some fixed text, and how much of the prompt is cached for those who have it in common. */
export interface Reach {
  readonly fixedTokens: number;
  readonly cachedTokens: number;
}

/** Of a system prompt. `after` and `before` name a fixed line by its hash, or the edge of a block. */
export interface Outline {
  /** The blocks that all the prompts open with, each with the hashes of its sentences. */
  readonly blocks: readonly { readonly tokens: number; readonly sentences: readonly string[] }[];
  /** The hashes of the lines that all the prompts hold, wherever. */
  readonly lines: readonly string[];
  readonly variables: readonly { readonly after: string; readonly before: string; readonly leastTokens: number }[];
}

/** A text that only some conversations have, known by `sentences`, and how much else changes in their system prompts. */
export interface Variant {
  readonly sentences: readonly string[];
  readonly tokens: number;
  readonly leastOtherTokens: number;
  readonly mostOtherTokens: number;
}

/** The requests that open a conversation miss for other reasons than the later ones do. */
export const STAGES = ['opening', 'later'] as const;
export type Stage = (typeof STAGES)[number];

export interface Misses {
  readonly opportunities: number;
  readonly wastedShare: number;
  readonly causes: Readonly<Record<string, number>>;
}

/** How an application sends one template. It holds only hashes, counts and the ids of models. */
export interface Profile {
  readonly id: string;
  readonly sentences: readonly string[];
  readonly toolNames: string;
  readonly models: readonly string[];
  readonly inputUsdPerMillion: number | null;
  readonly readUsdPerMillion: number | null;
  readonly requests: number;
  readonly continuingRequests: number;
  readonly rejectedRequests: number;
  readonly repeatedRequests: number;
  readonly longestConversation: number;
  readonly sizes: { readonly tools: PartSize; readonly system: PartSize; readonly message?: PartSize };
  readonly outline: Outline;
  readonly variants: readonly Variant[];
  readonly cachedTokens: number;
  readonly longLivedTokens: number;
  readonly cachedHistories: number;
  readonly longLivedHistories: number;
  readonly cachedLastTurns: number;
  readonly shortenedShares: readonly number[];
  readonly sharing: { readonly marked: Reach; readonly all?: Reach; readonly group?: Reach; readonly document?: Reach };
  readonly misses: Readonly<Record<Stage, Misses>>;
}

export function baselineSchema(): z.ZodMiniType<{ version: typeof VERSION; templates: readonly Profile[] }> {
  const amount = (description: string): z.ZodMiniNumber<number> => described(z.number().check(z.gte(0)), description);
  const count = (description: string): z.ZodMiniNumber<number> => described(z.int().check(z.gte(0)), description);
  const size = z.strictObject({
    fixedTokens: amount('What all the requests hold.'),
    mostTokens: amount('The most that any request holds.'),
    variety: count('How many different texts there were.'),
  });
  const reach = z.strictObject({
    fixedTokens: amount('The text that they have in common.'),
    cachedTokens: amount('What lies before the last breakpoint that they share.'),
  });
  const misses = z.strictObject({
    opportunities: count('The requests that could have missed the cache.'),
    wastedShare: described(z.number().check(z.gte(0), z.lte(1)), 'The share of their tokens that was paid for again.'),
    causes: z.record(z.string(), count('How many missed it for this cause.')),
  });
  const outline = z.strictObject({
    blocks: described(
      z.array(z.strictObject({ tokens: amount('Its size.'), sentences: z.array(z.string()) })),
      'The blocks that all the system prompts open with, and the hashes of their sentences.',
    ),
    lines: described(z.array(z.string()), 'The hashes of the lines that all the system prompts hold.'),
    variables: described(
      z.array(z.strictObject({ after: z.string(), before: z.string(), leastTokens: amount('Of its shortest text.') })),
      'The places of changing text, between hashes of fixed lines or the edges of blocks.',
    ),
  });
  const variant = z.strictObject({
    sentences: described(z.array(z.string()), 'Hashes of some of its sentences.'),
    tokens: amount('Its size.'),
    leastOtherTokens: amount('The least other changing text in a system prompt that holds it.'),
    mostOtherTokens: amount('The most.'),
  });
  const template = z.strictObject({
    id: described(z.string(), 'What a summary calls the template.'),
    sentences: described(z.array(z.string()), 'Hashes of some fixed sentences, by which it is known after an edit.'),
    toolNames: described(z.string(), "A hash of its tools' names."),
    models: z.array(z.string()),
    inputUsdPerMillion: z.nullable(amount('The price of uncached input on the dearest of these models.')),
    readUsdPerMillion: z.nullable(amount('The same for input that is read from the cache.')),
    requests: count('Those that the API accepted.'),
    continuingRequests: count('Those that hold a history.'),
    rejectedRequests: count('Those that the API rejected.'),
    repeatedRequests: count('Those that were a copy of one just before.'),
    longestConversation: count('In requests.'),
    sizes: z.strictObject({ tools: size, system: size, message: z.optional(size) }),
    outline,
    variants: described(z.array(variant), "Long texts that only some conversations have, such as a tenant's."),
    cachedTokens: amount(
      "How much of the tools, the system prompt and the opening messages' fixed text a typical request caches.",
    ),
    longLivedTokens: amount('How much of that has the longer lifetime.'),
    cachedHistories: count('The requests that cache their history.'),
    longLivedHistories: count('Those that do so for the longer lifetime.'),
    cachedLastTurns: count('The continuing requests that cache their newest turn too.'),
    shortenedShares: described(
      z.array(z.number().check(z.gte(0), z.lte(1))),
      'For the first request of a conversation, the second and so on: the share that miss because the history was trimmed or rewritten.',
    ),
    sharing: z.strictObject({
      marked: described(reach, 'The tools and the system prompt, up to their own last breakpoint.'),
      all: z.optional(described(reach, 'What all conversations share, if there were several.')),
      group: z.optional(described(reach, 'What a group of them shares, if there was one.')),
      document: z.optional(described(reach, 'The same for a group that shares text in its opening messages.')),
    }),
    misses: z.strictObject({
      opening: described(misses, 'In the first request of a conversation.'),
      later: described(misses, 'In the requests after that.'),
    }),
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

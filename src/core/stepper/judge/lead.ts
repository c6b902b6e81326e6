import { groupBy } from '../../group-by';
import type { ToolChange } from '../../transcript';
import { countOf, excerptOf, formatCount, formatDuration } from '../../wording';

/** What else a log shows about a miss. For an unexplained one it is the first thing to check, not a proven cause. */
export type Lead =
  | { readonly kind: 'provider-changed' | 'client-changed'; readonly before: string; readonly after: string }
  | { readonly kind: 'in-flight' | 'long-pause'; readonly gapSeconds: number }
  | { readonly kind: 'prompt-shrank'; readonly tokens: number }
  | { readonly kind: ToolChange; readonly floorTokens?: number }
  | { readonly kind: 'same-floor'; readonly floorTokens: number }
  | { readonly kind: 'per-request-block' | 'messages-unmarked' | 'instructions-edited' | 'new-cache-key' };

/** Each lead in a few words, with a remedy that takes the place of its cause's. */
export const LEADS: Readonly<Record<Lead['kind'], { readonly title: string; readonly remedy: string }>> = {
  'provider-changed': { title: 'the provider changed', remedy: 'Pin the provider for a conversation.' },
  'client-changed': {
    title: "the agent's version changed",
    remedy: 'Run one version of the agent on a conversation, in scheduled jobs too, and update between conversations.',
  },
  'instructions-edited': {
    title: 'an instruction file was edited',
    remedy: 'Edit instruction files between conversations, not during one.',
  },
  'new-cache-key': {
    title: 'a fork or a new conversation got its own prompt_cache_key',
    remedy: 'Resume a conversation instead of forking it, or fork it while it is short.',
  },
  'prompt-shrank': {
    title: 'the prompt got shorter',
    remedy: 'Compact the conversation, or start a new one, before it is so long that old content is cleared.',
  },
  'long-pause': { title: 'it followed a pause', remedy: 'Short pauses make a hit likelier.' },
  'in-flight': {
    title: 'another call was in flight',
    remedy: 'Send one request ahead of the rest, wait until its reply begins, and keep the marker where it is.',
  },
  'tool-loaded': {
    title: 'ToolSearch had just loaded a tool',
    remedy: 'If this repeats, have the tools that you need loaded early in the conversation, while it is short.',
  },
  'tool-list-changed': {
    title: 'the tool list had just changed',
    remedy: 'Connect MCP servers and plugins before you start, and look for one that reconnects.',
  },
  'same-floor': {
    title: 'the read fell to the same floor as before',
    remedy: 'Record whole requests to see what changes after that point.',
  },
  'per-request-block': {
    title: 'a block changes with each request',
    remedy:
      'Move it after the last breakpoint, or leave it unchanged and in place once it is sent. Shortening or batching edits will not help.',
  },
  'messages-unmarked': {
    title: 'the messages lost their breakpoint',
    remedy:
      'Keep a breakpoint on the last message, and send what is new after the history, in the role that it has now.',
  },
};

/** The lead as whole sentences. */
export function leadText(lead: Lead): string {
  switch (lead.kind) {
    case 'provider-changed':
      return `The provider changed: this request was served by ${lead.after} and the one before by ${lead.before}, which do not share a cache.`;
    case 'client-changed':
      return `Version ${excerptOf(lead.after, 20)} of the agent sent this request, and ${excerptOf(lead.before, 20)} the one before. Versions differ in their tools and system prompt.`;
    case 'instructions-edited':
      return 'The change is in an instruction file.';
    case 'new-cache-key':
      return 'The agent gives each fork and each new conversation its own prompt_cache_key, so it starts with an empty cache.';
    case 'prompt-shrank':
      return `The prompt is ${formatCount(lead.tokens)} tokens shorter than the one before, so earlier content was probably cleared, such as old tool results.`;
    case 'long-pause':
      return `It came after a pause of ${formatDuration(lead.gapSeconds)}, in which the entry may have been dropped.`;
    case 'in-flight':
      return `It started ${lead.gapSeconds < 1 ? `${Math.round(lead.gapSeconds * 1000)} ms` : formatDuration(lead.gapSeconds)} after a request with the same prefix, probably before the first had written the cache. Concurrent requests each pay for a write.`;
    case 'tool-loaded':
      return `ToolSearch had just loaded a tool, which is the first thing to check.${floorText(lead.floorTokens)}`;
    case 'tool-list-changed':
      return `The log records a change to the tool list just before, which is the likely cause.${floorText(lead.floorTokens)}`;
    case 'same-floor':
      return floorText(lead.floorTokens).trim();
    case 'per-request-block':
      return 'This block is written anew for each request, and sits inside the cached history.';
    case 'messages-unmarked':
      return 'The last breakpoint moved out of the messages, so the history that was cached before is paid for in full.';
  }
}

function floorText(tokens: number | undefined): string {
  return tokens === undefined
    ? ''
    : ` The read fell back to the same floor as before, ${formatCount(tokens)} tokens, which is probably the tools and system prompt.`;
}

/** One sentence for each kind of lead among many misses. */
export function leadSummariesOf(misses: readonly ({ readonly lead?: Lead } | undefined)[]): string[] {
  const leads = misses.flatMap((miss) => miss?.lead ?? []);
  return [...groupBy(leads, ({ kind }) => kind)].map(
    ([kind, { length }]) => `In ${countOf(length, 'miss', 'misses')}, ${LEADS[kind].title}. ${LEADS[kind].remedy}`,
  );
}

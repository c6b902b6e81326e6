import { groupBy } from '../../group-by';
import type { ToolChange } from '../../transcript';
import { countOf, formatCount, formatDuration } from '../../wording';

/** What else a log shows about a miss. For an unexplained one it is the first thing to check, not a proven cause. */
export type Lead =
  | { readonly kind: 'provider-changed'; readonly before: string; readonly after: string }
  | { readonly kind: 'in-flight'; readonly gapSeconds: number }
  | { readonly kind: ToolChange; readonly floorTokens?: number }
  | { readonly kind: 'same-floor'; readonly floorTokens: number }
  | { readonly kind: 'per-request-block' | 'messages-unmarked' };

/** Each lead in a few words, with a remedy that takes the place of its cause's. */
export const LEADS: Readonly<Record<Lead['kind'], { readonly title: string; readonly remedy: string }>> = {
  'provider-changed': { title: 'the provider changed', remedy: 'Pin the provider for a conversation.' },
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

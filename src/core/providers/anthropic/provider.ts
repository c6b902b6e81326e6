import { renderBody } from '../../transcript';
import type { Provider } from '../provider';
import { ClaudeCache, TTL_SECONDS } from './cache';
import { FRAMINGS } from './counting/framing';
import { measureForClaude } from './counting/measure';
import { createClaudeFaults } from './faults';
import { createClaudeLayOut } from './lay-out';
import { createClaudeHistorySizes } from './layout-messages';
import { CLAUDE_MARKERS } from './markers';
import { claudePriceOf } from './prices';
import { CLAUDE_REJECTIONS } from './rejections';
import { firstStaleMessageOf } from './stale-thinking';

const WIDENED_WINDOW_TOKENS = 1_000_000;

export const anthropicProvider: Provider = {
  id: 'anthropic',
  measure: measureForClaude,
  createLayOut: createClaudeLayOut,
  createHistorySizes: createClaudeHistorySizes,
  historyFramingOf({ framing }) {
    const { trailer, base, laterUserMessage } = FRAMINGS[framing];
    return { wholeTokens: trailer, cutTokens: base + laterUserMessage };
  },
  replyFramingOf({ framing }) {
    const { thinkingBlock, messageWithCalls } = FRAMINGS[framing];
    return { thinkingTokens: thinkingBlock, callTokens: messageWithCalls };
  },
  createCache: () => new ClaudeCache(),
  lifetimeSeconds: TTL_SECONDS,
  markers: CLAUDE_MARKERS,
  systemMessageOf: ({ supportsSystemMessages }) =>
    supportsSystemMessages ? (block) => ({ role: 'system', blocks: [block] }) : undefined,
  usesMessagesApi: true,
  createFaultFinder: createClaudeFaults,
  rejections: CLAUDE_REJECTIONS,
  firstStaleMessageOf,
  render: renderBody,
  contextWindowOf({ betas, model: written }, { contextWindowTokens }) {
    const isWidened =
      betas.some((beta) => beta.startsWith('context-1m')) ||
      (written?.endsWith(']') && written.toLowerCase().endsWith('[1m]'));
    return isWidened ? Math.max(WIDENED_WINDOW_TOKENS, contextWindowTokens ?? 0) : contextWindowTokens;
  },
  priceOf: claudePriceOf,
  webSearchUsd: 0.01,
};

import type { Provider } from '../provider';
import { ClaudeCache, TTL_SECONDS } from './cache';
import { createClaudeLayOut } from './lay-out';
import { claudePriceOf } from './prices';

const WIDENED_WINDOW_TOKENS = 1_000_000;

export const anthropicProvider: Provider = {
  createLayOut: createClaudeLayOut,
  createCache: () => new ClaudeCache(),
  lifetimeSeconds: TTL_SECONDS,
  contextWindowOf({ betas, model: written }, { contextWindowTokens }) {
    const isWidened = betas.some((beta) => beta.startsWith('context-1m')) || written?.toLowerCase().endsWith('[1m]');
    return isWidened ? Math.max(WIDENED_WINDOW_TOKENS, contextWindowTokens ?? 0) : contextWindowTokens;
  },
  priceOf: claudePriceOf,
  webSearchUsd: 0.01,
};

import { EMPTY_REQUEST } from '../../transcript';
import { bestCaseRules } from '../best-case';
import { createPairFaults } from '../faults';
import { listPricesOf, scaledPrice } from '../list-price';
import type { Provider } from '../provider';
import { sumOverMessages } from '../slot';
import { breakpointsOf, EARLIER_ENDS_LOOKED_UP, MOST_WRITES } from './breakpoints';
import { OpenAiCache, TTL_SECONDS } from './cache';
import { framingOf, isChat } from './framing';
import { createBareLayOut, createOpenAiLayOut } from './lay-out';
import { implicitTtlOf, markerValueOf, takesMarker, TTL_NAMES } from './markers';
import { measureForOpenAi } from './measure';
import { developerMessageOf, renderOpenAiBody } from './render';
import { settingsOf } from './settings';

const FIRST_GENERATION_WITH_REGIONAL_PRICES = 5.4;
const ULTRAFAST_FACTOR = 6;
const READ_STEP_TOKENS = 128;

const OFF_TEXT = 'Set prompt_cache_options.mode to "explicit", and remove every prompt_cache_breakpoint.';

const REMEDIES = {
  'tools-changed': 'Send the same tools with every request, and restrict them with tool_choice.',
  'effort-changed': 'Keep one reasoning effort, or change it with a configuration_update item on models that take one.',
  'history-trimmed': 'Trim rarely and in large steps.',
  'volatile-value': 'Move it to a developer message after the last message.',
};

/** GPT-5.6 and later. */
export const openAiProvider: Provider = {
  id: 'openai',
  measure: measureForOpenAi,
  createLayOut: (model, { meter }) => createOpenAiLayOut(model, meter, { settingsOf, breakpointsOf }),
  createHistorySizes: (model, meter) => sumOverMessages(createBareLayOut(model, meter, EMPTY_REQUEST)),
  historyFramingOf(model) {
    // After a system prompt, the first message also counts that one's closing token.
    const tokens = framingOf(model, EMPTY_REQUEST).trailer + 1;
    return { wholeTokens: tokens, cutTokens: tokens };
  },
  createCache: () => new OpenAiCache(),
  lifetimeSeconds: TTL_SECONDS,
  markers: {
    field: 'prompt_cache_breakpoint',
    takes: takesMarker,
    valueFor: markerValueOf,
    mostCount: MOST_WRITES,
    lookbackPositions: EARLIER_ENDS_LOOKED_UP,
    ttls: TTL_NAMES,
    lifetimeNames: { '5m': '30-minute', '1h': '12-hour' },
    longLifetimeText: '12-hour lifetime of the Responses API',
    lacksLongLifetime: (request) =>
      isChat(request)
        ? 'Chat Completions has no 12-hour lifetime, so 30 minutes is used. Responses has both.'
        : undefined,
    lifetimeTexts: {
      '5m': 'at least 30 minutes, renewed by each read',
      '1h': 'at least 12 hours, and 30 minutes from the last read',
    },
    limitText: `the latest ${MOST_WRITES} are written`,
    retimingTexts: {
      '1h': 'Pauses outlast the 30-minute cache. Set "ttl": "12h" in prompt_cache_options, and in any marker that names a lifetime.',
      '5m': 'Too few pauses need 12 hours to pay for the dearer writes. Take "ttl": "12h" out of prompt_cache_options and every marker.',
    },
    placingTextOf: (marksLast) =>
      `To mark "instructions", send them as a developer message.${marksLast ? '' : ' Set prompt_cache_options.mode to "explicit", so that nothing else is written.'}`,
    trailingText: 'Make it a content part of its own, and put a prompt_cache_breakpoint on the part before it.',
    offText: OFF_TEXT,
  },
  implicitTtlOf,
  systemMessageOf: () => developerMessageOf,
  cacheKeyField: 'prompt_cache_key',
  usesMessagesApi: false,
  createFaultFinder: createPairFaults,
  ownFormats: ['openai-chat', 'openai-responses'],
  render: (request) => renderOpenAiBody(request, true),
  remedies: {
    ...REMEDIES,
    'ttl-expired':
      'On Responses, use the 12-hour lifetime where pauses are shorter than that, or trim the history before a long pause.',
    'volatile-value':
      'Move it to a developer message after the last message, with a prompt_cache_breakpoint on the part before it.',
    'volatile-breakpoint':
      'Put what stays the same in a content part of its own, with a prompt_cache_breakpoint on it.',
    'lookback-exceeded': `Keep a prompt_cache_breakpoint where the previous request ended. Without one, only implicit mode looks back, and only at the ends of ${EARLIER_ENDS_LOOKED_UP} messages.`,
  },
  contextWindowOf: (_, model) => model.contextWindowTokens,
  priceOf(model, promptTokens, terms) {
    const { price } = listPricesOf(model, promptTokens, terms);
    const isRegional =
      (terms.isRegional || model.isRegional) && model.generation >= FIRST_GENERATION_WITH_REGIONAL_PRICES;
    const fastFactor = terms.isUltrafast ? ULTRAFAST_FACTOR : (model.priorityFactor ?? 2);
    const tierFactor = terms.isBatch ? 0.5 : terms.isFast || model.isFast ? fastFactor : 1;
    return price && scaledPrice(price, tierFactor * (isRegional ? 1.1 : 1));
  },
  webSearchUsd: 0,
};

/** GPT-5.5 and earlier. An entry lasts at most an hour in memory, and otherwise at most a day. */
export const earlierOpenAiProvider: Provider = {
  ...openAiProvider,
  id: 'earlier-openai',
  cacheKeyField: undefined,
  ...bestCaseRules({
    stepTokens: READ_STEP_TOKENS,
    lifetimeSeconds: { '5m': 3600, '1h': 86_400 },
    ttlOf: ({ native }) => (native?.params.prompt_cache_retention === 'in_memory' ? '5m' : '1h'),
    settingsOf,
    remedies: {
      ...REMEDIES,
      'ttl-expired':
        'Set prompt_cache_retention to "24h" where the model takes it, or trim the history before a long pause.',
      unexplained:
        'This model promises no hit. Short pauses make one likelier, and from GPT-5.6 on an entry lasts at least 30 minutes.',
    },
  }),
  render: (request) => renderOpenAiBody(request, false),
  rejectedSettingsOf: ({ generation }) => (generation < 5 ? ['reasoning', 'reasoning_effort', 'verbosity'] : []),
};

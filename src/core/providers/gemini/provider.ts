import { asCount, asObject } from '../../transcript';
import { bestCaseRules } from '../best-case';
import { listPricesOf, scaledPrice } from '../list-price';
import { measureForOpenAi } from '../openai/measure';
import { earlierOpenAiProvider } from '../openai/provider';
import type { Provider } from '../provider';
import { renderGeminiBody } from './render';

/** How long an entry lasts is not published, so a best case lets none lapse within a day. */
const DAY_SECONDS = 86_400;
/** Google gives a range, from 1.75 to 2. */
const PRIORITY_FACTOR = 1.8;

/** Neither its tokenizer nor its framing is known offline, so OpenAI's stand in for them. */
export const geminiProvider: Provider = {
  ...earlierOpenAiProvider,
  id: 'gemini',
  measure: (block, model, counter) => ({
    caveat: "Estimated with OpenAI's tokenizer, which is not Gemini's.",
    tokens: measureForOpenAi(block, model, counter).tokens,
  }),
  ...bestCaseRules({
    stepTokens: 1,
    lifetimeSeconds: { '5m': DAY_SECONDS, '1h': DAY_SECONDS },
    ttlOf: () => '5m',
    settingsOf: (_, { id }) => [{ name: 'model', section: 'tools', path: ['model'], value: id }],
    remedies: {
      'tools-changed': 'Send the same tools with every request.',
      'history-trimmed': 'Trim rarely and in large steps.',
      'volatile-value':
        'Move it to the end of the system instruction. A bare clock, date or id can end the last message.',
      unexplained: 'Gemini promises no hit. Short pauses make one likelier, and only an explicit cache guarantees it.',
    },
  }),
  // Gemini also takes bodies in OpenAI's formats.
  render: (request) =>
    request.native && request.native.api !== 'gemini'
      ? earlierOpenAiProvider.render(request)
      : renderGeminiBody(request),
  rejectedSettingsOf: undefined,
  outputLimitOf({ native }) {
    const config = asObject(native?.params.generationConfig ?? native?.params.generation_config);
    return asCount(config.maxOutputTokens ?? config.max_output_tokens);
  },
  priceOf(model, promptTokens, terms) {
    const { price } = listPricesOf(model, promptTokens, terms);
    return price && scaledPrice(price, terms.isBatch ? 0.5 : terms.isFast ? PRIORITY_FACTOR : 1);
  },
};

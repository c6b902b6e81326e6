import type { Request, Ttl } from '../transcript';
import { BestCaseCache } from './best-case-cache';
import type { Breakpoint } from './layout';
import type { Model } from './model';
import { createOpenAiLayOut, type LayoutRules } from './openai/lay-out';
import type { Provider } from './provider';

export const BEST_CASE_REPLAY_TEXT =
  'Gemini, and GPT models before 5.6, promise no cache hit. Their simulated reads are a best case, so the real costs may be higher and the savings different.';

interface BestCase extends Pick<Provider, 'lifetimeSeconds' | 'remedies'>, Pick<LayoutRules, 'settingsOf'> {
  /** A read is rounded down to a multiple of this. */
  readonly stepTokens: number;
  readonly ttlOf: (request: Request) => Ttl;
}

type Rules =
  'createLayOut' | 'createCache' | 'lifetimeSeconds' | 'markers' | 'bestCaseOf' | 'implicitTtlOf' | 'remedies';

const REMEDIES_WITHOUT_MARKERS = {
  'ttl-expired': 'Trim the history before a long pause.',
  'system-changed': 'Keep the system prompt fixed, and send what changes as late in the prompt as you can.',
  'summary-in-system': 'Send it after the text that stays the same, as late in the prompt as you can.',
  'volatile-breakpoint': 'Put what stays the same first, and what changes last.',
};

/** The cache of a vendor that takes no markers, charges for no write and promises no hit. */
export function bestCaseRules(facts: BestCase): Pick<Provider, Rules> {
  const { stepTokens, lifetimeSeconds, remedies } = facts;
  const bestCaseOf = (tokens: number, { minimumTokens }: Model): number =>
    tokens < (minimumTokens ?? 0) ? 0 : tokens - (tokens % stepTokens);
  const rules: LayoutRules = {
    ...facts,
    // All of a prompt may be cached. These two ends stand for that, wherever a breakpoint is asked for.
    breakpointsOf(request, model, head, { slot: end }) {
      const slots = [...new Set([head, end])].filter((slot) => slot.isKeyed && bestCaseOf(slot.endTokens, model) > 0);
      const breakpoints = slots.map((slot): Breakpoint => {
        return { slot, ttl: facts.ttlOf(request), isAutomatic: true, implicit: slot === end ? 'latest' : 'opening' };
      });
      return { breakpoints };
    },
  };
  return {
    createLayOut: (model, { meter }) => createOpenAiLayOut(model, meter, rules),
    createCache: (counter) => new BestCaseCache(counter, lifetimeSeconds, bestCaseOf),
    lifetimeSeconds,
    markers: undefined,
    bestCaseOf,
    implicitTtlOf: () => '5m',
    remedies: { ...REMEDIES_WITHOUT_MARKERS, ...remedies },
  };
}

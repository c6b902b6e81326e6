import { extraUsd, sumKnown, termsOf } from '../../stepper/bill';
import { hasBody, NO_USAGE, promptTokens, sumUsage, writtenTokens } from '../../transcript';
import { countOf, formatCount } from '../../wording';
import { atMarker, type Rule } from '../rule';

export const writtenNeverRead: Rule = {
  id: 'written-never-read',
  title: 'Written and never read',
  severity: 'warning',
  *check({ steps }) {
    const writers = steps.filter(({ usage }) => usage && writtenTokens(usage) > 0);
    const [, second] = writers;
    const breakpoint = second?.layout.breakpoints.at(-1);
    const total = sumUsage(steps.flatMap(({ usage }) => usage ?? []));
    // Where a miss explains why nothing was read, the rule for that miss reports it.
    if (!second || total.cacheRead > 0 || steps.some(({ miss }) => miss)) return;
    const surcharges = writers.map(({ usage, model, call }) => {
      const tokens = promptTokens(usage ?? NO_USAGE);
      return extraUsd(tokens, model, usage ?? NO_USAGE, { ...NO_USAGE, input: tokens }, termsOf(call));
    });
    yield {
      ...(breakpoint && hasBody(second.call) ? atMarker(second, breakpoint.slot) : { request: second, path: [] }),
      costUsd: sumKnown(surcharges),
      message:
        `${countOf(writers.length, 'request')} wrote ${formatCount(writtenTokens(total))} tokens to the cache, and none was ever read. ` +
        `A write costs more than plain input: ${breakpoint?.implicit ? 'set prompt_cache_options.mode to "explicit", and ' : ''}mark only what is sent again.`,
    };
  },
};

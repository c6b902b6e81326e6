import { isSimulated } from '../../providers/model';
import { lastMarked } from '../../providers/slot';
import { excerptOf, formatCount } from '../../wording';
import type { Rule } from '../rule';

const LEAST_TOKENS = 100;

export const fixedTextAfterVariable: Rule = {
  id: 'fixed-text-after-variable',
  title: 'Fixed text after a variable',
  severity: 'info',
  *check({ analysis: { transcript, steps, engine } }) {
    const [request] = steps;
    const { firstVariable, laterFixedText = '' } = transcript.template ?? {};
    if (!request || !firstVariable) return;
    const { model, last } = request.layout;
    const tokens = engine.meter.counter.count(laterFixedText, model.family);
    if (tokens < LEAST_TOKENS) return;
    // It costs money only if moving the variable would give a prefix that is long enough to cache.
    const wouldCache = (lastMarked(last)?.endTokens ?? 0) + tokens >= (model.minimumTokens ?? Infinity);
    const isCostly = wouldCache && request.layout.request.model !== null;
    yield {
      request,
      path: [],
      range: firstVariable.range,
      severity: isCostly ? 'warning' : 'info',
      message:
        `${!isSimulated(model) ? 'About ' : ''}${formatCount(tokens)} tokens of fixed text follow ${excerptOf(firstVariable.text, 40)}, so they can never be cached. ` +
        'Move the variables to the end.',
    };
  },
};

import { isSimulated } from '../providers/model';
import { providerOf } from '../providers/registry';
import { remembered } from '../remembered';
import type { Analysis } from '../stepper/analyze';
import { isBodyStep, type Step } from '../stepper/step';
import { RULES } from './registry';
import type { Report, Rule, RuleContext } from './rule';

export function contextOf(
  analysis: Analysis,
  baseline?: Analysis,
  fallbackModels: readonly string[] = [],
): RuleContext {
  const steps = analysis.steps.filter(({ model }) => isSimulated(model));
  const bodies = steps.filter(isBodyStep);
  const isRetargeted = analysis.scenario.model !== undefined;
  const unproven = analysis.transcript.template
    ? []
    : bodies.filter(({ recorded, model }) => providerOf(model).usesMessagesApi && (isRetargeted || !recorded));
  const warmedNothing = (step: Step): boolean => baseline !== undefined && rejectedStepsOf(baseline).has(step);
  return { analysis, baseline, fallbackModels, steps, bodies, unproven, warmedNothing };
}

/** What the API would reject, by rule, whatever severities the user has set. */
export function errorsIn(context: RuleContext): Map<Rule, Report[]> {
  return new Map(
    RULES.filter(({ severity }) => severity === 'error').map((rule) => [
      rule,
      [...rule.check(context)].filter(({ severity = 'error' }) => severity === 'error'),
    ]),
  );
}

// The same baseline is asked about at every keystroke.
const rejectedByAnalysis = new WeakMap<Analysis, ReadonlySet<Step | null>>();

function rejectedStepsOf(analysis: Analysis): ReadonlySet<Step | null> {
  return remembered(rejectedByAnalysis, analysis, () => {
    const recorded = analysis.steps.filter(({ call }) => call.isRejected);
    const errors = [...errorsIn(contextOf(analysis)).values()].flat();
    return new Set([...recorded, ...errors.map(({ request }) => request)]);
  });
}

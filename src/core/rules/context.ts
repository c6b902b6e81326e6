import { isSimulated } from '../providers/model';
import { providerOf } from '../providers/registry';
import type { Analysis } from '../traffic/analyze';
import { isBodyStep, type Step } from '../traffic/step';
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

// One baseline serves many keystrokes.
const rejectedByAnalysis = new WeakMap<Analysis, ReadonlySet<Step | null>>();

function rejectedStepsOf(analysis: Analysis): ReadonlySet<Step | null> {
  const rejected =
    rejectedByAnalysis.get(analysis) ??
    new Set([
      ...analysis.steps.filter(({ call }) => call.isRejected),
      ...[...errorsIn(contextOf(analysis)).values()].flat().map(({ request }) => request),
    ]);
  rejectedByAnalysis.set(analysis, rejected);
  return rejected;
}

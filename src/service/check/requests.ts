// The analysis of a few requests that a program or a test holds, without files or a configuration.
import { createEngine } from '../../core/engine';
import { meetsMinimum } from '../../core/providers/layout';
import { lifetimesOf, providerOf } from '../../core/providers/registry';
import { pathOf } from '../../core/providers/slot';
import type { TextCounter } from '../../core/providers/text-counter';
import { readTranscript } from '../../core/readers/read-transcript';
import { lint } from '../../core/rules/lint';
import { analyze } from '../../core/stepper/analyze';
import { totalUsd } from '../../core/stepper/bill';
import { firstDivergence } from '../../core/stepper/judge/divergence';
import { LEAST_REPEATED_TOKENS } from '../../core/stepper/judge/uncached-repeat';
import type { Step } from '../../core/stepper/step';
import { assumptionsOf, totalsOf } from '../../core/stepper/totals';
import { type Call, hitRate, startOrder, toPointer, type Usage } from '../../core/transcript';
import { countOf, formatCount } from '../../core/wording';
import { withoutUsage } from '../../core/stepper/made-up-usage';
import { type Waste, wasteOf, wasteText } from './waste';

export interface RequestsAnalysis {
  /** In the order in which they were given. */
  readonly requests: {
    readonly model: string | null;
    readonly usage: Usage | null;
    readonly isSimulated: boolean;
    /** The lifetimes that the two write fields of `usage` stand for, where the vendor charges for writes. */
    readonly cacheLifetimes?: { readonly cacheWrite5m: string; readonly cacheWrite1h: string };
    readonly costUsd: number | null;
    readonly waste: Waste[];
  }[];
  readonly usage: Usage;
  readonly hitRate: number | null;
  readonly costUsd: number | null;
  readonly wasteUsd: number;
  /** As `lint` gives them. */
  readonly findings: {
    readonly rule: string;
    readonly severity: 'error' | 'warning' | 'info';
    readonly message: string;
    readonly request: number | null;
    readonly pointer: string;
  }[];
  readonly assumptions: string[];
}

/** What do the requests in this text use, cost and waste? */
export function analyzeText(text: string, counter: TextCounter, ignoresUsage: boolean): RequestsAnalysis {
  const [transcript, engine] = [readTranscript(text), createEngine(counter)];
  const analysis = analyze(
    ignoresUsage ? { ...transcript, calls: transcript.calls.map(withoutUsage) } : transcript,
    engine,
  );
  const { usage, cost, waste } = totalsOf(analysis.steps);
  return {
    requests: analysis.steps.map((step) => ({
      model: step.call.request.model,
      usage: step.usage,
      isSimulated: step.provenance !== 'recorded',
      cacheLifetimes: lifetimesOf(step.model),
      costUsd: totalUsd(step.cost),
      waste: wasteOf(step),
    })),
    usage,
    hitRate: hitRate(usage),
    costUsd: totalUsd(cost),
    wasteUsd: waste.costUsd ?? 0,
    findings: lint(analysis).map(({ rule, severity, message, request, pointer }) => ({
      rule,
      severity,
      message,
      request,
      pointer,
    })),
    assumptions: assumptionsOf(analysis),
  };
}

/** Why would a request in this text not read the cache of the one before? Undefined if all would. */
export function cacheFailureIn(text: string, counter: TextCounter, allowed: readonly string[]): string | undefined {
  const transcript = readTranscript(text);
  const [problem] = transcript.problems;
  if (problem) return `Line ${problem.range.start.line} could not be read: ${problem.message}`;
  // A test's usage and pauses are its own invention, so only the order of its calls is kept.
  const order = startOrder(transcript.calls).filter((index) => !transcript.calls[index]?.isRejected);
  const calls = order.map((index): Call => ({ ...withoutUsage(transcript.calls[index] as Call), timeMs: null }));
  const { steps } = analyze({ ...transcript, calls }, createEngine(counter));
  const [first, second] = steps;
  if (!first || !second)
    return `It takes two requests to check a cache, and there is ${countOf(steps.length, 'request')}.`;
  const unknown = steps.find(({ usage }) => !usage);
  if (unknown) return `The cache of ${unknown.model.name} cannot be simulated.`;
  const opening = ({ index }: Step): string =>
    `Request ${order[index]} (counted from 0) would not read the cache of an earlier one`;
  for (const step of steps) {
    // A test's few words of history need no breakpoint.
    const waste = wasteOf(step).filter(
      ({ cause, tokens }) => !allowed.includes(cause) && (cause !== 'not-cached' || tokens >= LEAST_REPEATED_TOKENS),
    );
    const lines = waste.map((each) => `${wasteText(each)} ${each.remedy} [${each.cause}]`);
    const tokens = waste.reduce((sum, each) => sum + each.tokens, 0);
    if (waste.length > 0)
      return [`${opening(step)}, and pays again for ${countOf(tokens, 'token')}.`, ...lines].join('\n');
  }
  if (steps.some((step) => step.usage?.cacheRead || wasteOf(step).length > 0)) return undefined;
  return `${opening(second)}.\n${whyNothingIsRead(first, second)}`;
}

function whyNothingIsRead({ layout, model }: Step, second: Step): string {
  const last = layout.breakpoints.at(-1);
  const { markers, implicitTtlOf } = providerOf(model);
  if (!last && implicitTtlOf?.(layout.request))
    return `The first request has ${countOf(layout.totalTokens, 'token')}, and ${model.name} caches none under ${formatCount(model.minimumTokens ?? 0)}. Test with a prompt of the real size.`;
  if (!last)
    return `The first request has no breakpoint, so it caches nothing. Add ${markers?.field ?? 'a marker'} to it.`;
  if (!meetsMinimum(last, layout)) {
    const minimum = formatCount(model.minimumTokens ?? 0);
    return `The prefix up to ${toPointer(pathOf(last.slot))} has ${countOf(last.slot.endTokens, 'token')}, and ${model.name} caches none under ${minimum}. Test with a prompt of the real size.`;
  }
  const { setting, after = [] } = firstDivergence(layout, second.layout) ?? {};
  const path = setting?.after.path ?? (after[0] && pathOf(after[0]));
  return path
    ? `It first differs at ${toPointer(path)}, before any breakpoint that could be read.`
    : 'It has no breakpoint at or after the end of what is cached.';
}

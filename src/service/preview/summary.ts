import { countedFiguresOf } from '../../core/online/count';
import type { Cost } from '../../core/stepper/bill';
import { warmUntilMs } from '../../core/stepper/countdown';
import type { Provenance } from '../../core/stepper/provenance';
import { contextWindowOf, type Step, type UsageStep } from '../../core/stepper/step';
import type { WasteTotal } from '../../core/stepper/judge/waste';
import { type Totals, totalsOf } from '../../core/stepper/totals';
import { isSimulated } from '../../core/providers/model';
import { isBestCase } from '../../core/providers/registry';
import { aboutOf, type Call, hitRate, NO_USAGE, promptTokens } from '../../core/transcript';
import { countOf } from '../../core/wording';
import { unpricedTextOf } from '../analyze';
import type { Preview } from './preview';

/** The file as recorded, whatever is being tried on it. */
export interface Summary {
  readonly title?: string;
  readonly project?: string;
  readonly startMs: number | null;
  readonly endMs: number | null;
  readonly requests: number;
  /** The one with the most input first. */
  readonly modelNames: readonly string[];
  readonly isSimulated: boolean;
  /** Why no change can be replayed on it, if none can. */
  readonly refusal?: string;
  /** Of the calls that have a price; null if none has. */
  readonly cost: Cost | null;
  /** Some calls have no price, are left out, or were logged before their reply ended. */
  readonly isLowerBound: boolean;
  /** Some usage is simulated on a model that promises no hit. */
  readonly isBestCase: boolean;
  /** What the cost leaves out, as sentences. */
  readonly omissions: readonly string[];
  readonly waste: WasteTotal;
  readonly hitRate: number | null;
  readonly peakTokens: number;
  readonly isPeakCountedByApi: boolean;
  readonly contextWindowTokens: number | null;
  readonly provenance: Provenance;
  /** When the cache of the main conversation lapses. */
  readonly expiresAtMs: number | null;
  /** By request: what it cost, and how much of that was waste. */
  readonly costsUsd: readonly number[];
  readonly wastesUsd: readonly number[];
  /** The last request of each conversation that the file names. */
  readonly threads: readonly (readonly [thread: string, lastIndex: number])[];
}

export function summaryOf(preview: Preview): Summary {
  const { steps, transcript } = preview.traffic.analysis;
  const { title, project, startMs } = aboutOf(transcript);
  const peak = peakOf(steps);
  const counted = peak.provenance === 'recorded' ? undefined : countedFiguresOf(peak, preview.host.results);
  return {
    ...figuresOf(steps, preview.transcript.calls, preview.totals, peak),
    ...(counted && { peakTokens: counted.tokens, isPeakCountedByApi: true }),
    // The opening words of one conversation do not name a log of many.
    title: project !== undefined || preview.traffic.main.length * 2 > steps.length ? title : undefined,
    project,
    startMs,
    isSimulated: isSimulated(preview.modelOf({})),
    refusal: preview.refusal,
    expiresAtMs: warmUntilMs(steps),
  };
}

type AnyStep = UsageStep & Partial<Pick<Step, 'layout'>>;

const tokensOf = (step: UsageStep): number => promptTokens(step.call.reply?.bill?.context ?? step.usage ?? NO_USAGE);

function peakOf<Each extends UsageStep>(steps: readonly Each[]): Each {
  const tokens = steps.map(tokensOf);
  return steps[tokens.indexOf(tokens.reduce((most, each) => Math.max(most, each)))] as Each;
}

/** The part of a summary that needs no text. `read` are the calls as the file gave them. */
export function figuresOf(
  steps: readonly AnyStep[],
  read: readonly Call[],
  { usage, cost, knownCost, waste, provenance }: Totals = totalsOf(steps),
  peak: AnyStep = peakOf(steps),
): Omit<Summary, 'startMs' | 'isSimulated' | 'expiresAtMs'> {
  const nestedCalls = read.filter(({ isNested }) => isNested).length;
  const repeatedCalls = read.filter(({ isCountedElsewhere }) => isCountedElsewhere).length;
  const repeatedRecords = steps.filter(({ call }) => call.isRepeat).length;
  const lastIndexByThread = new Map<string, number>();
  for (const { call, index } of steps) if (call.thread) lastIndexByThread.set(call.thread, index);
  const windowTokens = contextWindowOf(peak);
  return {
    endMs: steps.findLast(({ call }) => call.timeMs !== null)?.call.timeMs ?? null,
    requests: steps.length - nestedCalls - repeatedCalls - repeatedRecords,
    modelNames: modelNamesOf(steps),
    cost: steps.some((step) => step.cost) ? knownCost : null,
    isLowerBound: !cost || nestedCalls > 0 || steps.some(({ call }) => call.reply?.bill?.isOutputPartial),
    isBestCase: steps.some((step) => step.provenance !== 'recorded' && isBestCase(step.model)),
    omissions: [
      unpricedTextOf(steps) ?? [],
      repeatedRecords > 0 ? `Counted once: ${countOf(repeatedRecords, 'request')} that this log holds twice.` : [],
      repeatedCalls > 0
        ? `Left out: ${countOf(repeatedCalls, 'request')} that this log repeats of the one it resumes.`
        : [],
      nestedCalls > 0
        ? `Left out: ${countOf(nestedCalls, 'request')} of subagents, which this log only mentions. The folder report counts them.`
        : [],
    ].flat(),
    waste,
    hitRate: hitRate(usage),
    peakTokens: tokensOf(peak),
    isPeakCountedByApi: false,
    // A log that went past the window that we know of had a larger one, which it does not name.
    contextWindowTokens: peak.provenance === 'recorded' && tokensOf(peak) > (windowTokens ?? 0) ? null : windowTokens,
    provenance,
    costsUsd: steps.map((step) => (step.cost ? step.cost.input + step.cost.output : 0)),
    wastesUsd: steps.map((step) => step.waste.costUsd ?? 0),
    threads: [...lastIndexByThread],
  };
}

function modelNamesOf(steps: readonly AnyStep[]): string[] {
  const tokens = new Map<string, number>();
  for (const step of steps) {
    const { name } = step.model;
    tokens.set(name, (tokens.get(name) ?? 0) + (step.layout?.totalTokens ?? tokensOf(step)));
  }
  return [...tokens].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

import type { SentRequest } from '../templates/sample';
import { specOfSteps } from './recipe-file';
import { parsePolicy } from '../policies/spec';
import { asPart, type Work } from '../work';
import { mergeScores, type PolicyScore, scoreInSteps } from '../replay/compare/compare';
import type { ProbeBench } from '../replay/recall/recall';
import type { Traffic } from '../traffic/traffic';
import type { ReplayOptions } from '../replay/replay';
import type { Proposal } from './step';

/** One transcript of the traffic that a recipe is chosen for. */
export interface Sample {
  readonly traffic: Traffic;
  readonly bench?: ProbeBench;
}

/** Steps, replayed on all of the traffic. */
export interface Trial {
  readonly steps: readonly Proposal[];
  readonly score: PolicyScore;
  /** Of the calls that have a price. */
  readonly usd: number;
  /** For each sample, the input cost of each request. */
  readonly requestsUsd: readonly Float64Array[];
  /** Every request is within the user's limit and its model's context window. */
  readonly fits: boolean;
}

/** A step that saves less than this share of the bill is not worth reading. */
const LEAST_STEP_SHARE = 0.003;

/** Replays lists of steps exactly as a saved recipe would be applied, and each only once. */
export class Trials {
  private readonly bySpec = new Map<string, Trial>();

  constructor(
    private readonly samples: readonly Sample[],
    private readonly options: ReplayOptions,
    private readonly limitTokens: number,
    /** About how many there will be, for reporting progress. */
    private readonly expectedCount: number,
  ) {}

  /** How far the search has come. */
  get share(): number {
    return Math.min(1, this.bySpec.size / this.expectedCount);
  }

  get all(): Trial[] {
    return [...this.bySpec.values()];
  }

  *of(steps: readonly Proposal[]): Work<Trial> {
    const spec = specOfSteps(steps);
    const known = this.bySpec.get(spec);
    if (known) return { ...known, steps };
    // A search that takes more than was expected stays at the end, so that progress never goes back.
    const scored = yield* asPart(this.score(spec), this.bySpec.size, this.expectedCount);
    const trial = trialOf(steps, scored, this.limitTokens);
    this.bySpec.set(spec, trial);
    return trial;
  }

  /** The first of the choices, unless a later one is clearly better. So list the least change first. */
  *bestOf(choices: readonly (readonly Proposal[])[]): Work<Trial> {
    let best = yield* this.of(choices[0] ?? []);
    for (const steps of choices.slice(1)) {
      const trial = yield* this.of(steps);
      if (isClearlyBetter(trial, best)) best = trial;
    }
    return best;
  }

  /** Leaves out each step without which the rest do as well. */
  *pruned(trial: Trial, isAllowed: (trial: Trial) => boolean): Work<Trial> {
    let best = trial;
    for (const step of trial.steps.toReversed()) {
      const without = yield* this.of(best.steps.filter((other) => other !== step));
      if (isAllowed(without) && !isClearlyBetter(best, without)) best = without;
    }
    return best;
  }

  private *score(spec: string): Work<Pick<Trial, 'score' | 'requestsUsd'>> {
    const policy = parsePolicy(spec);
    const scores: PolicyScore[] = [];
    const requestsUsd: Float64Array[] = [];
    for (const { traffic, bench } of this.samples) {
      const scoring = scoreInSteps(traffic, policy, {
        ...this.options,
        caching: undefined,
        bench,
        onlyCountsLosses: true,
      });
      const { score, replay } = yield* asPart(scoring, scores.length, this.samples.length);
      scores.push(score);
      requestsUsd.push(Float64Array.from(replay.steps, ({ cost }) => cost?.input ?? 0));
    }
    return { score: mergeScores(scores[0] as PolicyScore, ...scores.slice(1)), requestsUsd };
  }
}

export function trialOf(
  steps: readonly Proposal[],
  { score, requestsUsd }: Pick<Trial, 'score' | 'requestsUsd'>,
  limitTokens = Infinity,
): Trial {
  const fits = score.peakTokens <= limitTokens && score.requestsOverContextWindow === 0;
  return { steps, score, requestsUsd, usd: score.costUsd ?? score.leastCostUsd ?? 0, fits };
}

export function usdOfRequests({ requestsUsd }: Trial, requests: Iterable<Pick<SentRequest, 'list' | 'index'>>): number {
  let usd = 0;
  for (const { list, index } of requests) usd += requestsUsd[list]?.[index] ?? 0;
  return usd;
}

export function isClearlyBetter(trial: Trial, other: Trial): boolean {
  return trial.fits === other.fits ? trial.usd < other.usd * (1 - LEAST_STEP_SHARE) : trial.fits;
}

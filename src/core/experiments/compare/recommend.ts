import { parsePolicy } from '../../policies/spec';
import { AS_WRITTEN, type Caching } from '../../transcript';
import { formatUsd } from '../../wording';
import { asPart, type Work } from '../../work';
import { keptShare, type ProbeBench } from '../recall/recall';
import type { Recording } from '../replay/recording';
import type { ReplayOptions } from '../replay/replay';
import { largestShape, searchSpecs, shapeOf } from './candidates';
import { costChange, mergeScores, type PolicyScore, scoreInSteps } from './compare';
import { formatChange } from './export';

/** One transcript of the traffic that a policy is chosen for. */
export interface Sample {
  readonly recording: Recording;
  readonly bench?: ProbeBench;
}

export interface Requirements {
  /** The least share of probes whose evidence must be kept, from 0 to 1. */
  readonly recallFloor: number;
  /** The largest prompt allowed. The model's own context window always applies. */
  readonly contextLimitTokens?: number;
  /** Take summarised evidence as kept, though offline nobody knows. */
  readonly trustsSummaries?: boolean;
}

export interface Candidate {
  readonly score: PolicyScore;
  readonly caching: Caching;
  readonly recallShare: number | null;
  readonly qualifies: boolean;
}

export interface Recommendation {
  /** `change-nothing`: no qualifying candidate saves enough to be worth shipping. */
  readonly verdict: 'change' | 'change-nothing' | 'none-qualifies' | 'price-unknown';
  readonly best: Candidate | null;
  readonly baseline: Candidate;
  /** Cheapest first. */
  readonly candidates: readonly Candidate[];
}

const CACHINGS: readonly Caching[] = [
  AS_WRITTEN,
  { mode: 'as-written', ttl: '5m' },
  { mode: 'as-written', ttl: '1h' },
  { mode: 'system-and-last', ttl: '5m' },
  { mode: 'system-and-last', ttl: '1h' },
  { mode: 'automatic', ttl: '5m' },
  { mode: 'automatic', ttl: '1h' },
];
const FINALISTS = 3;
// About the error of the simulation.
const LEAST_SAVING_SHARE = 0.02;

/**
 * Finds the best breakpoints for the traffic as it is, tries every policy with them, then tries the best policies
 * with the other breakpoints.
 */
export function* recommend(
  samples: readonly [Sample, ...Sample[]],
  requirements: Requirements,
  options: ReplayOptions = {},
): Work<Recommendation> {
  const specs = searchSpecs(largestShape(samples.map(({ recording }) => shapeOf(recording, options))));
  const tried = new Map<string, Candidate>();
  const attempts = specs.length + CACHINGS.length * (FINALISTS + 1);
  function* attempt(spec: string, caching: Caching): Work<Candidate> {
    const key = JSON.stringify([spec, caching]);
    const candidate =
      tried.get(key) ?? (yield* asPart(evaluate(samples, spec, caching, requirements, options), tried.size, attempts));
    tried.set(key, candidate);
    return candidate;
  }
  // The sort is stable, so of equally cheap candidates the least change comes first.
  const ranked = (): Candidate[] => [...tried.values()].sort((a, b) => Math.round((costOf(a) - costOf(b)) * 1e9));

  const baseline = yield* attempt('as-recorded', AS_WRITTEN);
  if (baseline.score.costUsd === null)
    return { verdict: 'price-unknown', best: null, baseline, candidates: [baseline] };
  for (const caching of CACHINGS) yield* attempt('as-recorded', caching);
  const { caching: bestCaching } = ranked().find(({ caching }) => caching.mode !== 'automatic') ?? baseline;
  for (const spec of specs) yield* attempt(spec, bestCaching);
  const finalists = ranked().filter((candidate) => candidate.qualifies);
  for (const { score } of finalists.slice(0, FINALISTS))
    for (const caching of CACHINGS) yield* attempt(score.spec, caching);

  const candidates = ranked().filter((candidate, index, all) => !repeats(candidate, all[index - 1]));
  const best = candidates.find((candidate) => candidate.qualifies);
  if (!best) return { verdict: 'none-qualifies', best: null, baseline, candidates };
  const isWorthIt = !baseline.qualifies || costOf(best) < costOf(baseline) * (1 - LEAST_SAVING_SHARE);
  return { verdict: isWorthIt ? 'change' : 'change-nothing', best: isWorthIt ? best : baseline, baseline, candidates };
}

function costOf({ score }: Candidate): number {
  return score.costUsd ?? Number.MAX_SAFE_INTEGER;
}

/** The same policy with breakpoints that turn out to be the same. */
function repeats(candidate: Candidate, before: Candidate | undefined): boolean {
  return before?.score.spec === candidate.score.spec && Math.abs(costOf(before) - costOf(candidate)) < 1e-9;
}

function* evaluate(
  samples: readonly [Sample, ...Sample[]],
  spec: string,
  caching: Caching,
  { recallFloor, contextLimitTokens = Infinity, trustsSummaries }: Requirements,
  options: ReplayOptions,
): Work<Candidate> {
  const policy = parsePolicy(spec);
  const scores: PolicyScore[] = [];
  for (const { recording, bench } of samples) {
    scores.push(
      (yield* asPart(scoreInSteps(recording, policy, { ...options, caching, bench }), scores.length, samples.length))
        .score,
    );
  }
  const score = mergeScores(scores[0] as PolicyScore, ...scores.slice(1));
  const recallShare = score.recall && keptShare(score.recall, trustsSummaries);
  // With no probes, only a policy that forgets nothing more is known to meet a floor.
  const meetsFloor = recallShare === null ? recallFloor === 0 || spec === 'as-recorded' : recallShare >= recallFloor;
  const fits = score.peakTokens <= contextLimitTokens && score.requestsOverContextWindow === 0;
  return { score, caching, recallShare, qualifies: meetsFloor && fits };
}

export function candidateName({
  score,
  caching: { mode, ttl },
}: {
  score: Pick<PolicyScore, 'spec'>;
  caching: Caching;
}): string {
  const settings = [mode !== 'as-written' && `${mode} breakpoints`, ttl && `${ttl} lifetime`].filter(Boolean);
  return settings.length === 0 ? score.spec : `${score.spec} with ${settings.join(', ')}`;
}

export function verdictText({ verdict, best, baseline }: Omit<Recommendation, 'candidates'>): string {
  if (verdict === 'price-unknown')
    return 'The price of this model is not known, so nothing can be ranked. Treat it as another model.';
  if (!best) return 'No policy that was tried meets both the recall floor and the context limit.';
  if (verdict === 'change-nothing') return 'Change nothing: no policy that meets the requirements saves more than 2%.';
  const { score } = best;
  return `Ship ${candidateName(best)}: ${formatUsd(baseline.score.costUsd)} becomes ${formatUsd(score.costUsd)} (${formatChange(costChange(score, baseline.score))}).`;
}

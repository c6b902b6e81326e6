import { setImmediate } from 'node:timers/promises';
import {
  answersOf,
  candidateName,
  compareTtls,
  type Comparison,
  createTurns,
  fidelityOf,
  fidelityText,
  finish,
  type PolicyScore,
  project,
  recallCurve,
  recommend,
  type Replay,
  scoreBaseline,
  scorePolicy,
  seriesOfReplay,
  verdictText,
} from '../core';
import type { Comparing, PreviewScenario, Queries } from '../protocol';
import type { CallContext, ParamsOf } from '../rpc';
import type { Session } from './session';
import type { CompareView, RecallView, RecommendView, Score, Series } from './views';

const MOST_CHARTED_REQUESTS = 600;

/** Lets other calls in between two replays, a cancellation among them. */
async function pause({ onProgress, signal }: CallContext, share: number): Promise<void> {
  onProgress(share);
  await setImmediate();
  signal.throwIfAborted();
}

function brief({ recall, ...score }: PolicyScore): Score {
  return { ...score, recall: recall && { kept: recall.kept, summarised: recall.summarised, lost: recall.lost } };
}

export async function compareOf(
  session: Session,
  { scenario, extraSpecs, projectedTurns }: Comparing,
  context: CallContext,
): Promise<{ view: CompareView; comparison: Comparison }> {
  const real = session.recording;
  const lengthened = projectedTurns ? project(real, projectedTurns) : real;
  const recording = lengthened.recorded.length > (lengthened.projectedFrom ?? Infinity) ? lengthened : real;
  const policies = session.policies(...extraSpecs, scenario.spec);
  // Probes belong to requests that happened, and say nothing of projected ones.
  const options = {
    ...(await session.options(scenario, policies)),
    bench: recording === real ? await session.bench() : undefined,
  };
  const requests = recording.recorded.length;
  const stride = Math.ceil(requests / MOST_CHARTED_REQUESTS);
  const indexes = [...recording.recorded.keys()].filter((index) => index % stride === 0 || index === requests - 1);
  const baseline = finish(scoreBaseline(recording, options));
  const scored: { score: PolicyScore; series: Series }[] = [];
  for (const policy of policies) {
    await pause(context, scored.length / policies.length);
    const { score, replay } = scorePolicy(recording, policy, options, baseline.replay);
    scored.push({ score, series: sampled(replay, indexes) });
  }
  const fidelity = finish(fidelityOf(real));
  const { policy } = await session.subject(scenario);
  const view: CompareView = {
    requests,
    projectedFrom: recording.projectedFrom,
    baseline: brief(baseline.score),
    policies: scored.map(({ score, series }) => ({ score: brief(score), series })),
    indexes,
    contextWindowTokens: real.engine.catalogue.resolve(
      scenario.model ?? real.recorded[session.lastIndex]?.request.model ?? null,
    ).contextWindowTokens,
    ttls: finish(compareTtls(recording, policy, options)),
    fidelity: fidelity ? fidelityText(fidelity) : undefined,
    traffic: await trafficOf(session, scenario),
  };
  return {
    view,
    comparison: {
      requests,
      isProjection: recording !== real,
      baseline: baseline.score,
      policies: scored.map(({ score }) => score),
    },
  };
}

function sampled(run: Replay, indexes: readonly number[]): Series {
  const series = seriesOfReplay(run);
  const pick = (values: readonly number[]): number[] => indexes.map((index) => values[index] ?? 0);
  return {
    cumulativeCostUsd: series.cumulativeCostUsd && pick(series.cumulativeCostUsd),
    cumulativeTokens: pick(series.cumulativeTokens),
    historyTokens: pick(series.historyTokens),
    overheadTokens: pick(series.overheadTokens),
  };
}

async function trafficOf(session: Session, { model }: PreviewScenario): Promise<CompareView['traffic']> {
  const { layout } = await session.render({ scenario: { spec: 'unbounded', caching: 'as-written', model } });
  const turns = Math.max(1, createTurns().count(layout.request.history));
  const overheadTokens = layout.head.endTokens;
  return {
    overheadTokens,
    tokensPerTurn: Math.ceil((layout.totalTokens - overheadTokens) / turns),
    medianTurns: turns,
    p90Turns: turns,
  };
}

export async function recommendOf(
  session: Session,
  { scenario, ...requirements }: ParamsOf<Queries['recommend']>,
  context: CallContext,
): Promise<RecommendView> {
  const sample = { recording: session.recording, bench: await session.bench() };
  const found = finish(recommend([sample], requirements, await session.options(scenario, [])));
  await pause(context, 1);
  const candidates = [...new Set([...found.candidates, found.baseline])].map((candidate) => {
    const { score, caching, recallShare, qualifies } = candidate;
    const { spec, costUsd, peakTokens } = score;
    return {
      name: candidateName(candidate),
      spec,
      caching,
      costUsd,
      peakTokens,
      recallShare,
      qualifies,
      isBest: candidate === found.best,
    };
  });
  return { verdict: verdictText(found), candidates };
}

export async function recallOf(session: Session, scenario: PreviewScenario, context: CallContext): Promise<RecallView> {
  const [bench, subject, policies] = [
    await session.bench(),
    await session.subject(scenario),
    session.policies(scenario.spec),
  ];
  const options = { ...(await session.options(scenario, policies)), bench };
  const scores: PolicyScore[] = [];
  for (const policy of bench.probes.length > 0 ? policies : []) {
    await pause(context, scores.length / policies.length / 2);
    scores.push(scorePolicy(session.recording, policy, options).score);
  }
  await pause(context, 0.5);
  return {
    results: scores.find(({ spec }) => spec === scenario.spec)?.recall?.results ?? [],
    byPolicy: scores.map(brief),
    unplaced: bench.unplaced.map(({ evidence }) => evidence),
    curve: session.remember('curve', [scenario.model, scenario.caching, scenario.ttl], () =>
      finish(recallCurve(session.recording, bench, options)),
    ),
    answers: answersOf(subject, bench),
  };
}

import type { Comparison, PolicyScore } from '../../core/experiments/compare/compare';
import { changeText, costText, exportComparison, type ExportFormat } from '../../core/experiments/compare/export';
import { project } from '../../core/experiments/compare/projection';
import { compareTtls, fidelityOf, fidelityText, seriesOfReplay } from '../../core/experiments/compare/views';
import { clientOf } from '../../core/experiments/replay/sender';
import type { Replay } from '../../core/experiments/replay/replay';
import { policyName } from '../../core/policies/name';
import { parsePolicy } from '../../core/policies/spec';
import { compareSample } from '../compare';
import { drive } from '../drive';
import { messageOf } from '../errors';
import { partOf, type Watch } from '../watch';
import { baseNameOf, unpricedTextIn } from './costs';
import type { Comparing } from './questions';
import type { Session } from './session';
import { verdictOf } from './verdict';
import type { CompareView, FinishedRow, Score, Series } from './views';

const MOST_CHARTED_REQUESTS = 600;

export function briefScore({ recall, ...score }: PolicyScore): Score {
  return { ...score, recall: recall && { kept: recall.kept, summarised: recall.summarised, lost: recall.lost } };
}

/** The rows that the latest comparison with these settings has come to. `compareOf` fills the list as it runs. */
export function finishedRowsOf(session: Session, { scenario, extraSpecs, projectedTurns }: Comparing): FinishedRow[] {
  return session.remember('finished rows', [scenario, extraSpecs, projectedTurns], () => []);
}

export async function compareOf(
  session: Session,
  comparing: Comparing,
  watch: Watch,
): Promise<{ view: CompareView; comparison: Comparison }> {
  const { scenario, extraSpecs, projectedTurns } = comparing;
  const { host, recording: real } = session;
  const lengthened = projectedTurns ? project(real, projectedTurns) : real;
  const recording = lengthened.recorded.length > (lengthened.projectedFrom ?? Infinity) ? lengthened : real;
  const refusedSpecs = extraSpecs.flatMap((spec) => refusalOf(session, spec) ?? []);
  const pinnedSpecs = extraSpecs.filter((spec) => !refusedSpecs.some((refused) => refused.spec === spec));
  const policies = await session.policies(scenario, watch, pinnedSpecs);
  const options = await session.options(scenario, policies);
  // Probes belong to requests that happened, and say nothing of projected ones.
  const sample = { recording, bench: recording === real ? await session.bench(watch) : undefined };
  const requests = recording.recorded.length;
  const stride = Math.ceil(requests / MOST_CHARTED_REQUESTS);
  const indexes = [...recording.recorded.keys()].filter((index) => index % stride === 0 || index === requests - 1);
  const rows: CompareView['policies'][number][] = [];
  const finished = finishedRowsOf(session, comparing);
  finished.length = 0;
  const comparison = await compareSample(host, sample, policies, options, watch, ({ score, replay }, base) => {
    const name = policyName(score.spec, session.surroundings.config.policies);
    rows.push({ score: { ...briefScore(score), name }, series: sampled(replay, indexes) });
    finished.push({ name, cost: costText(score), change: changeText(score, base) });
  });
  const finishing = partOf(watch, 1, 1);
  const fidelity = await session.rememberWork('fidelity', null, () => fidelityOf(real), finishing);
  const { policy } = await session.subject(scenario);
  const baseline = briefScore(comparison.baseline);
  const verdict = verdictOf(
    rows.map(({ score }) => score),
    baseline,
    baseNameOf(session, scenario),
  );
  const unpricedText = unpricedTextIn(session, scenario);
  const costOf = (score: Score): number => score.costUsd ?? score.leastCostUsd ?? 0;
  const view: CompareView = {
    requests,
    projectedFrom: recording.projectedFrom,
    baseline,
    verdict: unpricedText && baseline.costUsd === null ? { ...verdict, detail: unpricedText } : verdict,
    policies: rows.toSorted((a, b) => costOf(a.score) - costOf(b.score)),
    refusedSpecs,
    indexes,
    contextWindowTokens: session.modelOf(scenario).contextWindowTokens,
    ttls: await drive(compareTtls(recording, policy, options), host, finishing),
    client: clientOf(real),
    fidelity: fidelity ? fidelityText(fidelity) : undefined,
  };
  return { view, comparison };
}

/** A pinned spec may name a policy that has since left the configuration. */
function refusalOf({ surroundings }: Session, spec: string): CompareView['refusedSpecs'][number] | undefined {
  try {
    parsePolicy(spec, surroundings.config.policies);
    return undefined;
  } catch (error) {
    return { spec, reason: messageOf(error) };
  }
}

/** The table as a file. */
export async function exportOf(
  session: Session,
  comparing: Comparing,
  format: ExportFormat,
  watch: Watch,
): Promise<string> {
  return exportComparison((await compareOf(session, comparing, watch)).comparison, format);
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

import type { Comparison, PolicyScore } from '../../core/replay/compare/compare';
import { changeText, costText, exportComparison, type ExportFormat } from '../../core/replay/compare/export';
import { project } from '../../core/replay/compare/projection';
import { compareTtls, fidelityOf, fidelityText, seriesOfReplay } from '../../core/replay/compare/views';
import { clientOf } from '../../core/replay/sender';
import type { Replay } from '../../core/replay/replay';
import { policyName } from '../../core/policies/name';
import { parsePolicy } from '../../core/policies/spec';
import { totalsOf } from '../../core/replay/recall/recall';
import { compareSample, recipeSpecOf } from '../compare';
import { isTrimmedByClient } from '../../core/recipes/repairs/window';
import { drive } from '../drive';
import { messageOf } from '../errors';
import { partOf, type Watch } from '../watch';
import { unpricedTextIn } from './costs';
import type { Comparing } from './questions';
import type { Preview } from './preview';
import { recipeOf } from './recommend';
import type { CompareView, FinishedRow, Score, Series } from './views';

const MOST_CHARTED_REQUESTS = 600;

export function briefScore({ recall, ...score }: PolicyScore): Score {
  return { ...score, recall: recall && totalsOf(recall) };
}

/** The rows that the latest comparison with these settings has come to. `compareOf` fills the list as it runs. */
export function finishedRowsOf(preview: Preview, { scenario, extraSpecs, projectedTurns }: Comparing): FinishedRow[] {
  return preview.remember('finished rows', [scenario, extraSpecs, projectedTurns], () => []);
}

export async function compareOf(
  preview: Preview,
  comparing: Comparing,
  watch: Watch,
): Promise<{ view: CompareView; comparison: Comparison }> {
  preview.demandReplayable();
  const { scenario, extraSpecs, projectedTurns } = comparing;
  const { host, traffic: real } = preview;
  const lengthened = projectedTurns ? project(real, projectedTurns) : real;
  const traffic = lengthened.recorded.length > (lengthened.projectedFrom ?? Infinity) ? lengthened : real;
  const refusedSpecs = extraSpecs.flatMap((spec) => refusalOf(preview, spec) ?? []);
  const pinnedSpecs = extraSpecs.filter((spec) => !refusedSpecs.some((refused) => refused.spec === spec));
  const recipe = await recipeOf(preview, { withTrims: false, model: scenario.model }, partOf(watch, 0, 2));
  const recipeSpec = recipeSpecOf(recipe);
  const policies = await preview.policies(scenario, watch, recipeSpec ? [...pinnedSpecs, recipeSpec] : pinnedSpecs);
  const options = await preview.options(scenario, policies);
  // Probes belong to requests that happened, and say nothing of projected ones.
  const sample = { traffic, bench: traffic === real ? await preview.bench(watch) : undefined };
  const requests = traffic.recorded.length;
  const stride = Math.ceil(requests / MOST_CHARTED_REQUESTS);
  const indexes = [...traffic.recorded.keys()].filter((index) => index % stride === 0 || index === requests - 1);
  const rows: CompareView['policies'][number][] = [];
  const finished = finishedRowsOf(preview, comparing);
  finished.length = 0;
  const comparison = await compareSample(
    host,
    sample,
    policies,
    { ...options, recipeSpec },
    partOf(watch, 1, 2),
    ({ score, replay }, base) => {
      const name =
        score.spec === recipeSpec ? 'The recipe' : policyName(score.spec, preview.surroundings.config.policies);
      rows.push({ score: { ...briefScore(score), name }, series: sampled(replay, indexes) });
      finished.push({ name, cost: costText(score), change: changeText(score, base) });
    },
  );
  const finishing = partOf(watch, 1, 1);
  const fidelity = await preview.rememberWork('fidelity', null, () => fidelityOf(real), finishing);
  const { policy } = await preview.subject(scenario);
  const baseline = briefScore(comparison.baseline);
  const costOf = (score: Score): number => score.costUsd ?? score.leastCostUsd ?? 0;
  const view: CompareView = {
    requests,
    projectedFrom: traffic.projectedFrom,
    baseline,
    recipe,
    unpricedText: baseline.costUsd === null ? unpricedTextIn(preview, scenario) : undefined,
    policies: rows.toSorted((a, b) => costOf(a.score) - costOf(b.score)),
    refusedSpecs,
    replacesTrimming: !clientOf(real) && isTrimmedByClient(real),
    indexes,
    contextWindowTokens: preview.modelOf(scenario).contextWindowTokens,
    ttls: await drive(compareTtls(traffic, policy, options), host, finishing),
    client: clientOf(real)?.name,
    fidelity: fidelity ? fidelityText(fidelity) : undefined,
  };
  return { view, comparison };
}

/** A pinned spec may name a policy that has since left the configuration. */
function refusalOf({ surroundings }: Preview, spec: string): CompareView['refusedSpecs'][number] | undefined {
  try {
    parsePolicy(spec, surroundings.config.policies);
    return undefined;
  } catch (error) {
    return { spec, reason: messageOf(error) };
  }
}

/** The table as a file. */
export async function exportOf(
  preview: Preview,
  comparing: Comparing,
  format: ExportFormat,
  watch: Watch,
): Promise<string> {
  return exportComparison((await compareOf(preview, comparing, watch)).comparison, format);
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

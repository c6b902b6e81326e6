import { specOfSteps } from '../../core/recipes/recipe-file';
import type { Scenario } from '../../core/stepper/scenario';
import { countOf, formatCount, formatUsd, listOf } from '../../core/wording';
import { loadRecipe } from '../files/replay-inputs';
import { loadPolicies } from '../samples';
import type { TrafficSource } from '../traffic/traffic-source';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { type Measure, measure, type MeasureOptions, openChecked } from './measure';
import { percentOf, type Reason, reasonsForRegression, reasonsForWaste } from './reasons';
import { type Repair, repairOf } from './repair';

export interface Limits {
  readonly minHitRate?: number;
  /** As a share of the cost. */
  readonly maxWaste?: number;
  readonly maxCost?: number;
  /** How much more than the baseline's a request may cost, as a share. */
  readonly tolerance: number;
}

export interface CheckQuestion extends Limits {
  readonly paths: readonly string[];
  readonly baseline?: string;
  readonly recipe?: string;
  readonly scenario: Scenario;
  readonly ignoresUsage?: boolean;
}

export interface Gate {
  readonly name: 'min-hit-rate' | 'max-waste' | 'max-cost' | 'baseline';
  readonly title: string;
  readonly passed: boolean;
  readonly actual: number;
  readonly limit: number;
  readonly actualText: string;
  readonly limitText: string;
}

export interface Checked extends Measure {
  readonly passed: boolean;
  readonly checks: readonly Gate[];
  readonly baseline?: Measure;
  /** Why a check failed, the weightiest first. */
  readonly reasons: readonly Reason[];
}

/** Keeps rounding from failing traffic that is exactly at a limit. */
const SLACK = 1e-9;

/** Is this traffic within its limits, and if not, why? Throws where a limit cannot be judged. */
export async function checkTraffic(workspace: Workspace, question: CheckQuestion, watch: Watch = {}): Promise<Checked> {
  const { paths, recipe, scenario, ignoresUsage } = question;
  let options: MeasureOptions = { ...scenario, ignoresUsage };
  if (recipe !== undefined) {
    const spec = specOfSteps((await loadRecipe(workspace.host.files, recipe)).steps);
    const shipped = await loadPolicies(workspace, [spec], recipe, scenario);
    options = { ...shipped.options, policy: shipped.policies[0], ignoresUsage };
  }
  const measureAll = async (source: TrafficSource, named: readonly string[]): Promise<Measure> => {
    const measured = await measure(source, options, watch);
    if (measured.requests > 0) return measured;
    throw new Error([`There is no request to check in ${named.join(', ')}.`, ...measured.notes].join(' '));
  };
  const loaded = await openChecked(workspace, paths, watch);
  const current = await measureAll(loaded, paths);
  const repair = question.maxWaste === undefined ? undefined : await repairOf(workspace.host, loaded, options, watch);
  const baseline =
    question.baseline === undefined
      ? undefined
      : await measureAll(await openChecked(workspace, [question.baseline], watch), [question.baseline]);
  const checks = [
    ...gatesOf(current, repair, question),
    ...(baseline ? [baselineGateOf(current, baseline, question)] : []),
  ];
  const failed = checks.filter(({ passed }) => !passed);
  return {
    ...current,
    notes: [...new Set([...current.notes, ...(baseline?.notes ?? [])])],
    passed: failed.length === 0,
    checks,
    baseline,
    reasons: reasonsFor(failed, current, baseline, repair),
  };
}

function reasonsFor(
  failed: readonly Gate[],
  current: Measure,
  baseline: Measure | undefined,
  repair: Repair | undefined,
): Reason[] {
  if (failed.length === 0) return [];
  const hasRegressed = baseline && failed.some(({ name }) => name === 'baseline');
  return hasRegressed ? reasonsForRegression(current, baseline) : reasonsForWaste(current, repair);
}

/**
 * Text that follows a clock could not have been read, so no miss shows it, but a repair does. A repair also ends
 * misses, so the larger of the two figures counts and not their sum.
 */
function wasteShareOf(measured: Measure, repair: Repair | undefined, limit: number): number {
  const { wasteUsd, inputCostUsd, unjudgedUsd, unjudgedRequests, requests } = measured;
  const costUsd = known(measured.costUsd, measured);
  const foundUsd = Math.max(known(wasteUsd, measured), (repair?.savingShare ?? 0) * known(inputCostUsd, measured));
  const [share = 0, worstShare = 0] = [foundUsd, foundUsd + unjudgedUsd].map((usd) => Math.min(1, usd / costUsd || 0));
  if (share > limit + SLACK || worstShare <= limit + SLACK) return share;
  throw new Error(
    `Waste cannot be judged in ${formatCount(unjudgedRequests)} of ${countOf(requests, 'request')}, so it may be as much as ${percentOf(worstShare)} of the cost. ` +
      'Record whole requests, or check --min-hit-rate.',
  );
}

function gatesOf(measured: Measure, repair: Repair | undefined, { minHitRate, maxWaste, maxCost }: Limits): Gate[] {
  const gates: Gate[] = [];
  const add = (name: Gate['name'], title: string, actual: number, limit: number, format = percentOf): void => {
    const isFloor = name === 'min-hit-rate';
    const passed = isFloor ? actual >= limit - SLACK : actual <= limit + SLACK;
    const limitText = `at ${isFloor ? 'least' : 'most'} ${format(limit)}`;
    gates.push({ name, title, passed, actual, limit, actualText: format(actual), limitText });
  };
  if (minHitRate !== undefined) add('min-hit-rate', 'Read from the cache', measured.hitRate ?? 0, minHitRate);
  if (maxWaste !== undefined)
    add('max-waste', 'Wasted share of the cost', wasteShareOf(measured, repair, maxWaste), maxWaste);
  if (maxCost !== undefined) add('max-cost', 'Cost', known(measured.costUsd, measured), maxCost, formatUsd);
  return gates;
}

function baselineGateOf(current: Measure, baseline: Measure, { tolerance }: Limits): Gate {
  // Simulated requests may have no output, so if there are any, only input can be compared.
  const hasOutput = current.simulatedRequests + baseline.simulatedRequests === 0;
  const [actual = 0, before = 0] = [current, baseline].map(
    (each) => known(hasOutput ? each.costUsd : each.inputCostUsd, each) / each.requests,
  );
  const [limit, change] = [before * (1 + tolerance), actual / before - 1];
  const changeText = Number.isFinite(change) ? ` (${change <= -0.0005 ? '-' : '+'}${percentOf(Math.abs(change))})` : '';
  return {
    name: 'baseline',
    title: hasOutput ? 'Cost per request' : 'Input cost per request',
    passed: actual <= limit + SLACK,
    actual,
    limit,
    actualText: formatUsd(actual) + changeText,
    limitText: `at most ${percentOf(tolerance)} over the baseline's ${formatUsd(before)}`,
  };
}

function known(usd: number | null, { files, models }: Measure): number {
  if (usd !== null) return usd;
  throw new Error(
    `The cost of ${listOf(files.slice(0, 3))} cannot be checked, as not every request has a known price (models: ${listOf(models)}). ` +
      'Give the price in the configuration, or check only --min-hit-rate.',
  );
}

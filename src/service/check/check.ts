import { specOfSteps } from '../../core/recipes/recipe-file';
import type { Scenario } from '../../core/stepper/scenario';
import { formatUsd, listOf } from '../../core/wording';
import { drive } from '../drive';
import { loadRecipe } from '../files/replay-inputs';
import { loadPolicies } from '../samples';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { loadCacheGroups } from './load-traffic';
import { type Measure, measure, type MeasureOptions } from './measure';
import { percentOf, type Reason, reasonsForRegression, reasonsForWaste } from './reasons';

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
    const loaded = await loadPolicies(workspace, [spec], recipe, scenario);
    options = { ...loaded.options, policy: loaded.policies[0], ignoresUsage };
  }
  const measureAll = async (named: readonly string[]): Promise<Measure> => {
    const measured = await drive(
      measure(await loadCacheGroups(workspace, named, watch), options),
      workspace.host,
      watch,
    );
    if (measured.requests > 0) return measured;
    throw new Error([`There is no request to check in ${named.join(', ')}.`, ...measured.notes].join(' '));
  };
  const current = await measureAll(paths);
  const baseline = question.baseline === undefined ? undefined : await measureAll([question.baseline]);
  const checks = [...gatesOf(current, question), ...(baseline ? [baselineGateOf(current, baseline, question)] : [])];
  const failed = checks.filter(({ passed }) => !passed);
  return {
    ...current,
    notes: [...new Set([...current.notes, ...(baseline?.notes ?? []), ...wasteCaveatOf(current, checks)])],
    passed: failed.length === 0,
    checks,
    baseline,
    reasons: reasonsFor(failed, current, baseline),
  };
}

function reasonsFor(failed: readonly Gate[], current: Measure, baseline: Measure | undefined): Reason[] {
  if (failed.length === 0) return [];
  const hasRegressed = baseline && failed.some(({ name }) => name === 'baseline');
  return hasRegressed ? reasonsForRegression(current, baseline) : reasonsForWaste(current);
}

/** Text that follows a change and has no breakpoint could not have been read, so it is not counted as waste. */
function wasteCaveatOf({ uncachedRequests, requests }: Measure, checks: readonly Gate[]): string[] {
  const unmarked = uncachedRequests['no-breakpoint'];
  return unmarked > requests / 2 && checks.some(({ name, passed }) => name === 'max-waste' && passed)
    ? [
        `${unmarked} of ${requests} requests have no breakpoint, so little waste does not show that the cache works. Check --min-hit-rate too.`,
      ]
    : [];
}

function gatesOf(measured: Measure, { minHitRate, maxWaste, maxCost }: Limits): Gate[] {
  const gates: Gate[] = [];
  const add = (name: Gate['name'], title: string, actual: number, limit: number, format = percentOf): void => {
    const isFloor = name === 'min-hit-rate';
    const passed = isFloor ? actual >= limit - SLACK : actual <= limit + SLACK;
    const limitText = `at ${isFloor ? 'least' : 'most'} ${format(limit)}`;
    gates.push({ name, title, passed, actual, limit, actualText: format(actual), limitText });
  };
  if (minHitRate !== undefined) add('min-hit-rate', 'Read from the cache', measured.hitRate ?? 0, minHitRate);
  if (maxWaste !== undefined) {
    const share = known(measured.wasteUsd, measured) / known(measured.costUsd, measured) || 0;
    add('max-waste', 'Wasted share of the cost', share, maxWaste);
  }
  if (maxCost !== undefined) add('max-cost', 'Cost', known(measured.costUsd, measured), maxCost, formatUsd);
  return gates;
}

function baselineGateOf(current: Measure, baseline: Measure, { tolerance }: Limits): Gate {
  // Simulated requests have no output, so if there are any, only input can be compared.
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

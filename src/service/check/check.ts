import { type ProfiledTemplate, Profiler } from '../../core/baseline/profiler';
import { librarySpecOf } from '../../core/recipes/recipe-file';
import type { Scenario } from '../../core/stepper/scenario';
import { countOf, formatCount, formatUsd, listOf } from '../../core/wording';
import { loadRecipe } from '../files/replay-inputs';
import { loadPolicies } from '../samples';
import type { TrafficSource } from '../traffic/traffic-source';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import {
  type Comparison,
  compareWithBaseline,
  loadBaseline,
  measureBaselineLog,
  mixedRunsText,
  saveBaseline,
} from './baseline';
import { type CauseTotal, type Measure, measure, type MeasureOptions, openChecked } from './measure';
import { percentOf, type Reason, reasonsForWaste, savesMoreThanWaste } from './reasons';
import { type Repair, repairOf } from './repair';

export interface Limits {
  readonly minHitRate?: number;
  /** As a share of the cost. */
  readonly maxWaste?: number;
  readonly maxCost?: number;
  /** How much a template's fixed text may grow, as a share. */
  readonly tolerance: number;
}

export interface CheckQuestion extends Limits {
  readonly paths: readonly string[];
  readonly baseline?: string;
  /** Written only if no check fails. */
  readonly saveBaseline?: string;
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
  /** False too if nothing was checked. */
  readonly passed: boolean;
  /** What may make the verdict wrong, to be read before it. */
  readonly warnings: readonly string[];
  readonly checks: readonly Gate[];
  /** Where the baseline is a log. */
  readonly baseline?: Measure;
  readonly savedBaseline?: string;
  /** Why a check failed, the weightiest first. */
  readonly reasons: readonly Reason[];
}

interface Run {
  readonly source: TrafficSource;
  readonly measured: Measure;
  readonly wastes: readonly CauseTotal[];
  readonly templates: readonly ProfiledTemplate[];
  readonly mixedFiles: readonly string[];
}

/** Keeps rounding from failing traffic that is exactly at a limit. */
const SLACK = 1e-9;

/** Is this traffic within its limits, and if not, why? Throws where a limit cannot be judged. */
export async function checkTraffic(workspace: Workspace, question: CheckQuestion, watch: Watch = {}): Promise<Checked> {
  const { paths, recipe, scenario, ignoresUsage } = question;
  let options: MeasureOptions = { ...scenario, ignoresUsage };
  const { steps = [] } = recipe === undefined ? {} : await loadRecipe(workspace.host.files, recipe);
  // A step that is left to the user shows in the log once it is done, and would hide that it is not.
  const byHand = steps.flatMap(({ title, appliedBy }) =>
    appliedBy === 'user' ? `This step of the recipe is yours to take, and is not applied here: ${title}.` : [],
  );
  if (recipe !== undefined) {
    const shipped = await loadPolicies(workspace, [librarySpecOf({ steps })], recipe, scenario);
    options = { ...shipped.options, policy: shipped.policies[0], ignoresUsage };
  }
  const { files } = workspace.host;
  const measureAll = async (named: readonly string[]): Promise<Run> => {
    const [source, profiler] = [await openChecked(workspace, named, watch), new Profiler()];
    const needsTemplates = (question.baseline ?? question.saveBaseline) !== undefined;
    const { measured, wastes } = await measure(source, options, watch, needsTemplates ? profiler : undefined);
    const run = { source, measured, wastes, templates: profiler.close(), mixedFiles: [...profiler.mixedFiles] };
    // A run that was rejected whole is a regression, and no fit baseline.
    const isComparable = named === paths && question.baseline !== undefined && measured.rejectedRequests > 0;
    if (measured.requests > 0 || isComparable) return run;
    throw new Error([`There is no request to check in ${named.join(', ')}.`, ...measured.notes].join(' '));
  };
  const { source, measured: current, wastes, templates, mixedFiles } = await measureAll(paths);
  if (question.saveBaseline !== undefined && mixedFiles[0] !== undefined)
    throw new Error(`${mixedRunsText(mixedFiles[0])} No baseline was saved.`);
  const repair = question.maxWaste === undefined ? undefined : await repairOf(workspace.host, source, options, watch);
  const saved = question.baseline === undefined ? undefined : await loadBaseline(files, question.baseline);
  const logged =
    question.baseline === undefined || saved ? undefined : await measureBaselineLog(question.baseline, measureAll);
  if (logged?.mixedFiles[0] !== undefined)
    throw new Error(`${mixedRunsText(logged.mixedFiles[0])} It cannot be a baseline.`);
  const profiles = saved ?? logged?.templates.map(({ profile }) => profile);
  const comparison = profiles && compareWithBaseline(templates, wastes, profiles, question.tolerance);
  const limits = gatesOf(current, repair, question);
  const checks = [...limits, ...(comparison ? [baselineGateOf(comparison)] : [])];
  const hasFailed = checks.some(({ passed }) => !passed);
  const savedBaseline = hasFailed ? undefined : question.saveBaseline;
  if (savedBaseline !== undefined) await saveBaseline(files, savedBaseline, templates);
  const unsaved = hasFailed && question.saveBaseline ? ['The baseline was not saved, since a check failed.'] : [];
  const ofBaseline = (logged?.measured.notes ?? []).flatMap((note) =>
    current.notes.includes(note) ? [] : `In the baseline: ${note}`,
  );
  const regressions = comparison?.reasons ?? [];
  const overLimit = limits.every(({ passed }) => passed) ? [] : reasonsForWaste(current, repair);
  return {
    ...current,
    notes: [...new Set([...unsaved, ...byHand, ...(comparison?.notes ?? []), ...current.notes, ...ofBaseline])],
    passed: checks.length > 0 && !hasFailed,
    warnings: mixedFiles.map(mixedRunsText),
    checks,
    baseline: logged?.measured,
    savedBaseline,
    reasons: [...regressions, ...overLimit.filter(({ cause }) => regressions.every((other) => other.cause !== cause))],
  };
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
  if (maxWaste !== undefined) {
    const title = savesMoreThanWaste(measured, repair)
      ? 'Share of the cost that repairs would save'
      : 'Wasted share of the cost';
    add('max-waste', title, wasteShareOf(measured, repair, maxWaste), maxWaste);
  }
  if (maxCost !== undefined) add('max-cost', 'Cost', known(measured.costUsd, measured), maxCost, formatUsd);
  return gates;
}

function baselineGateOf({ comparedTemplates, worseTemplates }: Comparison): Gate {
  return {
    name: 'baseline',
    title: 'Templates worse than in the baseline',
    passed: worseTemplates === 0,
    actual: worseTemplates,
    limit: 0,
    actualText: `${formatCount(worseTemplates)} of ${formatCount(comparedTemplates)}`,
    limitText: 'none',
  };
}

function known(usd: number | null, { files, models }: Measure): number {
  if (usd !== null) return usd;
  throw new Error(
    `The cost of ${listOf(files.slice(0, 3))} cannot be checked, as not every request has a known price (models: ${listOf(models)}). ` +
      'Give the price in the configuration, or check only --min-hit-rate.',
  );
}

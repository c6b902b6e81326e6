import { groupBy } from '../../core/group-by';
import { BEST_CASE_REPLAY_TEXT } from '../../core/providers/best-case';
import type { Advice } from '../../core/recipes/advice';
import { isBounded, type Period } from '../../core/report/period';
import { brokenLinesText, wasteVerdictText } from '../../core/report/sentences';
import { type FolderReport, type NamedSpend, NO_TEMPLATE, type TrafficReport } from '../../core/report/summary';
import { countOf } from '../../core/wording';
import { layersOf } from '../preview/layers/layers';
import type { LayersPicture, LayersView, Stack } from '../preview/layers/views';
import { Preview } from '../preview/preview';
import { recommendationOf } from '../preview/recommend';
import { recommendForPaths } from '../recommend';
import { reportOn } from '../report';
import { loadSamples, type Samples } from '../samples';
import { partOf, type Watch } from '../watch';
import type { Workspace } from '../workspace';
import { simulatedReportOf } from './simulated-report';
import type { PageRecipe, SharedPage } from './views';

export interface PageQuestion {
  readonly paths: readonly string[];
  readonly period: Period;
  /** Templates and sections go by their first words, and not by a number. */
  readonly showsNames?: boolean;
}

interface Replayed {
  readonly advice: Advice;
  readonly views: readonly LayersView[];
}

type Namer = (template: string) => string;

const MOST_PICTURES = 6;
const UNNAMED_TRIM = 'Send the model less text';
const ALL_REQUESTS = 'All requests';

/** What was spent and what can be saved, for someone who may not see the prompts. `report` is that of `reportOn`. */
export async function sharedPageOf(
  workspace: Workspace,
  { paths, period, showsNames = false }: PageQuestion,
  watch: Watch = {},
): Promise<{ page: SharedPage; report: FolderReport }> {
  const { files } = workspace.host;
  for (const path of paths)
    if (!files.isStored(path) && (path === '-' || !(await files.isFolder(path))))
      throw new Error(`${path}: A page reads its logs twice, so save this one as a file first.`);
  const report = await reportOn(workspace, paths, partOf(watch, 0, 3), period);
  const billedRequests = report.requests + report.outsideRequests + report.undatedRequests;
  const isSimulated = report.unbilledRequests > billedRequests;
  const loaded = await loadSamples(workspace, paths, { mayBePart: !isSimulated }, partOf(watch, 1, 3)).catch(
    (error: unknown) => {
      watch.signal?.throwIfAborted();
      // Logs that hold usage alone still have a spend to show.
      if (report.requests === 0) throw error;
      return undefined;
    },
  );
  const spend = isSimulated && loaded ? simulatedReportOf(loaded.samples, period) : report;
  if (spend.requests === 0) throw new Error('No request with a cost falls in this period, so no page was written.');
  const replayed = loaded && (await replay(workspace, paths, loaded, partOf(watch, 2, 3)));
  const nameOf = showsNames ? (name: string): string => name : numberer();
  const page: SharedPage = {
    total: figuresOf({ ...spend, name: ALL_REQUESTS }),
    wasteVerdict: wasteVerdictText(spend),
    wasteUsd: spend.wasteUsd,
    unjudgedRequests: spend.unjudgedRequests,
    // Without the remedies, which may name what they saw. The recipe says what to do.
    waste: spend.waste.map(({ cause, misses, costUsd }) => ({ cause, misses, costUsd })),
    isSimulated: spend !== report,
    showsNames,
    byDay: spend.byDay.map(figuresOf),
    byTemplate: spend.byTemplate.map((row) => figuresOf({ ...row, name: nameOf(row.name) })),
    recipe: replayed && recipeOf(replayed.advice, nameOf, showsNames),
    layers: (replayed?.views ?? []).map(({ name, picture }) => ({
      prompt: nameOf(name),
      picture: showsNames ? picture : withoutNames(picture),
    })),
    notes: notesOf(report, spend, loaded, replayed?.advice, period),
  };
  return { page, report };
}

async function replay(
  workspace: Workspace,
  paths: readonly string[],
  { samples, whole }: Samples,
  watch: Watch,
): Promise<Replayed> {
  const { file, traffic, ownProbes } = samples.reduce((a, b) =>
    b.traffic.order.length > a.traffic.order.length ? b : a,
  );
  const { config } = await workspace.projects.of(file);
  const preview = new Preview(traffic, { host: workspace.host, config, file: undefined, folder: '.' });
  const own = await recommendationOf(preview, { withTrims: false }, partOf(watch, 0, 2));
  const [views, rest] = [[] as LayersView[], { signal: watch.signal }];
  const names = own.templates.slice(0, MOST_PICTURES).map(({ name }) => name);
  for (const template of names) views.push(await layersOf(preview, { template }, rest));
  if (names.length === 0) views.push({ ...(await layersOf(preview, {}, rest)), name: ALL_REQUESTS });
  // Where the pictures' search saw all that `recommend` would, a second one adds only trims.
  const isWhole = samples.length === 1 && !whole && ownProbes.size === 0;
  if (isWhole && own.recipe.steps.length > 0) return { advice: own.recipe, views };
  const question = { paths, scenario: {}, requirements: {} };
  const { recommendation } = await recommendForPaths(workspace, question, partOf(watch, 1, 2));
  return { advice: recommendation.recipe, views };
}

/** Numbers templates in the order in which they are first asked for, which is the dearest first. */
function numberer(): Namer {
  const names: string[] = [];
  return (name) => {
    if (name === NO_TEMPLATE || name === ALL_REQUESTS) return name;
    if (!names.includes(name)) names.push(name);
    return `Prompt ${names.indexOf(name) + 1}`;
  };
}

function figuresOf({
  name,
  requests,
  usage,
  costUsd,
  knownCostUsd,
  wasteUsd,
  unjudgedRequests,
}: NamedSpend): NamedSpend {
  return { name, requests, usage, costUsd, knownCostUsd, wasteUsd, unjudgedRequests };
}

function recipeOf(advice: Advice, nameOf: Namer, showsNames: boolean): PageRecipe {
  const { headline, costBeforeUsd, costAfterUsd, thirtyDays } = advice;
  // Any other trim's title may name a tool, or a policy of the user's.
  const titleOfTrim = (title: string, isHabit = false): string => (isHabit || showsNames ? title : UNNAMED_TRIM);
  const steps = advice.steps.map(({ title, template, savingUsd, dropsContent, isHabit, cautions = [] }) => ({
    title: dropsContent ? titleOfTrim(title, isHabit) : title,
    prompt: template === undefined ? undefined : nameOf(template),
    savingUsd,
    dropsContent,
    needsReview: cautions.length > 0,
  }));
  const further = (steps.length > 0 ? [] : advice.further).map(({ title, isHabit, savingUsd, lostFacts, facts }) => ({
    title: titleOfTrim(title, isHabit),
    savingUsd,
    lostFacts,
    facts,
  }));
  const trims = [...groupBy(further, ({ title }) => title).values()].map(([first]) => first);
  return { headline, costBeforeUsd, costAfterUsd, thirtyDays, steps, trims };
}

function withoutNames({ sent, advised, requests, prices }: LayersPicture): LayersPicture {
  const numbered = ({ bands, costUsd }: Stack): Stack => ({
    costUsd,
    bands: bands.map((band) => (band.number === undefined ? band : { ...band, name: `Section ${band.number}` })),
  });
  return { requests, prices, sent: numbered(sent), advised: advised && numbered(advised) };
}

/** Counts stand in for the report's own sentences, which name files and prompts. */
function notesOf(
  report: FolderReport,
  spend: TrafficReport,
  loaded: Samples | undefined,
  advice: Advice | undefined,
  period: Period,
): string[] {
  const isUncertain = spend.outputIsLowerBound || spend.unbilledCompactions > 0;
  const unreplayed = loaded?.skipped.length ?? 0;
  return [
    spend.unjudgedText,
    spend.unbilledRequests > 0 && `The spend leaves out ${countOf(spend.unbilledRequests, 'request')} without usage.`,
    spend.costUsd === null && 'The price of some requests is not known, so the spend leaves them out.',
    isUncertain && 'The logs lack some of what was billed, so the real spend is higher.',
    report.filesLackingCacheUse.length > 0 &&
      'Some logs do not record their use of the cache, so their cost is uncertain.',
    report.unreadable.length > 0 && `${countOf(report.unreadable.length, 'file')} could not be read.`,
    report.brokenLines > 0 && brokenLinesText(report.brokenLines),
    !loaded && 'These logs cannot be replayed, so no saving was worked out.',
    unreplayed > 0 &&
      `The ${spend === report ? 'saving leaves' : 'figures leave'} out ${countOf(unreplayed, 'file')} that could not be replayed.`,
    loaded &&
      (loaded.whole !== undefined || loaded.samples.length > 1) &&
      'The pictures are drawn from a part of the requests.',
    spend !== report && spend.usage.output === 0 && "The spend leaves out the model's replies, which the logs lack.",
    loaded &&
      isBounded(period) &&
      'The spend is that of the chosen days. The saving and the pictures are of the whole logs.',
    advice?.steps.some(({ dropsContent }) => dropsContent) && 'The pictures show what can be saved without any trim.',
    advice?.billGapText,
    advice?.reasons.includes(BEST_CASE_REPLAY_TEXT) && BEST_CASE_REPLAY_TEXT,
  ].filter((sentence) => typeof sentence === 'string');
}

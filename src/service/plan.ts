import type { Config } from '../core/config/config';
import { planWindow, type ConversationSizes, type WindowPlan } from '../core/recipes/planner/plan';
import { planByReplay } from '../core/recipes/planner/replay-plan';
import type { Traffic } from '../core/traffic/traffic';
import { Catalogue } from '../core/providers/catalogue';
import type { Model } from '../core/providers/model';
import { drive } from './drive';
import { FileError } from './files/file-error';
import { findFiles } from './files/find-files';
import { reportOn } from './report';
import { loadSamples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

const MOST_REPLAYED_FILES = 50;

export interface PlanQuestion {
  /** Logs to replay the plan on; failing that, to take the figures from that are not given. */
  readonly paths: readonly string[];
  readonly model?: string;
  readonly budgetUsd: number;
  readonly given: Partial<Omit<ConversationSizes, 'budgetUsd'>>;
}

export type Planned =
  | { readonly traffic: ConversationSizes; readonly plan: WindowPlan }
  | { readonly missing: keyof PlanQuestion['given'] };

/** Which token window keeps a conversation within a budget? */
export async function planFromPaths(
  workspace: Workspace,
  { paths, model, budgetUsd, given }: PlanQuestion,
  watch: Watch = {},
): Promise<Planned> {
  const { config } = await workspace.projects.of(paths[0] ?? '.');
  // Sizes that are given describe other traffic than that of the logs.
  const canReplay = paths.length > 0 && given.overheadTokens === undefined && given.tokensPerTurn === undefined;
  const traffics = canReplay ? await trafficsIn(workspace, paths, model, partOf(watch, 0, 2)) : undefined;
  if (traffics) {
    const [{ engine, analysis, main }] = traffics;
    const sent = analysis.steps[main.findLast((index) => analysis.steps[index]?.predicted) ?? -1]?.model;
    const planned = model === undefined && sent ? sent : engine.catalogue.resolve(model ?? null);
    const planning = planByReplay(traffics, { ...given, budgetUsd }, withFallbacks(planned, config), { model });
    return drive(planning, workspace.host, partOf(watch, 1, 2));
  }
  const report = paths.length > 0 ? await reportOn(workspace, paths, watch) : undefined;
  const p90Turns = given.p90Turns ?? report?.turns?.p90;
  const overheadTokens = given.overheadTokens ?? report?.overheadTokens;
  const tokensPerTurn = given.tokensPerTurn ?? report?.tokensPerExchange?.mean;
  if (typeof p90Turns !== 'number') return { missing: 'p90Turns' };
  if (typeof overheadTokens !== 'number') return { missing: 'overheadTokens' };
  if (typeof tokensPerTurn !== 'number') return { missing: 'tokensPerTurn' };
  const medianTurns = given.medianTurns ?? report?.turns?.median ?? p90Turns;
  const traffic = { budgetUsd, overheadTokens, tokensPerTurn, medianTurns, p90Turns };
  return planFromTraffic(config, model ?? report?.byModel[0]?.name, traffic);
}

/** Undefined if the logs are too many or too large to hold in memory, or cannot be replayed. */
async function trafficsIn(
  workspace: Workspace,
  paths: readonly string[],
  model: string | undefined,
  watch: Watch,
): Promise<[Traffic, ...Traffic[]] | undefined> {
  if ((await findFiles(workspace, paths, watch)).found.length > MOST_REPLAYED_FILES) return undefined;
  try {
    const [first, ...others] = (await loadSamples(workspace, paths, { model }, watch)).samples;
    return [first.traffic, ...others.map(({ traffic }) => traffic)];
  } catch (error) {
    if (error instanceof FileError) return undefined;
    throw error;
  }
}

/** The model, and those that requests may be routed to instead. */
export function withFallbacks(model: Model, config: Config): [Model, ...Model[]] {
  const catalogue = new Catalogue(config);
  return [model, ...(config.fallbackModels ?? []).map((id) => catalogue.resolve(id))];
}

export function planFromTraffic(
  config: Config,
  model: string | undefined,
  given: ConversationSizes,
): { traffic: ConversationSizes; plan: WindowPlan } {
  const traffic = { ...given, tokensPerTurn: Math.max(1, given.tokensPerTurn) };
  return { traffic, plan: planWindow(traffic, withFallbacks(new Catalogue(config).resolve(model ?? null), config)) };
}

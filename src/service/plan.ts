import type { Config } from '../core/config/config';
import { planWindow, type Traffic } from '../core/experiments/compare/plan';
import { Catalogue } from '../core/providers/catalogue';
import { reportOn } from './report';
import type { Watch } from './watch';
import { Workspace } from './workspace';

type WindowPlan = ReturnType<typeof planWindow>;

export interface PlanQuestion {
  /** Logs, for the figures that are not given. */
  readonly paths: readonly string[];
  readonly model?: string;
  readonly budgetUsd: number;
  readonly given: Partial<Omit<Traffic, 'budgetUsd'>>;
}

export type Planned =
  { readonly traffic: Traffic; readonly plan: WindowPlan } | { readonly missing: keyof PlanQuestion['given'] };

/** Which token window keeps a conversation within a budget? */
export async function planFromPaths(
  workspace: Workspace,
  { paths, model, budgetUsd, given }: PlanQuestion,
  watch: Watch = {},
): Promise<Planned> {
  const { config } = await workspace.projects.of(paths[0] ?? '.');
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

export function planFromTraffic(
  config: Config,
  model: string | undefined,
  given: Traffic,
): { traffic: Traffic; plan: WindowPlan } {
  const catalogue = new Catalogue(config);
  const traffic = { ...given, tokensPerTurn: Math.max(1, given.tokensPerTurn) };
  const fallbacks = (config.fallbackModels ?? []).map((id) => catalogue.resolve(id));
  return { traffic, plan: planWindow(traffic, [catalogue.resolve(model ?? null), ...fallbacks]) };
}

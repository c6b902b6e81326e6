import type { Config } from '../core/config/config';
import { createEngine } from '../core/engine';
import { spreadSample } from '../core/recipes/planner/conversations';
import type { ConversationSizes, WindowPlan } from '../core/recipes/planner/plan';
import { planByReplay } from '../core/recipes/planner/replay-plan';
import { planBySizes } from '../core/recipes/planner/sized-plan';
import type { Sample } from '../core/recipes/trials';
import { Catalogue } from '../core/providers/catalogue';
import type { Model } from '../core/providers/model';
import { stepsByTemplate } from '../core/report/template-sorter';
import { conversationsIn } from '../core/stepper/step';
import { countOf, formatCount } from '../core/wording';
import { drive } from './drive';
import { FileError } from './files/file-error';
import { findFiles, readEach } from './files/find-files';
import { readNamedFile } from './files/read-file';
import type { Host } from './host';
import { reportOn } from './report';
import { loadSamples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

const MOST_REPLAYED_FILES = 50;
/** Files are sampled in runs of neighbours, since a rotated log carries its conversations over to the next file. */
const FILES_IN_A_RUN = 5;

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
  const logs = canReplay ? await logsToReplay(workspace, paths, model, partOf(watch, 0, 2)) : undefined;
  if (logs) {
    const { sample, notes } = ofMainTemplate(logs.samples[0]);
    const { engine, analysis, main } = sample.traffic;
    const sent = analysis.steps[main.findLast((index) => analysis.steps[index]?.predicted) ?? -1]?.model;
    const planned = model === undefined && sent ? sent : engine.catalogue.resolve(model ?? null);
    const planning = planByReplay(
      [sample, ...logs.samples.slice(1)],
      { ...given, budgetUsd },
      withFallbacks(planned, config),
      { model },
    );
    const { traffic, plan } = await drive(planning, workspace.host, partOf(watch, 1, 2));
    return { traffic, plan: { ...plan, notes: [...plan.notes, ...notes, ...logs.notes] } };
  }
  const report = paths.length > 0 ? await reportOn(workspace, paths, partOf(watch, 0, 2)) : undefined;
  const p90Turns = given.p90Turns ?? (Math.max(report?.turns?.p90 ?? 0, given.medianTurns ?? 0) || undefined);
  const overheadTokens = given.overheadTokens ?? report?.overheadTokens;
  const tokensPerTurn = given.tokensPerTurn ?? report?.tokensPerExchange?.mean;
  if (typeof p90Turns !== 'number') return { missing: 'p90Turns' };
  if (typeof overheadTokens !== 'number') return { missing: 'overheadTokens' };
  if (typeof tokensPerTurn !== 'number') return { missing: 'tokensPerTurn' };
  const medianTurns = given.medianTurns ?? Math.min(report?.turns?.median ?? p90Turns, p90Turns);
  const traffic = { budgetUsd, overheadTokens, tokensPerTurn, medianTurns, p90Turns };
  const typical = report?.byTemplate.find(({ name }) => name === report.typicalTemplate);
  return planFromSizes(
    workspace.host,
    config,
    model ?? typical?.model ?? report?.byModel[0]?.name,
    traffic,
    partOf(watch, 1, 2),
  );
}

/** One window cannot suit a support bot and its classifier, so only the conversations that send most are planned for. */
function ofMainTemplate(sample: Sample): { sample: Sample; notes: string[] } {
  const { traffic } = sample;
  const { steps } = traffic.analysis;
  // A session's budget covers its subagents, whatever their prompts.
  const byTemplate = steps.some(({ call }) => call.thread !== undefined)
    ? []
    : [...stepsByTemplate(steps, traffic.engine)];
  const sizes = byTemplate.map(([, own]) =>
    own.reduce((sum, { link, layout }) => sum + (link ? layout.totalTokens : 0), 0),
  );
  const [name, own] = byTemplate[sizes.indexOf(Math.max(1, ...sizes))] ?? [];
  if (name === undefined || !own) return { sample, notes: [] };
  const [indexes, replayed] = [new Set(own.map(({ index }) => index)), new Set(traffic.order)];
  const conversations = conversationsIn(steps)
    .map((conversation) => conversation.filter((index) => replayed.has(index)))
    .filter((conversation) => conversation.some((index) => indexes.has(index)));
  const kept = new Set(conversations.flat());
  const [main] = conversations;
  if (!main || kept.size === replayed.size) return { sample, notes: [] };
  return {
    sample: { ...sample, traffic: { ...traffic, main, order: traffic.order.filter((index) => kept.has(index)) } },
    notes: [
      `The plan is for the template “${name}”, and leaves out ${countOf(replayed.size - kept.size, 'request')} of other prompts.`,
    ],
  };
}

/** All the logs, or a sample of many. Undefined if they are too large to hold in memory, or cannot be replayed. */
async function logsToReplay(
  workspace: Workspace,
  paths: readonly string[],
  model: string | undefined,
  watch: Watch,
): Promise<{ samples: readonly [Sample, ...Sample[]]; notes: string[] } | undefined> {
  const { found } = await findFiles(workspace, paths, watch);
  try {
    if (found.length <= MOST_REPLAYED_FILES)
      return { samples: (await loadSamples(workspace, paths, { model }, watch)).samples, notes: [] };
    // The loader stops at a named file that is no log, so those are passed over first.
    const { results } = await readEach(
      spreadSample(found, MOST_REPLAYED_FILES, FILES_IN_A_RUN),
      async ({ file }) => ((await readNamedFile(workspace, file)).kind === 'prompt' ? [] : [file]),
      partOf(watch, 0, 2),
    );
    const files = results.flat();
    if (files.length === 0) return undefined;
    const { samples } = await loadSamples(workspace, files, { model }, partOf(watch, 1, 2));
    return { samples, notes: [`A sample of ${files.length} of the ${formatCount(found.length)} files was replayed.`] };
  } catch (error) {
    if (error instanceof FileError) return undefined;
    throw error;
  }
}

/** The model, and those that requests may be routed to instead. */
export function withFallbacks(model: Model, config: Config): [Model, ...Model[]] {
  const catalogue = new Catalogue(config, model.todayMs);
  return [model, ...(config.fallbackModels ?? []).map((id) => catalogue.resolve(id))];
}

/** Which window would keep conversations of these sizes within their budget? */
export async function planFromSizes(
  host: Host,
  config: Config,
  model: string | undefined,
  sizes: ConversationSizes,
  watch: Watch,
): Promise<{ traffic: ConversationSizes; plan: WindowPlan }> {
  const traffic = { ...sizes, tokensPerTurn: Math.max(1, sizes.tokensPerTurn) };
  const engine = createEngine(host.counter, config, host.nowMs());
  const models = withFallbacks(engine.catalogue.resolve(model ?? null), config);
  return { traffic, plan: await drive(planBySizes(traffic, models, engine), host, watch) };
}

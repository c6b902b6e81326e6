import { Command } from 'commander';
import { type Model, planText, planWindow, type Traffic } from '../../core';
import { reportOn } from '../../service/report';
import { amount, type CommonOptions, tokenCount, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printJson } from '../output';

interface PlanOptions extends CommonOptions {
  readonly budget: number;
  readonly overhead?: number;
  readonly perTurn?: number;
  readonly medianTurns?: number;
  readonly p90Turns?: number;
}

export const planCommand = withCommonOptions(new Command('plan'))
  .description('derive a token window from a budget per conversation')
  .argument('[paths...]', 'logs to take the figures from')
  .requiredOption('--budget <usd>', "what one conversation's input may cost", amount)
  .option('--overhead <tokens>', 'tools and system', tokenCount)
  .option('--per-turn <tokens>', 'what a turn adds', tokenCount)
  .option('--median-turns <turns>', '', wholeNumber)
  .option('--p90-turns <turns>', '', wholeNumber)
  .action(async (paths: string[], options: PlanOptions) => {
    const workspace = workspaceOf(options);
    const [project, engine] = [
      await workspace.projects.of(paths[0] ?? '.'),
      await workspace.engineFor(paths[0] ?? '.'),
    ];
    const report = paths.length > 0 ? await reportOn(workspace, paths) : undefined;
    const figure = (flag: string, ...values: (number | null | undefined)[]): number => {
      const value = values.find((candidate) => typeof candidate === 'number');
      if (value === undefined) throw new Error(`Give ${flag}, or logs that show it.`);
      return value;
    };
    const p90Turns = figure('--p90-turns', options.p90Turns, report?.turns?.p90);
    const traffic: Traffic = {
      budgetUsd: options.budget,
      overheadTokens: figure('--overhead', options.overhead, report?.overheadTokens),
      tokensPerTurn: Math.max(1, figure('--per-turn', options.perTurn, report?.tokensPerExchange?.mean)),
      medianTurns: figure('--median-turns', options.medianTurns, report?.turns?.median, p90Turns),
      p90Turns,
    };
    const resolve = (id: string | null): Model => engine.catalogue.resolve(id);
    const fallbacks = project.config.fallbackModels?.map(resolve) ?? [];
    const plan = planWindow(traffic, [resolve(options.model ?? report?.byModel[0]?.name ?? null), ...fallbacks]);
    if (options.json) printJson({ traffic, ...plan });
    else print(...planText(plan).map(plain), ...(plan.spec ? [`Policy: ${plan.spec}`] : []));
  });

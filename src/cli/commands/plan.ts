import { Command } from 'commander';
import { planText } from '../../core';
import { planFromPaths } from '../../service/plan';
import {
  amount,
  CHOOSES_BREAKPOINTS,
  type CommonOptions,
  tokenCount,
  wholeNumber,
  withCommonOptions,
  workspaceOf,
} from '../options';
import { plain, print, printJson, withProgress } from '../output';

interface PlanOptions extends CommonOptions {
  readonly budget: number;
  readonly overhead?: number;
  readonly perTurn?: number;
  readonly medianTurns?: number;
  readonly p90Turns?: number;
}

const FLAGS = {
  overheadTokens: '--overhead',
  tokensPerTurn: '--per-turn',
  medianTurns: '--median-turns',
  p90Turns: '--p90-turns',
};

export const planCommand = withCommonOptions(new Command('plan'), CHOOSES_BREAKPOINTS)
  .description('find how much history fits a budget per conversation')
  .argument('[paths...]', 'logs to replay the plan on; without any, the plan is an estimate')
  .requiredOption('--budget <usd>', "what one conversation's input may cost", amount)
  .option('--overhead <tokens>', 'the size of the tools and the system prompt', tokenCount)
  .option('--per-turn <tokens>', 'how much each turn adds to the history', tokenCount)
  .option(
    '--median-turns <turns>',
    'the length of a typical conversation; a round of tool calls is a turn',
    wholeNumber,
  )
  .option('--p90-turns <turns>', 'the length that nine conversations in ten stay within', wholeNumber)
  .action(async (paths: string[], options: PlanOptions) => {
    const {
      budget: budgetUsd,
      model,
      overhead: overheadTokens,
      perTurn: tokensPerTurn,
      medianTurns,
      p90Turns,
    } = options;
    const question = { paths, model, budgetUsd, given: { overheadTokens, tokensPerTurn, medianTurns, p90Turns } };
    const planned = await withProgress((watch) => planFromPaths(workspaceOf(options), question, watch));
    if ('missing' in planned) throw new Error(`Give ${FLAGS[planned.missing]}, or logs that show it.`);
    const { traffic, plan } = planned;
    if (options.json) printJson({ traffic, ...plan });
    else print(...planText(plan).map(plain), ...(plan.spec ? [`Policy: ${plan.spec}`] : []));
  });

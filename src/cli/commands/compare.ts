import { Command, Option } from 'commander';
import {
  boundedCostText,
  changeText,
  countOf,
  describeScore,
  EXPORT_FORMATS,
  exportComparison,
  type ExportFormat,
  fidelityText,
  formatUsd,
  policyName,
  REPLAY_CAVEAT,
} from '../../core';
import { comparePaths } from '../../service/compare';
import { expectLargeCounts, limitHeapGrowth } from '../heap';
import { collect, type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printJson, printSkipped, showInterim, styled, withProgress } from '../output';
import { scoreTable } from '../score-table';

interface CompareOptions extends CommonOptions {
  readonly policy?: string[];
  readonly recipe?: string;
  readonly project?: number;
  readonly export?: ExportFormat;
}

export const compareCommand = withCommonOptions(new Command('compare'))
  .description('show what your conversations would cost, and forget, under each policy')
  .argument('<paths...>', 'files or folders')
  .option('--policy <spec>', 'a policy to try; may be repeated (default: the recipe, and one of each kind)', collect)
  .option('--recipe <file>', 'add a row for a recipe that recommend saved')
  .option(
    '--project <turns>',
    'first lengthen each conversation to this many turns, by repeating its own; a round of tool calls is a turn',
    wholeNumber,
  )
  .addOption(new Option('--export <format>', 'print the table in this format').choices(EXPORT_FORMATS))
  .action(async (paths: string[], flags: CompareOptions) => {
    limitHeapGrowth(150);
    expectLargeCounts();
    const { policy: specs, recipe: recipeFile, project: projectedTurns } = flags;
    const question = { paths, scenario: scenarioOf(flags), specs, recipeFile, projectedTurns };
    const { comparison, advice, ttls, fidelity, billGapText, skipped } = await withProgress((watch) =>
      comparePaths(workspaceOf(flags), question, watch, (score, baseline) =>
        showInterim(`${policyName(score.spec)}  ${boundedCostText(score)}  ${changeText(score, baseline)}`),
      ),
    );
    printSkipped(skipped);
    if (flags.export) return void process.stdout.write(exportComparison(comparison, flags.export));

    const { baseline, requests, isProjection, recipeSpec } = comparison;
    // A recipe's spec holds its patterns, and would push the figures off the screen.
    const nameOf = (spec: string): string =>
      spec === recipeSpec ? 'the recipe' : recipeFile === undefined ? spec : policyName(spec);
    const { costUsd: ttlCostUsd, hasTimestamps } = ttls;
    if (flags.json) {
      const described = comparison.policies.map((score) => describeScore(score, baseline));
      return printJson({
        headline: advice?.headline,
        recipeSpec,
        policies: described,
        requests,
        isProjection,
        baselineCostUsd: baseline.costUsd,
        ttlCostUsd,
        fidelity,
      });
    }
    if (advice)
      print(
        styled('bold', advice.headline),
        ...(isProjection ? ['That is for the log as it was. The table is for the longer conversations.'] : []),
        ...(recipeSpec ? ['Run recommend for the steps of this recipe.'] : []),
        '',
      );
    print(
      styled(
        'bold',
        `${countOf(requests, 'request')}${isProjection ? ', PROJECTED from shorter conversations' : ''} (replayed, ${baseline.provenance})`,
      ),
      scoreTable(
        comparison.policies.map((score) => ({ name: nameOf(score.spec), score })),
        baseline,
      ),
      '',
    );
    if (baseline.costUsd !== null)
      print(
        plain(
          `Each change is measured against ${formatUsd(baseline.costUsd)}, the cost ${billGapText ? 'in a replay' : 'as recorded'}${flags.model ? ` on ${flags.model}` : ''}.`,
        ),
      );
    else if (baseline.leastCostUsd !== undefined)
      print(`No price is known for ${countOf(baseline.unpricedCalls, 'request')}, so each cost is a lower bound.`);
    if (fidelity) print(fidelityText(fidelity));
    else if (billGapText) print(billGapText);
    if (hasTimestamps && ttlCostUsd['5m'] !== null && ttlCostUsd['5m'] !== ttlCostUsd['1h']) {
      print(
        `The ${isProjection ? 'projected' : 'recorded'} requests cost ${formatUsd(ttlCostUsd['5m'])} with the shorter cache lifetime, and ${formatUsd(ttlCostUsd['1h'])} with the longer.`,
      );
      if (advice?.spec.includes('calls='))
        print('Those give every request one lifetime. The recipe sets the main conversation and its subagents apart.');
    }
    for (const note of new Set(comparison.policies.flatMap(({ notes }) => notes))) print(plain(note));
    print(styled('dim', REPLAY_CAVEAT));
  });

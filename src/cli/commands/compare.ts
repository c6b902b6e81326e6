import { Command, Option } from 'commander';
import {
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
import { collect, type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printJson, printSkipped, styled, withProgress } from '../output';
import { scoreTable } from '../score-table';

interface CompareOptions extends CommonOptions {
  readonly policy?: string[];
  readonly recipe?: string;
  readonly project?: number;
  readonly export?: ExportFormat;
}

export const compareCommand = withCommonOptions(new Command('compare'))
  .description('replay conversations under each policy, priced after caching')
  .argument('<paths...>', 'files or folders')
  .option('--policy <spec>', 'may be repeated (default: one of each kind, sized to the transcript)', collect)
  .option('--recipe <file>', 'add a row for a recipe that recommend saved')
  .option('--project <turns>', 'lengthen the conversation to this many turns at its own rate', wholeNumber)
  .addOption(new Option('--export <format>', 'print the table in this format').choices(EXPORT_FORMATS))
  .action(async (paths: string[], flags: CompareOptions) => {
    const { policy: specs, recipe: recipeFile, project: projectedTurns } = flags;
    const question = { paths, scenario: scenarioOf(flags), specs, recipeFile, projectedTurns };
    const { comparison, ttls, fidelity, skipped } = await withProgress((watch) =>
      comparePaths(workspaceOf(flags), question, watch),
    );
    printSkipped(skipped);
    if (flags.export) return void process.stdout.write(exportComparison(comparison, flags.export));

    const { baseline, requests, isProjection } = comparison;
    // A recipe's spec holds its patterns, and would push the figures off the screen.
    const nameOf = (spec: string): string => (recipeFile === undefined ? spec : policyName(spec));
    const { costUsd: ttlCostUsd, hasTimestamps } = ttls;
    if (flags.json) {
      const described = comparison.policies.map((score) => describeScore(score, baseline));
      return printJson({
        policies: described,
        requests,
        isProjection,
        baselineCostUsd: baseline.costUsd,
        ttlCostUsd,
        fidelity,
      });
    }
    print(
      styled(
        'bold',
        `${countOf(requests, 'request')}${isProjection ? ', PROJECTED from a shorter conversation' : ''} (${baseline.provenance})`,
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
          `Changes are against ${formatUsd(baseline.costUsd)}, as recorded${flags.model ? ` on ${flags.model}` : ''}.`,
        ),
      );
    else if (baseline.leastCostUsd !== undefined)
      print(`No price is known for ${countOf(baseline.unpricedCalls, 'request')}, so each cost is a lower bound.`);
    if (hasTimestamps && ttlCostUsd['5m'] !== null && ttlCostUsd['5m'] !== ttlCostUsd['1h']) {
      print(
        `As recorded, with every breakpoint at the shorter lifetime: ${formatUsd(ttlCostUsd['5m'])}; at the longer: ${formatUsd(ttlCostUsd['1h'])}.`,
      );
    }
    if (fidelity) print(fidelityText(fidelity));
    for (const note of new Set(comparison.policies.flatMap(({ notes }) => notes))) print(plain(note));
    print(styled('dim', REPLAY_CAVEAT));
  });

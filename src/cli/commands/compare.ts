import { Command, Option } from 'commander';
import {
  comparePolicies,
  compareTtls,
  type Comparison,
  countOf,
  defaultSpecs,
  describeScore,
  EXPORT_FORMATS,
  exportComparison,
  type ExportFormat,
  fidelityOf,
  fidelityText,
  finish,
  formatUsd,
  largestShape,
  mergeComparisons,
  parsePolicy,
  REPLAY_CAVEAT,
  shapeOf,
  sumKnown,
} from '../../core';
import { type FileSample, loadPolicies, loadSamples } from '../../service/samples';
import { collect, type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printJson, printSkipped, styled, withProgress } from '../output';
import { scoreTable } from '../score-table';

interface CompareOptions extends CommonOptions {
  readonly policy?: string[];
  readonly project?: number;
  readonly export?: ExportFormat;
}

export const compareCommand = withCommonOptions(new Command('compare'))
  .description('replay conversations under each policy, priced after caching')
  .argument('<paths...>', 'files or folders')
  .option('--policy <spec>', 'may be repeated (default: one of each kind, sized to the transcript)', collect)
  .option('--project <turns>', 'lengthen the conversation to this many turns at its own rate', wholeNumber)
  .addOption(new Option('--export <format>', 'print the table in this format').choices(EXPORT_FORMATS))
  .action(async (paths: string[], flags: CompareOptions) => {
    const workspace = workspaceOf(flags);
    const { samples, skipped } = await withProgress((watch) =>
      loadSamples(workspace, paths, { model: flags.model, turns: flags.project }, watch),
    );
    printSkipped(skipped);
    const [first, ...others] = samples;
    const named = Object.keys((await workspace.projects.of(first.file)).config.policies ?? {});
    const specs = flags.policy ?? [
      ...defaultSpecs(largestShape(samples.map(({ recording }) => shapeOf(recording, scenarioOf(flags))))),
      ...named,
    ];
    const { policies, options } = await loadPolicies(workspace, specs, first.file, scenarioOf(flags));
    const compare = ({ recording, bench }: FileSample): Comparison =>
      finish(comparePolicies(recording, policies, { ...options, bench }));
    const comparison = mergeComparisons(compare(first), ...others.map(compare));
    if (flags.export) return void process.stdout.write(exportComparison(comparison, flags.export));

    const { baseline, requests, isProjection } = comparison;
    const fidelity = others.length === 0 ? finish(fidelityOf(first.recording)) : null;
    const ttls = samples.map(({ recording }) => finish(compareTtls(recording, parsePolicy('as-recorded'), options)));
    const ttlCostUsd = {
      '5m': sumKnown(ttls.map(({ costUsd }) => costUsd['5m'])),
      '1h': sumKnown(ttls.map(({ costUsd }) => costUsd['1h'])),
    };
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
        comparison.policies.map((score) => ({ name: score.spec, score })),
        baseline,
      ),
      '',
    );
    if (ttls.some(({ hasTimestamps }) => hasTimestamps)) {
      print(
        `As recorded, with every breakpoint at 5m: ${formatUsd(ttlCostUsd['5m'])}; at 1h: ${formatUsd(ttlCostUsd['1h'])}.`,
      );
    }
    if (fidelity) print(fidelityText(fidelity));
    for (const note of new Set(comparison.policies.flatMap(({ notes }) => notes))) print(plain(note));
    print(styled('dim', REPLAY_CAVEAT));
  });

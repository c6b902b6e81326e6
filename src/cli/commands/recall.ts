import { Command } from 'commander';
import { countOf, excerptOf, recallText } from '../../core';
import { recallInPaths } from '../../service/recall';
import { type CommonOptions, scenarioOf, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printJson, printSkipped, styled, table, withProgress } from '../output';

export const recallCommand = withCommonOptions(new Command('recall'))
  .description('list the facts that later turns use and that a policy would drop')
  .argument('<paths...>', 'files or folders')
  .requiredOption('--policy <spec>', 'the policy to try, such as sliding-window:turns=20')
  .action(async (paths: string[], flags: CommonOptions & { policy: string }) => {
    const question = { paths, scenario: scenarioOf(flags), spec: flags.policy };
    const { files, skipped } = await withProgress((watch) => recallInPaths(workspaceOf(flags), question, watch));
    printSkipped(skipped);
    if (flags.json)
      return printJson({
        files: files.map(({ path, recall, unplaced }) => ({ path, probes: recall?.results ?? [], unplaced })),
      });
    for (const { path, recall, unplaced } of files) {
      const gone = recall?.results.filter(({ state }) => state !== 'kept') ?? [];
      print(
        `${styled('bold', path)}  ${recall ? `${recallText({ recall })} of the evidence of ${countOf(recall.results.length, 'probe')} is kept` : 'no probes'}`,
      );
      const rows = gone.map(({ probe, state, fromRequest }) => [
        state,
        `#${fromRequest}`,
        `#${probe.request}`,
        excerptOf(probe.evidence, 70),
      ]);
      if (rows.length > 0) print(table(['state', 'from', 'needed', 'evidence'], rows));
      for (const { evidence } of unplaced) print(plain(`Not in the transcript: ${excerptOf(evidence)}`));
    }
    print(styled('dim', 'This is evidence kept, not the quality of answers.'));
  });

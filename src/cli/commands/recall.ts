import { Command } from 'commander';
import { countOf, excerptOf, ownRecallText, probeCountOf, probeFileOf, recallText } from '../../core';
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
        files: files.map(({ path, recall, unplaced, instructions }) => ({
          path,
          probes: recall?.results ?? [],
          unplaced,
          instructions,
        })),
      });
    for (const { path, recall, unplaced, instructions } of files) {
      const [own, derived] = [ownRecallText({ recall }), recallText({ recall })];
      const shares = [
        own && `your probes: ${own} kept`,
        recall &&
          derived &&
          `${derived} of the evidence of ${countOf(probeCountOf(recall.derived), 'derived probe')} is kept`,
      ];
      print(`${styled('bold', path)}  ${shares.filter(Boolean).join('; ') || 'no probes'}`);
      const gone = recall?.results.filter(({ state }) => state !== 'kept') ?? [];
      const rows = gone.map(({ probe, state, fromRequest, fromPath = '' }) => [
        state,
        probe.isDerived ? 'derived' : 'yours',
        `${fromPath}#${fromRequest}`,
        `#${probe.request}`,
        excerptOf(probe.evidence, 70),
      ]);
      if (rows.length > 0) print(table(['state', 'probe', 'from', 'needed', 'evidence'], rows));
      for (const { evidence } of unplaced) print(plain(`Not in the transcript: ${excerptOf(evidence)}`));
      if (instructions.length === 0) continue;
      print(
        '',
        plain(
          `It also drops these, which read as standing instructions. To protect one, add it to ${probeFileOf(path)}.`,
        ),
        table(
          ['state', 'from', 'the user said'],
          instructions.map(({ probe, state, fromRequest, fromPath = '' }) => [
            state,
            `${fromPath}#${fromRequest}`,
            excerptOf(probe.evidence, 300),
          ]),
        ),
      );
    }
    print(styled('dim', 'This is evidence kept, not the quality of answers.'));
  });

import { Command } from 'commander';
import { type Candidate, candidateName, describeScore, REPLAY_CAVEAT, verdictText } from '../../core';
import { recommendForPaths } from '../../service/recommend';
import { amount, type CommonOptions, scenarioOf, tokenCount, withCommonOptions, workspaceOf } from '../options';
import { print, printJson, printSkipped, styled, withProgress } from '../output';
import { scoreTable } from '../score-table';

interface RecommendOptions extends CommonOptions {
  readonly recallFloor: number;
  readonly contextLimit?: number;
  readonly trustSummaries?: true;
}

const MOST_ROWS = 8;

export const recommendCommand = withCommonOptions(new Command('recommend'))
  .description('search policies, lifetimes and breakpoints for the cheapest that meets your requirements')
  .argument('<paths...>', 'files or folders')
  .option('--recall-floor <share>', 'the share of evidence that must be kept, from 0 to 1', amount, 0.9)
  .option('--context-limit <tokens>', 'the largest prompt allowed', tokenCount)
  .option('--trust-summaries', 'count summarised evidence as kept')
  .action(async (paths: string[], options: RecommendOptions) => {
    const { recallFloor, contextLimit: contextLimitTokens, trustSummaries: trustsSummaries } = options;
    if (recallFloor > 1) throw new Error('--recall-floor must be from 0 to 1, such as 0.9 for 90%.');
    const requirements = { recallFloor, contextLimitTokens, trustsSummaries };
    const question = { paths, scenario: scenarioOf(options), requirements };
    const { recommendation: found, skipped } = await withProgress((watch) =>
      recommendForPaths(workspaceOf(options), question, watch),
    );
    printSkipped(skipped);
    const baseline = found.baseline.score;
    if (options.json) {
      const describe = ({ score, caching, qualifies }: Candidate): object => ({
        ...describeScore(score, baseline),
        caching,
        qualifies,
      });
      return printJson({
        verdict: found.verdict,
        best: found.best && describe(found.best),
        candidates: found.candidates.map(describe),
      });
    }
    const shown = new Set([
      ...found.candidates.filter(({ qualifies }) => qualifies).slice(0, MOST_ROWS),
      found.baseline,
    ]);
    print(
      styled('bold', verdictText(found)),
      '',
      scoreTable(
        [...shown].map((candidate) => ({ name: candidateName(candidate), score: candidate.score })),
        baseline,
      ),
      '',
    );
    if (!baseline.recall)
      print(
        'There are no probes, so no trimming policy is known to meet the floor. Add some, or use --recall-floor 0.',
      );
    print(styled('dim', REPLAY_CAVEAT));
  });

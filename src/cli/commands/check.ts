import { Command, InvalidArgumentError, Option } from 'commander';
import { nodeFiles } from '../../node/files';
import { type Checked, checkTraffic, type Limits } from '../../service/check/check';
import { figuresOf, headlineOf, markdownOf, verdictOf } from '../../service/check/summary';
import { MARKDOWN, STEP_SUMMARY } from '../../service/files/file-kinds';
import { appendToFile } from '../../service/files/save-file';
import { amount, type CommonOptions, scenarioOf, withCommonOptions, workspaceOf } from '../options';
import { numeric, plain, print, printError, printJson, styled, table, withProgress } from '../output';

interface CheckOptions extends CommonOptions, Limits {
  readonly baseline?: string;
  readonly saveBaseline?: string;
  readonly recipe?: string;
  readonly simulate?: true;
  readonly format: 'text' | 'markdown';
  readonly summary?: string;
}

export const checkCommand = withCommonOptions(new Command('check'))
  .description('fail when traffic is outside its limits, or a prompt got worse than in a baseline')
  .argument('<paths...>', 'files or folders')
  .option(
    '--min-hit-rate <share>',
    'the least share of prompt tokens to read from the cache, such as 0.8 or 80%',
    share,
  )
  .option('--max-waste <share>', 'the most that may be wasted, as a share of the cost', share)
  .option('--max-cost <usd>', 'the most that all the requests together may cost', amount)
  .option('--baseline <path>', 'a saved baseline, a log or a folder to compare with, template by template')
  .option('--save-baseline <file>', 'write this run as a baseline, with no prompt text')
  .option('--tolerance <share>', 'how much the fixed text of a template may grow', share, 0.05)
  .option('--recipe <file>', 'replay the traffic and the baseline under this recipe first')
  .option('--simulate', 'ignore recorded usage, as for a log that was recorded against a mock')
  .addOption(new Option('--format <format>', 'how to print the result').choices(['text', 'markdown']).default('text'))
  .option('--summary <file>', 'also append the result to this file, as Markdown')
  .action(async (paths: string[], options: CheckOptions) => {
    const question = { ...options, paths, scenario: scenarioOf(options), ignoresUsage: options.simulate };
    const checked = await withProgress((watch) => checkTraffic(workspaceOf(options), question, watch));
    if (options.summary) {
      const { paths: path } = nodeFiles;
      const isStepSummary = path.resolve(options.summary) === path.resolve(process.env.GITHUB_STEP_SUMMARY ?? '');
      await appendToFile(
        nodeFiles,
        options.summary,
        isStepSummary ? STEP_SUMMARY : MARKDOWN,
        markdownOf(checked, path),
      );
    }
    if (options.json) printJson(checked);
    else if (options.format === 'markdown') print(markdownOf(checked, nodeFiles.paths).trimEnd());
    else printChecked(checked);
    if (checked.passed || checked.savedBaseline !== undefined) return;
    const isUnjudged = checked.checks.length === 0;
    if (isUnjudged) printError('Nothing was judged. Give --baseline, --min-hit-rate, --max-waste or --max-cost.');
    process.exitCode = isUnjudged ? 2 : 1;
  });

function share(value: string): number {
  const [, digits, percent] = /^(\d+\.?\d*|\.\d+)(%?)$/.exec(value) ?? [];
  const parsed = Number(digits) / (percent ? 100 : 1);
  if (!(parsed <= 1)) throw new InvalidArgumentError('It must be a share from 0 to 1, such as 0.05 or 5%.');
  return parsed;
}

function printChecked(checked: Checked): void {
  const { passed, checks, reasons, notes, warnings } = checked;
  for (const warning of warnings) print(styled('yellow', plain(warning)), '');
  print(
    styled(checks.length === 0 ? 'yellow' : passed ? 'green' : 'red', `${verdictOf(checked)}.`),
    figuresOf(checked),
  );
  if (checks.length > 0) {
    const columns = ['check', ...numeric('found'), 'limit', ''];
    const rows = checks.map((gate) => [gate.title, gate.actualText, gate.limitText, gate.passed ? 'passed' : 'FAILED']);
    print('', table(columns, rows));
  }
  for (const reason of reasons) {
    const details = [reason.quote, reason.place, reason.remedy].flatMap((line) => (line ? `  ${plain(line)}` : []));
    print('', plain(headlineOf(reason)), ...details);
  }
  if (notes.length > 0) print('', ...notes.map((note) => styled('dim', note)));
}

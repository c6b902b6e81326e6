import { newAttemptName } from '../../node/attempt-name';
import { Command } from 'commander';
import { formatCount, formatUsd, writtenTokens } from '../../core';
import { loadVerifySubject, type Verification, verifyOnline } from '../../service/verify';
import { type CommonOptions, scenarioOf, withCommonOptions, workspaceOf } from '../options';
import { numeric, plain, print, printError, printJson, printSkipped, styled, table, withProgress } from '../output';
import { namedBaseUrl, send, yesOption } from '../sending';

interface VerifyFlags extends CommonOptions {
  readonly recipe?: string;
  readonly answers?: true;
  readonly again?: true;
  readonly yes?: true;
}

export const verifyCommand = withCommonOptions(new Command('verify'))
  .description('send a sample to the API, and set the bill beside the forecast (needs ANTHROPIC_API_KEY)')
  .argument('<paths...>', 'files or folders')
  .option('--recipe <file>', 'the recipe to test (default: the one that recommend finds)')
  .option('--answers', 'also test whether the model behaves as before')
  .option('--again', 'send the sample again, even if it was paid for earlier')
  .addOption(yesOption())
  .action(async (paths: string[], flags: VerifyFlags) => {
    const [workspace, baseUrl] = [workspaceOf(flags), namedBaseUrl()];
    const options = {
      withAnswers: flags.answers === true,
      sendsAgain: flags.again,
      baseUrl,
      attempt: newAttemptName(),
    };
    const { subject, skipped } = await withProgress((watch) =>
      loadVerifySubject(workspace, { paths, scenario: scenarioOf(flags), recipeFile: flags.recipe }, watch),
    );
    printSkipped(skipped);
    const question = await verifyOnline(workspace.host, subject, options);
    const plan = question.describe(baseUrl);
    if (plan !== undefined && !flags.yes) {
      if (flags.json) return printJson({ plan });
      return print(...plan.split('\n').map(plain), '', 'Nothing was sent. Add --yes to send it.');
    }
    printError(
      plan?.split('\n')[0] ??
        'Nothing was sent: these results were paid for earlier. Add --again --yes to send the sample again.',
    );
    if (plan !== undefined) await send(question);
    if (flags.json) printJson(question.result());
    else printVerification(question.result());
  });

function printVerification({ sentences, runs, answers, untested }: Verification): void {
  const rows = runs.flatMap((run) =>
    (['forecast', 'billed'] as const).map((side) => {
      const { usage, costUsd } = run[side];
      const tokens = [usage.cacheRead, writtenTokens(usage), usage.input].map(formatCount);
      return [side === 'forecast' ? run.title : '', side, ...tokens, formatUsd(costUsd)];
    }),
  );
  print(
    table(['', '', ...numeric('read', 'written', 'uncached', 'input cost')], rows),
    '',
    ...[...sentences, ...(answers ? [answers.sentence] : [])].map(plain),
    '',
    styled('bold', 'Limits of this test'),
    ...untested.map((note) => `- ${plain(note)}`),
  );
}

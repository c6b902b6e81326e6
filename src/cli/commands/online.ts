import { Command } from 'commander';
import { excerptOf } from '../../core';
import type { Host } from '../../service/host';
import {
  askOnline,
  countOnline,
  loadOnlineSubject,
  type OnlineQuestion,
  type OnlineSubject,
  writeOnline,
} from '../../service/online';
import { type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printError, printJson, styled, table } from '../output';
import { namedBaseUrl, send, yesOption } from '../sending';

interface OnlineOptions extends CommonOptions {
  readonly policy: string;
  readonly request?: number;
  readonly yes?: true;
}

function onlineCommand(name: string, description: string): Command {
  return withCommonOptions(new Command(name))
    .description(`${description} (needs ANTHROPIC_API_KEY)`)
    .argument('<file>', 'a log or a request body')
    .option('--policy <spec>', 'the policy to apply first', 'as-recorded')
    .addOption(yesOption());
}

export const countCommand = onlineCommand('count', "count a request with the API's count_tokens")
  .option(
    '--request <number>',
    'the request to count, counted from 0 (default: the last of the main conversation)',
    wholeNumber,
  )
  .action(async (file: string, flags: OnlineOptions) => {
    const question = await answered(countOnline, file, flags);
    if (flags.json) printJson(question.result());
    else print(question.outcome().sentence);
  });

export const summarizeCommand = onlineCommand('summarize', "have a model write a policy's summaries and state").action(
  async (file: string, flags: OnlineOptions) => {
    const question = await answered(writeOnline, file, flags);
    const written = question.result();
    if (flags.json) return printJson({ written });
    for (const { request, purpose, text, latencyMs } of written)
      print(
        styled('bold', `${purpose} before request ${request}, ${latencyMs} ms`),
        ...text.split('\n').map(plain),
        '',
      );
    print(
      written.length > 0
        ? 'render, compare and recall now use these in place of placeholders.'
        : question.outcome().sentence,
    );
  },
);

export const askCommand = onlineCommand(
  'ask',
  "put each probe's question to the model, after a policy has trimmed the history",
).action(async (file: string, flags: OnlineOptions) => {
  const answers = (await answered(askOnline, file, flags)).result();
  if (flags.json) return printJson({ answers });
  const rows = answers.map(({ turn, isRight, probe, text }) => [
    String(turn),
    isRight ? 'right' : 'wrong',
    excerptOf(probe.question, 50),
    excerptOf(text, 60),
  ]);
  print(table(['turn', 'score', 'question', 'answer'], rows));
});

/** Sends only what is not stored, and only with --yes. */
async function answered<Result>(
  questionOf: (host: Host, subject: OnlineSubject) => OnlineQuestion<Result>,
  file: string,
  flags: OnlineOptions,
): Promise<OnlineQuestion<Result>> {
  const workspace = workspaceOf(flags);
  const subject = await loadOnlineSubject(workspace, {
    file,
    scenario: scenarioOf(flags),
    spec: flags.policy,
    index: flags.request,
  });
  const question = questionOf(workspace.host, subject);
  const description = question.describe(namedBaseUrl());
  if (description !== undefined) {
    printError(description);
    if (!flags.yes) throw new Error('Nothing was sent. Add --yes to send it.');
    await send(question);
  }
  return question;
}

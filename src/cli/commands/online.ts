import { Command } from 'commander';
import {
  answersOf,
  apiCountOf,
  askJob,
  consentText,
  countJob,
  createRenderer,
  excerptOf,
  formatCount,
  type Job,
  lastMainIndex,
  type Policy,
  ProbeBench,
  replay,
  type Subject,
  writeJob,
} from '../../core';
import { DEFAULT_BASE_URL, runJob } from '../../service/online';
import { loadPolicies, loadSamples } from '../../service/samples';
import { type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printError, printJson, styled, table, withProgress } from '../output';

interface OnlineOptions extends CommonOptions {
  readonly policy: string;
  readonly yes?: true;
}

function onlineCommand(name: string, description: string): Command {
  return withCommonOptions(new Command(name))
    .description(`${description} (needs ANTHROPIC_API_KEY)`)
    .argument('<file>')
    .option('--policy <spec>', 'the policy to apply first', 'as-recorded')
    .option('--yes', 'send it; without this, only say what would be sent');
}

export const countCommand = onlineCommand('count', "count a request with the API's count_tokens")
  .option('--request <number>', 'from 0 (default: the last of the main conversation)', wholeNumber)
  .action(async (file: string, flags: OnlineOptions & { request?: number }) => {
    const { recording, policy, options, results } = await subjectOf(file, flags);
    const { call, layout } = createRenderer(recording, policy, options)(flags.request ?? lastMainIndex(recording));
    await send(countJob({ call, layout }, results), flags);
    const tokens = apiCountOf(layout, results) ?? 0;
    if (flags.json) printJson({ tokens, offlineTokens: layout.totalTokens });
    else print(`${formatCount(tokens)} tokens, counted by the API; ${formatCount(layout.totalTokens)} offline.`);
  });

export const summarizeCommand = onlineCommand('summarize', "have a model write a policy's summaries and state").action(
  async (file: string, flags: OnlineOptions) => {
    const subject = await subjectOf(file, flags);
    await send(writeJob(subject), flags);
    const { texts, latenciesMs } = subject.results;
    const written = replay(subject.recording, subject.policy, subject.options).calls.flatMap(
      ({ call: { key, purpose }, requestIndex }) =>
        texts.has(key)
          ? { request: requestIndex, purpose, text: texts.get(key) ?? '', latencyMs: latenciesMs.get(key) }
          : [],
    );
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
        : 'This policy needs no summary here.',
    );
  },
);

export const askCommand = onlineCommand('ask', 'ask the probes of the prompt that a policy leaves').action(
  async (file: string, flags: OnlineOptions) => {
    const subject = await subjectOf(file, flags);
    await send(askJob(subject, subject.bench), flags);
    const answers = answersOf(subject, subject.bench);
    if (flags.json) return printJson({ answers });
    const rows = answers.map(({ turn, isRight, probe, text }) => [
      String(turn),
      isRight ? 'right' : 'wrong',
      excerptOf(probe.question, 50),
      excerptOf(text, 60),
    ]);
    print(
      table(
        ['turn', 'score', 'question', 'answer'].map((title) => ({ title })),
        rows,
      ),
    );
  },
);

async function subjectOf(file: string, flags: OnlineOptions): Promise<Subject & { bench: ProbeBench }> {
  const workspace = workspaceOf(flags);
  const [{ recording, bench }] = (await loadSamples(workspace, [file], flags)).samples;
  const { policies, options } = await loadPolicies(workspace, [flags.policy], file, scenarioOf(flags));
  return { recording, bench, policy: policies[0] as Policy, options, results: workspace.host.results };
}

async function send(job: Job, flags: OnlineOptions): Promise<void> {
  if (job.calls === 0) return;
  const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL } = process.env;
  const baseUrl = ANTHROPIC_BASE_URL || DEFAULT_BASE_URL;
  printError(consentText(job, baseUrl));
  if (!flags.yes) throw new Error('Nothing was sent. Add --yes to send it.');
  if (!apiKey) throw new Error('Set ANTHROPIC_API_KEY.');
  await withProgress((watch) => runJob(workspaceOf(flags).host, job, { apiKey, baseUrl }, watch));
}

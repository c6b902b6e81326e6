import path from 'node:path';
import { Command } from 'commander';
import {
  type Analysis,
  analyze,
  assumptionsOf,
  countOf,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  listOf,
  MISS_CAUSES,
  promptTokens,
  sectionTokens,
  type Step,
  summaryOfMiss,
  totalsOf,
  totalUsd,
  writtenTokens,
} from '../../core';
import { inFile } from '../../service/files/file-error';
import { readNamedFile, subagentLogsOf } from '../../service/files/read-file';
import { Workspace } from '../../service/workspace';
import { type CommonOptions, scenarioOf, withCommonOptions, workspaceOf } from '../options';
import { plain, print, printJson, showProgress, styled, table } from '../output';

const MOST_ROWS = 30;

export const analyzeCommand = withCommonOptions(new Command('analyze'))
  .description('tokens, cache use and cost per request; each file starts from a cold cache')
  .argument('<files...>')
  .option('--all', `list every request, not only the last ${MOST_ROWS} and the misses`)
  .action(async (named: string[], options: CommonOptions & { all?: true }) => {
    const workspace = workspaceOf(options);
    const files: object[] = [];
    for (const file of await withSubagentLogs(workspace, named)) {
      showProgress(`Reading ${file}`);
      const [engine, transcript] = [await workspace.engineFor(file), await readNamedFile(workspace, file)];
      const analysis = await inFile(file, () => analyze(transcript, engine, scenarioOf(options)));
      showProgress();
      if (options.json) files.push(describeFile(file, analysis));
      else printFile(file, analysis, options.all === true);
    }
    if (options.json) printJson({ files });
  });

async function withSubagentLogs({ host }: Workspace, named: readonly string[]): Promise<string[]> {
  const isNamed = new Set(named.map((file) => path.resolve(file)));
  const groups = named.map(async (file) => [
    file,
    ...(await subagentLogsOf(host.files, file)).filter((log) => !isNamed.has(path.resolve(log))),
  ]);
  return (await Promise.all(groups)).flat();
}

function describeFile(file: string, analysis: Analysis): object {
  const { format, problems } = analysis.transcript;
  return {
    path: file,
    format,
    assumptions: assumptionsOf(analysis),
    problems: problems.map(({ message, range: { start } }) => ({ message, line: start.line, column: start.column })),
    requests: analysis.steps.map(describeRequest),
  };
}

function describeRequest({ call, layout, miss, uncachedRepeat, recorded, predicted, provenance, cost }: Step): object {
  const {
    reply,
    isNested,
    request: { model },
  } = call;
  return {
    id: reply?.id ?? null,
    model,
    miss: miss && {
      cause: miss.cause,
      missedTokens: miss.missedTokens,
      costUsd: miss.costUsd,
      causes: summaryOfMiss(miss).causes,
      serverReason: miss.serverReason,
    },
    uncachedRepeat,
    recorded,
    predicted,
    nested: isNested,
    provenance,
    costUsd: totalUsd(cost),
    sections: predicted && sectionTokens(layout),
    outputIsLowerBound: reply?.bill?.isOutputPartial,
  };
}

function printFile(file: string, analysis: Analysis, showsAll: boolean): void {
  const { steps: requests, transcript } = analysis;
  const shown = requests.filter(({ index, miss }) => showsAll || miss || index >= requests.length - MOST_ROWS);
  const numeric = ['prompt', 'read', 'written', 'uncached', 'output', 'cost'].map((title) => ({
    title,
    isNumeric: true,
  }));
  const columns = [{ title: '#', isNumeric: true }, { title: 'model' }, ...numeric, { title: 'miss' }];
  print(`${styled('bold', file)}  ${transcript.format}, ${countOf(requests.length, 'request')}`);
  if (requests.length > 0) print(table(columns, shown.map(rowOf)), '', summaryOf(analysis));
  if (shown.length < requests.length)
    print(styled('dim', `${requests.length - shown.length} earlier requests are not listed; use --all.`));
  for (const assumption of assumptionsOf(analysis)) print(plain(assumption));
  for (const { message, range } of transcript.problems) {
    print(styled('yellow', `${file}:${range.start.line}:${range.start.column}: ${message}`));
  }
  print('');
}

function rowOf({ index, call, layout, usage, cost, miss }: Step): string[] {
  const counts = usage && [promptTokens(usage), usage.cacheRead, writtenTokens(usage), usage.input];
  const atLeast = call.reply?.bill?.isOutputPartial ? '≥' : '';
  return [
    String(index),
    layout.model.name,
    ...(counts?.map(formatCount) ?? ['unknown', '', '', '']),
    usage?.output === undefined ? '' : `${atLeast}${formatCount(usage.output)}`,
    formatUsd(totalUsd(cost)),
    miss
      ? `${listOf(miss.causes.map(({ cause }) => MISS_CAUSES[cause].title))}: ${countOf(miss.missedTokens, 'token')}, ${formatUsd(miss.costUsd)}`
      : '',
  ];
}

function summaryOf({ steps: requests }: Analysis): string {
  const { usage, cost, provenance } = totalsOf(requests);
  if (requests.every((request) => !request.usage))
    return 'No usage is recorded. Use --model to see it on a Claude model.';
  const isPartial = requests.some(({ call }) => call.reply?.bill?.isOutputPartial);
  const output =
    usage.output === undefined
      ? 'output not known'
      : `output ${isPartial ? 'at least ' : ''}${formatUsd(cost && cost.output)}`;
  const price = cost ? `input ${formatUsd(cost.input)}, ${output}` : 'price unknown';
  return `${countOf(promptTokens(usage), 'prompt token')} (${provenance}), ${formatShare(hitRate(usage))} read from the cache; ${price}.`;
}

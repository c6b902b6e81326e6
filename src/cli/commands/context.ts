import { Command } from 'commander';
import {
  type Amounts,
  byCost,
  countOf,
  endOfPath,
  excerptOf,
  formatCount,
  formatShare,
  formatUsd,
  PART_KINDS,
  PART_TITLES,
  type Part,
  spendText,
  sumAmounts,
} from '../../core';
import { type ContextAnswer, contextOfPaths } from '../../service/context';
import { agentsOption, claudeCodeOption, type LogOptions, logPathsOf } from '../log-paths';
import { type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { numeric, print, printJson, printSkipped, styled, table, withProgress } from '../output';

const MOST_PARTS_OF_A_KIND = 6;
const MOST_SUBJECTS = 3;
const NAME_CHARACTERS = 52;
/** A file or a command gets a line of its own from this share of all that was sent. */
const LEAST_SUBJECT_SHARE = 0.01;

export const contextCommand = withCommonOptions(new Command('context'))
  .description('show what fills a request, and what each part cost over the conversation')
  .argument('[paths...]', 'a file, or several files or folders')
  .addOption(agentsOption())
  .addOption(claudeCodeOption())
  .option(
    '--request <number>',
    'the request to show, counted from 0 (default: the last of the main conversation)',
    wholeNumber,
  )
  .action(async (named: string[], options: CommonOptions & LogOptions & { request?: number }) => {
    const question = { paths: logPathsOf(named, options), scenario: scenarioOf(options), request: options.request };
    const answer = await withProgress((watch) => contextOfPaths(workspaceOf(options), question, watch));
    if (options.json) printJson(answer);
    else printContext(answer);
    printSkipped(answer.unreadable);
  });

function printContext(answer: ContextAnswer): void {
  const { request, requests, tokens, files, suggestions, provenance } = answer;
  const holds =
    request === null
      ? `In ${countOf(files.length, 'file')}, the`
      : `Request ${request} holds ${countOf(tokens, 'token')}. The`;
  const figures = numeric(request === null ? 'tokens at the end' : 'tokens now', 'tokens sent', 'cost', 'share');
  print(
    styled('bold', `${holds} input of ${countOf(requests, 'request')} cost ${spendText(answer)} (${provenance}).`),
    '',
    table(['part', ...figures], partRows(answer)),
  );
  if (suggestions.length > 0) {
    const rows = suggestions.map(({ title, detail, file, savingUsd, ...amounts }) => [
      spendText(amounts),
      formatUsd(savingUsd),
      `${title}: ${excerptOf(detail, NAME_CHARACTERS)}${request === null ? ` (${file})` : ''}`,
    ]);
    const columns = [...numeric('cost', 'saving'), 'worth a look'];
    print(
      '',
      table(columns, rows),
      '',
      'Each saving comes from a replay without that part. It assumes that the replies stay the same.',
    );
  }
  for (const note of answer.notes) print(styled('dim', note));
}

function partRows(answer: ContextAnswer): string[][] {
  const rowOf = (name: string, amounts: Amounts, depth: number): string[] => [
    '  '.repeat(depth) + excerptOf(name, NAME_CHARACTERS),
    formatCount(amounts.tokens),
    formatCount(amounts.sentTokens),
    spendText(amounts),
    formatShare(answer.knownCostUsd > 0 ? amounts.knownCostUsd / answer.knownCostUsd : null),
  ];
  const rowsOfPart = (part: Part): string[][] => [
    rowOf(part.calls === 0 ? `${part.name}, never called` : part.name, part, 1),
    ...part.subjects
      .slice(0, MOST_SUBJECTS)
      .filter(({ sentTokens }) => sentTokens >= answer.sentTokens * LEAST_SUBJECT_SHARE)
      .map((subject) => rowOf(endOfPath(subject.name), subject, 2)),
  ];
  const kinds = PART_KINDS.map((kind) => {
    const parts = answer.parts.filter((part) => part.kind === kind);
    return { title: PART_TITLES[kind], parts, ...sumAmounts(parts) };
  });
  return kinds
    .filter(({ parts }) => parts.length > 0)
    .sort(byCost)
    .flatMap((kind) => {
      const named = kind.parts.filter(({ name }) => name !== kind.title);
      const rest = named.length > MOST_PARTS_OF_A_KIND + 1 ? named.splice(MOST_PARTS_OF_A_KIND) : [];
      const more = rest.length > 0 ? [rowOf(`${formatCount(rest.length)} more`, sumAmounts(rest), 1)] : [];
      return [rowOf(kind.title, kind, 0), ...named.flatMap(rowsOfPart), ...more];
    });
}

import { Command } from 'commander';
import {
  baseNameOf,
  brokenLinesText,
  conversationTitle,
  countOf,
  dayText,
  excerptOf,
  type FolderReport,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  noteOnConversation,
  type NamedSpend,
  periodOf,
  promptTokens,
  shapeText,
  spendText,
  wastedText,
  WASTE_CAUSES,
  type WrittenPeriod,
} from '../../core';
import { pageAssets } from '../../node/page-assets';
import { saveFile, textToKeep } from '../../service/files/save-file';
import { htmlOf, SHARED_PAGE } from '../../service/page/html';
import { type PageQuestion, sharedPageOf } from '../../service/page/shared-page';
import { reportOn } from '../../service/report';
import type { Workspace } from '../../service/workspace';
import { agentsOption, claudeCodeOption, type LogOptions, logPathsOf } from '../log-paths';
import { allowEmptyOption, type CommonOptions, withCommonOptions, workspaceOf } from '../options';
import { numeric, plain, print, printError, printJson, printSkipped, styled, table, withProgress } from '../output';
import { wasteCellOf } from '../waste-cell';
import { windowTables } from '../window-tables';

interface ReportOptions extends CommonOptions, LogOptions, WrittenPeriod {
  readonly allowEmpty?: true;
  readonly html?: string;
  readonly withNames?: true;
}

const MOST_CONVERSATIONS = 10;
const TITLE_CHARACTERS = 50;
const ADVICE =
  'It was paid for again, when it could have been read from the cache.\n`prefix-lens recommend` finds what you can change, and how much that would really save.';

export const reportCommand = withCommonOptions(new Command('report'), {
  names: ['model', 'caching', 'ttl'],
  reason: 'it adds up what was billed. Use compare for a what-if',
})
  .description('add up what many logs were billed, and how much of it was wasted')
  .argument('[paths...]', 'files or folders')
  .addOption(agentsOption())
  .addOption(claudeCodeOption())
  .option('--since <day>', 'the first day (UTC), such as 2026-01-31, or 7d for the last seven days')
  .option('--until <day>', 'the last day (UTC)')
  .option('--html <file>', 'write one page to share, with the recipe and no prompt text')
  .option('--with-names', 'in that page, name prompts and sections by their first words')
  .addOption(allowEmptyOption())
  .action(async (named: string[], options: ReportOptions) => {
    const period = periodOf(options, Date.now());
    const paths = logPathsOf(named, options);
    const [workspace, { html, withNames: showsNames }] = [workspaceOf(options), options];
    if (showsNames && html === undefined) throw new Error('--with-names needs --html FILE.');
    const report = await (html === undefined
      ? withProgress((watch) => reportOn(workspace, paths, watch, period))
      : writePage(workspace, html, { paths, period, showsNames }));
    if (options.json) printJson(report);
    else if (html === undefined) printReport(report);
    if (report.files.length === 0 && !options.allowEmpty)
      throw new Error(`No log was read in ${paths.join(', ')}. Add --allow-empty if that is expected.`);
  });

async function writePage(workspace: Workspace, file: string, question: PageQuestion): Promise<FolderReport> {
  const { files } = workspace.host;
  // A wrong file is refused before the search, which can take minutes.
  await textToKeep(files, file, SHARED_PAGE);
  const { page, report } = await withProgress((watch) => sharedPageOf(workspace, question, watch));
  await saveFile(files, file, SHARED_PAGE, htmlOf(page, pageAssets()));
  printSkipped(report.unreadable);
  const holds = page.showsNames ? 'the first words of prompts and their sections' : 'no prompt text, title or path';
  printError(`Saved the page as ${file}. It holds ${holds}.`);
  return report;
}

function spendTable(title: string, rows: readonly NamedSpend[]): string {
  return table(
    [title, ...numeric('requests', 'prompt tokens', 'cached', 'cost', 'waste')],
    rows.map((row) => [
      row.name,
      formatCount(row.requests),
      formatCount(promptTokens(row.usage)),
      formatShare(hitRate(row.usage)),
      spendText(row),
      wasteCellOf(row),
    ]),
  );
}

function templateTable({ byTemplate }: FolderReport): string {
  return table(
    ['template', ...numeric('requests', 'tools and system', 'cached', 'cost', 'waste')],
    byTemplate.map((row) => [
      row.name,
      formatCount(row.requests),
      row.overheadTokens === null ? '' : formatCount(row.overheadTokens),
      formatShare(hitRate(row.usage)),
      spendText(row),
      wasteCellOf(row),
    ]),
  );
}

function conversationTable({ byConversation }: FolderReport): string {
  const worst = byConversation.slice(0, MOST_CONVERSATIONS);
  const rows = worst.map((row) => [
    excerptOf(conversationTitle(row), TITLE_CHARACTERS),
    row.project,
    row.startMs === null ? '' : dayText(row.startMs),
    formatCount(row.requests),
    spendText(row),
    wasteCellOf(row),
    row.file,
  ]);
  const resumed = worst.flatMap((row) =>
    row.inherits ? plain(`${baseNameOf(row.file)}: ${noteOnConversation(row)}`) : [],
  );
  const titles = ['worst conversations', 'project', 'from', ...numeric('requests', 'cost', 'waste'), 'file'];
  return [table(titles, rows), ...resumed].join('\n');
}

function printReport(report: FolderReport): void {
  const { requests, files, usage, waste, brokenLines } = report;
  const holding =
    report.outsideRequests > 0 && report.byFile.length < files.length ? `${report.byFile.length} of ` : '';
  const scope = `${countOf(requests, 'billed request')} in ${holding}${countOf(files.length, 'file')}`;
  if (requests === 0) print(`${scope}.`);
  else {
    const causes = waste.map(({ cause, misses, missedTokens, costUsd }) => [
      WASTE_CAUSES[cause].title,
      formatCount(misses),
      formatCount(missedTokens),
      formatUsd(costUsd),
    ]);
    const tables = [
      spendTable('day (UTC)', report.byDay),
      ...(causes.length > 0 ? [table(['cause', ...numeric('misses', 'tokens', 'cost')], causes)] : []),
      ...(report.byTemplate.length > 1 ? [templateTable(report)] : []),
      ...windowTables(report),
      spendTable('project', report.byProject),
      conversationTable(report),
      spendTable('model', report.byModel),
    ];
    const headline = `${scope}: ${spendText(report)} at list price, ${formatShare(hitRate(usage))} read from the cache, ${wastedText(report.wasteUsd, report.unjudgedRequests)}.`;

    const advice =
      report.wasteUsd > 0 ? `\nThat waste is ${formatShare(report.avoidableShare)} of the bill. ${ADVICE}` : '';
    print([styled('bold', headline) + advice, ...tables, ''].join('\n\n').trimEnd(), '');
  }
  for (const sentence of shapeText(report)) print(plain(sentence));
  if (brokenLines > 0) print(`${brokenLinesText(brokenLines)} \`analyze\` shows where.`);
  for (const { path, message } of report.unreadable) print(styled('yellow', `${path}: ${message}`));
}

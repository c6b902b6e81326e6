import { Command } from 'commander';
import {
  countOf,
  type FolderReport,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  type NamedSpend,
  promptTokens,
  shapeText,
  spendText,
  WASTE_CAUSES,
} from '../../core';
import { reportOn } from '../../service/report';
import { allowEmptyOption, type CommonOptions, withCommonOptions, workspaceOf } from '../options';
import { type Column, print, printError, printJson, styled, table, withProgress } from '../output';

const MOST_CONVERSATIONS = 10;

export const reportCommand = withCommonOptions(new Command('report'))
  .description('totals and misses over many logs, from recorded usage')
  .argument('<paths...>', 'files or folders')
  .addOption(allowEmptyOption())
  .action(async (paths: string[], options: CommonOptions & { allowEmpty?: true }) => {
    if (options.model || options.ttl || options.caching !== 'as-written') {
      printError(
        'report adds up what was billed, so --model, --caching and --ttl change nothing. Use compare for a what-if.',
      );
    }
    const report = await withProgress((watch) => reportOn(workspaceOf(options), paths, watch));
    if (options.json) printJson(report);
    else printReport(report);
    if (report.files.length === 0 && !options.allowEmpty)
      throw new Error(`No log was read in ${paths.join(', ')}. Add --allow-empty if that is expected.`);
  });

const columns = (first: string, ...numeric: string[]): Column[] => [
  { title: first },
  ...numeric.map((title) => ({ title, isNumeric: true })),
];

function spendTable(title: string, rows: readonly NamedSpend[]): string {
  return table(
    columns(title, 'requests', 'prompt tokens', 'hits', 'cost', 'waste'),
    rows.map((row) => [
      row.name,
      formatCount(row.requests),
      formatCount(promptTokens(row.usage)),
      formatShare(hitRate(row.usage)),
      spendText(row),
      formatUsd(row.wasteUsd),
    ]),
  );
}

function printReport(report: FolderReport): void {
  const { requests, files, usage, waste, brokenLines } = report;
  const scope = `${countOf(requests, 'billed request')} in ${countOf(files.length, 'file')}`;
  if (requests === 0) print(`${scope}.`);
  else {
    const worst = report.byConversation
      .slice(0, MOST_CONVERSATIONS)
      .map((row) => ({ ...row, name: row.name === 'main' ? row.file : `${row.file} (${row.name})` }));
    const causes = waste.map(({ cause, misses, missedTokens, costUsd }) => [
      WASTE_CAUSES[cause].title,
      formatCount(misses),
      formatCount(missedTokens),
      formatUsd(costUsd),
    ]);
    const tables = [
      spendTable('model', report.byModel),
      spendTable('day (UTC)', report.byDay),
      ...(causes.length > 0 ? [table(columns('cause', 'misses', 'tokens', 'cost'), causes)] : []),
      spendTable('worst conversations', worst),
    ];
    const headline = `${scope}: ${spendText(report)} at list price, ${formatShare(hitRate(usage))} read from the cache, ${formatUsd(report.wasteUsd)} wasted.`;
    print([styled('bold', headline), ...tables, ''].join('\n\n').trimEnd(), '');
  }
  for (const sentence of shapeText(report)) print(sentence);
  if (brokenLines > 0) print(`Skipped: ${countOf(brokenLines, 'broken line')}. \`analyze\` shows where.`);
  for (const { path, message } of report.unreadable) print(styled('yellow', `${path}: ${message}`));
}

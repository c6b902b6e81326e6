import { Command } from 'commander';
import {
  causesText,
  countOf,
  leadSummariesOf,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  missedText,
  promptTokens,
  totalUsd,
  writtenTokens,
  WASTE_CAUSES,
} from '../../core';
import { type AnalyzedCall, type AnalyzedFile, analyzeFiles } from '../../service/analyze';
import { type CommonOptions, scenarioOf, withCommonOptions, workspaceOf } from '../options';
import { numeric, plain, print, printJson, showProgress, styled, table, withProgress } from '../output';

const MOST_ROWS = 30;

export const analyzeCommand = withCommonOptions(new Command('analyze'))
  .description('list the tokens, cache use and cost of each request, with the cause of each miss')
  .argument('<files...>', 'logs or request bodies; each is taken to start with an empty cache')
  .option('--all', `list every request, not only the last ${MOST_ROWS} and the misses`)
  .action(async (named: string[], options: CommonOptions & { all?: true }) => {
    const files: object[] = [];
    await withProgress(async (watch) => {
      for await (const file of analyzeFiles(
        workspaceOf(options),
        { files: named, scenario: scenarioOf(options) },
        watch,
      )) {
        showProgress();
        if (options.json) files.push(describeFile(file));
        else printFile(file, options.all === true);
      }
    });
    if (options.json) printJson({ files });
  });

function describeFile({ path, format, assumptions, problems, calls }: AnalyzedFile): object {
  return {
    path,
    format,
    assumptions,
    problems: problems.map(({ message, range: { start } }) => ({ message, line: start.line, column: start.column })),
    requests: calls.map(describeCall),
  };
}

function describeCall(call: AnalyzedCall): object {
  const { miss, uncachedRepeat, recorded, predicted, provenance, sections } = call;
  return {
    id: call.replyId,
    model: call.modelId,
    miss: miss && {
      cause: miss.cause,
      missedTokens: miss.missedTokens,
      costUsd: miss.costUsd,
      causes: miss.causes,
      serverReason: miss.serverReason,
      lead: miss.lead,
    },
    uncachedRepeat,
    recorded,
    predicted,
    predictedIsBestCase: call.isBestCase,
    cacheLifetimes: call.cacheLifetimes,
    nested: call.isNested,
    copy: call.isCopy,
    provenance,
    costUsd: totalUsd(call.cost),
    sections,
    outputIsLowerBound: call.isOutputPartial,
  };
}

function printFile(analyzed: AnalyzedFile, showsAll: boolean): void {
  const { path: file, format, calls: requests, assumptions, problems, unpricedText } = analyzed;
  const shown = requests.filter(({ index, miss }) => showsAll || miss || index >= requests.length - MOST_ROWS);
  const columns = [
    ...numeric('#'),
    'model',
    ...numeric('prompt', 'read', 'written', 'uncached', 'output', 'cost'),
    'miss',
  ];
  const rows = shown.map((call) => [String(call.index), ...cellsOf(call)]);
  const copies = requests.filter(({ isCopy }) => isCopy).length;
  const repeats = copies > 0 ? `, and ${countOf(copies, 'repeated record')}` : '';
  print(`${styled('bold', file)}  ${format}, ${countOf(requests.length - copies, 'request')}${repeats}`);
  if (requests.length > 0) print(table(columns, rows), '', summaryOf(analyzed));
  for (const sentence of leadSummariesOf(requests.map(({ miss }) => miss))) print(sentence);
  if (shown.length < requests.length)
    print(styled('dim', `${requests.length - shown.length} earlier requests are not listed; use --all.`));
  for (const assumption of unpricedText ? [unpricedText, ...assumptions] : assumptions) print(plain(assumption));
  for (const { message, range } of problems) {
    print(styled('yellow', `${file}:${range.start.line}:${range.start.column}: ${message}`));
  }
  print('');
}

/** Its read is simulated, for a vendor that promises no hit. */
function isUpperBound({ isBestCase, provenance }: AnalyzedCall): boolean {
  return isBestCase === true && provenance !== 'recorded';
}

function cellsOf(call: AnalyzedCall): string[] {
  const { modelName, isOutputPartial, usage, cost } = call;
  const output = usage?.output === undefined ? '' : `${isOutputPartial ? '≥' : ''}${formatCount(usage.output)}`;
  return [modelName, ...promptCellsOf(call), output, formatUsd(totalUsd(cost)), missCellOf(call)];
}

function promptCellsOf(call: AnalyzedCall): string[] {
  const { usage } = call;
  if (!usage) return ['unknown', '', '', ''];
  const atMost = usage.cacheRead > 0 && isUpperBound(call) ? '≤' : '';
  return [
    formatCount(promptTokens(usage)),
    atMost + formatCount(usage.cacheRead),
    formatCount(writtenTokens(usage)),
    formatCount(usage.input),
  ];
}

function missCellOf({ miss, uncachedRepeat, waste, isRejected, isCopy }: AnalyzedCall): string {
  if (isCopy) return 'Repeats an earlier record';
  if (miss) return `${causesText(miss)}: ${missedText(miss.missedTokens, miss)}, ${formatUsd(miss.costUsd)}`;
  if (uncachedRepeat)
    return `${WASTE_CAUSES['not-cached'].title}: ${countOf(uncachedRepeat.tokens, 'token')}, ${formatUsd(uncachedRepeat.costUsd)}`;
  if (waste.blindSpot) return 'Cannot be judged';
  return isRejected ? 'Rejected by the API' : '';
}

function summaryOf({ calls, totals: { usage, cost, knownCost, provenance }, unpricedText }: AnalyzedFile): string {
  if (calls.every((call) => !call.usage))
    return 'No usage is recorded. Use --model to see it on a model whose cache is known.';
  const atLeast = !cost || calls.some(({ isOutputPartial }) => isOutputPartial) ? 'at least ' : '';
  const output = usage.output === undefined ? 'output not known' : `output ${atLeast}${formatUsd(knownCost.output)}`;
  const price =
    cost || unpricedText ? `input ${cost ? '' : 'over '}${formatUsd(knownCost.input)}, ${output}` : 'price unknown';
  return `${countOf(promptTokens(usage), 'prompt token')} (${provenance}), ${calls.some(isUpperBound) ? 'at most ' : ''}${formatShare(hitRate(usage))} read from the cache; ${price}.`;
}

import { hitRate } from '../../transcript';
import { formatCount, formatShare, formatUsd } from '../../wording';
import { keptShare, probeCountOf, type RecallTotals, totalsOf } from '../recall/recall';
import { type Comparison, costChange, type PolicyScore } from './compare';

export const EXPORT_FORMATS = ['csv', 'json', 'markdown'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const REPLAY_CAVEAT =
  'These costs cover input and any summaries, but not the replies. ' +
  'A replay keeps the recorded replies, so it cannot show whether the model would answer as well.';

/** A policy's result with the names that `compare --json` and the exports promise. */
export function describeScore(score: PolicyScore, baseline: PolicyScore): object {
  const { spec, usage, costUsd, peakTokens, cost, recall } = score;
  return {
    spec,
    usage,
    costUsd,
    peakTokens,
    costChange: costChange(score, baseline),
    costParts: cost && { read: cost.read, write: cost.write, uncached: cost.uncached, summarising: score.sideCostUsd },
    stepwiseCostUsd: score.stepwiseCostUsd,
    leastCostUsd: score.leastCostUsd,
    hitRate: hitRate(usage),
    cacheBreaks: score.cacheBreaks,
    summaries: score.summaries,
    blockingSummaries: score.blockingSummaries,
    waitMs: score.waitMs,
    recall: recall && totalsOf(recall),
    breakEvenRequest: score.breakEvenRequest,
    requestsOverContextWindow: score.requestsOverContextWindow,
    requestsBelowMinimum: score.requestsBelowMinimum,
    provenance: score.provenance,
    notes: score.notes,
  };
}

type Cell = number | null | undefined;

interface Column {
  readonly title: string;
  readonly value: (score: PolicyScore, baseline: PolicyScore) => Cell;
  readonly format: (value: number) => string;
}

function formatChange(share: number | null): string {
  return share === null
    ? 'unknown'
    : `${share < -1e-9 ? '-' : share > 1e-9 ? '+' : ''}${formatShare(Math.abs(share) < 1e-9 ? 0 : Math.abs(share))}`;
}

/** A range where the server's pace of clearing is not known. */
export function costText({ costUsd, stepwiseCostUsd }: Pick<PolicyScore, 'costUsd' | 'stepwiseCostUsd'>): string {
  const ends = [costUsd, stepwiseCostUsd ?? costUsd].sort((a, b) => (a ?? 0) - (b ?? 0));
  return [...new Set(ends.map(formatUsd))].join(' to ');
}

/** A cost, or its lower bound where only some calls have a price. */
export function boundedCostText(score: Pick<PolicyScore, 'costUsd' | 'stepwiseCostUsd' | 'leastCostUsd'>): string {
  return score.leastCostUsd === undefined ? costText(score) : `over ${formatUsd(score.leastCostUsd)}`;
}

/** The share of derived probes that is kept. A range where a summary may or may not hold the evidence. */
export function recallText({ recall }: { recall: RecallTotals | null }): string {
  if (!recall || probeCountOf(recall.derived) === 0) return '';
  return [...new Set([false, true].map((trusts) => formatShare(keptShare(recall.derived, trusts))))].join(' to ');
}

/** The same for the user's own probes, which are few enough to count. */
export function ownRecallText({ recall }: { recall: RecallTotals | null }): string {
  if (!recall || probeCountOf(recall.own) === 0) return '';
  const { kept, summarised } = recall.own;
  return `${[...new Set([kept, kept + summarised])].join(' to ')} of ${probeCountOf(recall.own)}`;
}

export function summariesText({
  summaries,
  blockingSummaries,
  waitMs,
}: Pick<PolicyScore, 'summaries' | 'blockingSummaries' | 'waitMs'>): string {
  return summaries === 0
    ? ''
    : `${summaries} (${blockingSummaries} blocking${waitMs ? `, ${(waitMs / 1000).toFixed(1)} s` : ''})`;
}

const COLUMNS: readonly Column[] = [
  { title: 'cost (USD)', value: (score) => score.costUsd, format: formatUsd },
  { title: 'change', value: costChange, format: formatChange },
  { title: 'reads (USD)', value: (score) => score.cost?.read, format: formatUsd },
  { title: 'writes (USD)', value: (score) => score.cost?.write, format: formatUsd },
  { title: 'uncached (USD)', value: (score) => score.cost?.uncached, format: formatUsd },
  { title: 'summarising (USD)', value: (score) => score.sideCostUsd, format: formatUsd },
  { title: 'if cleared in steps (USD)', value: (score) => score.stepwiseCostUsd, format: formatUsd },
  { title: 'hit rate', value: (score) => hitRate(score.usage), format: formatShare },
  { title: 'cache breaks', value: (score) => score.cacheBreaks, format: formatCount },
  { title: 'summaries', value: (score) => score.summaries, format: formatCount },
  { title: 'blocking', value: (score) => score.blockingSummaries, format: formatCount },
  { title: 'peak tokens', value: (score) => score.peakTokens, format: formatCount },
  { title: 'evidence kept', value: (score) => score.recall && keptShare(score.recall), format: formatShare },
  { title: 'break-even request', value: (score) => score.breakEvenRequest, format: String },
  {
    title: 'evidence kept if summaries hold it',
    value: (score) => score.recall && keptShare(score.recall, true),
    format: formatShare,
  },
  {
    title: 'change if cleared in steps',
    value: ({ stepwiseCostUsd = null }, baseline) => costChange({ costUsd: stepwiseCostUsd }, baseline),
    format: formatChange,
  },
  { title: 'cost of the priced calls (USD)', value: (score) => score.leastCostUsd, format: formatUsd },
  { title: 'requests over the context window', value: (score) => score.requestsOverContextWindow, format: formatCount },
  { title: 'own probes kept', value: ({ recall }) => recall && keptShare(recall.own), format: formatShare },
  { title: 'derived probes kept', value: ({ recall }) => recall && keptShare(recall.derived), format: formatShare },
];

/** A range where the cost is one. */
export function changeText(
  score: Pick<PolicyScore, 'costUsd' | 'stepwiseCostUsd'>,
  baseline: Pick<PolicyScore, 'costUsd'>,
): string {
  const ends = [score.costUsd, score.stepwiseCostUsd ?? score.costUsd].sort((a, b) => (a ?? 0) - (b ?? 0));
  return [...new Set(ends.map((costUsd) => formatChange(costChange({ costUsd }, baseline))))].join(' to ');
}

export function exportComparison(comparison: Comparison, format: ExportFormat): string {
  const { policies, baseline, requests, isProjection, recipeSpec } = comparison;
  if (format === 'json') {
    const described = policies.map((score) => describeScore(score, baseline));
    return `${JSON.stringify({ schema: 1, requests, isProjection, recipeSpec, policies: described }, null, 2)}\n`;
  }
  const titles = [isProjection ? 'policy (projection)' : 'policy', ...COLUMNS.map(({ title }) => title)];
  const rowsAs = (name: (spec: string) => string, cell: (value: number, column: Column) => string): string[][] =>
    policies.map((score) => [
      name(score.spec),
      ...COLUMNS.map((column) => {
        const value = column.value(score, baseline);
        return value === null || value === undefined ? '' : cell(value, column);
      }),
    ]);
  if (format === 'csv') {
    const rows = rowsAs(csvText, (value) => String(Number(value.toFixed(6))));
    return [titles, ...rows].map((row) => `${row.join(',')}\r\n`).join('');
  }
  const rows = [
    titles,
    titles.map((_, index) => (index === 0 ? '---' : '--:')),
    ...rowsAs(markdownText, (value, column) => column.format(value)),
  ];
  return `${rows.map((row) => `| ${row.join(' | ')} |\n`).join('')}\n${REPLAY_CAVEAT}\n`;
}

/** A leading apostrophe keeps a spreadsheet from running the text as a formula. */
function csvText(text: string): string {
  return `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
}

function markdownText(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|!&~]/g, '\\$&');
}

import type { VNode } from 'preact';
import {
  boundedCostText,
  changeText,
  formatCompact,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  summariesText,
} from '../../src/core';
import type { CompareView, NamedScore } from '../../src/service/preview/views';
import { Span, trendOf } from '../parts';
import { PolicyName } from '../policy-name';
import { type Column, Table } from '../table';
import { recallColumns } from './recall-columns';

/** Half a laptop screen has no room for every column. */
export const COLUMN_SETS = {
  outcome: /^(Policy|Cost|Change|Your probes|Facts kept|Peak)$/,
  'cost split': /^(Policy|Cost|Reads|Writes|Uncached|Summarising)$/,
  'cache and timing': /^(Policy|Cost|Cached|Misses caused|Cheaper from request|Summaries)$/,
  all: /./,
};
export type ColumnSet = keyof typeof COLUMN_SETS;

interface TableProps {
  readonly view: CompareView;
  readonly columnSet: ColumnSet;
  readonly chosenSpec: string;
  readonly onPreview: (spec: string) => void;
}

export function PolicyTable({ view: { baseline, policies }, columnSet, chosenSpec, onPreview }: TableProps): VNode {
  const scores = policies.map(({ score }) => score);
  const usd = (title: string, value: (score: NamedScore) => number | null | undefined): Column<NamedScore> => ({
    title,
    value,
    cell: (score) => (value(score) === 0 ? '' : formatUsd(value(score) ?? null)),
  });
  const columns: Column<NamedScore>[] = [
    {
      title: 'Policy',
      cell: (score) => (
        <span class="numbered">
          <span class="badge">{scores.indexOf(score) + 1}</span>
          <PolicyName name={score.name} spec={score.spec} onClick={() => onPreview(score.spec)} />
        </span>
      ),
    },
    {
      title: 'Cost',
      hint: 'Of input and summarising',
      value: (score) => score.costUsd ?? score.leastCostUsd,
      cell: (score) => (
        <strong>
          <Span text={boundedCostText(score)} />
        </strong>
      ),
    },
    {
      title: 'Change',
      value: (score) => score.costUsd,
      cell: (score) => (
        <span class={trendOf(score.costUsd, baseline.costUsd)}>
          <Span text={changeText(score, baseline)} />
        </span>
      ),
    },
    ...recallColumns(scores),
    {
      title: 'Peak',
      hint: 'Tokens in the largest request',
      value: (score) => score.peakTokens,
      cell: (score) => formatCompact(score.peakTokens) + (score.requestsOverContextWindow > 0 ? ' (too large)' : ''),
    },
    { title: 'Cached', value: (score) => hitRate(score.usage), cell: (score) => formatShare(hitRate(score.usage)) },
    { title: 'Misses caused', value: (score) => score.cacheBreaks, cell: (score) => formatCount(score.cacheBreaks) },
    {
      title: 'Cheaper from request',
      hint: 'The request from which it stays cheaper than the file as recorded',
      value: (score) => score.breakEvenRequest,
      cell: (score) => score.breakEvenRequest,
    },
    usd('Reads', (score) => score.cost?.read),
    usd('Writes', (score) => score.cost?.write),
    usd('Uncached', (score) => score.cost?.uncached),
    usd('Summarising', (score) => score.sideCostUsd),
    {
      title: 'Summaries',
      hint: 'A blocking one makes the user wait',
      value: (score) => score.summaries,
      cell: summariesText,
    },
  ];
  return (
    <Table
      label="Policies"
      columns={columns.filter(({ title }) => COLUMN_SETS[columnSet].test(title))}
      items={scores}
      isCurrent={({ spec }) => spec === chosenSpec}
    />
  );
}

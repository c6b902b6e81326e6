// These ask nothing of the editor, so the shared page shows them too.
import type { VNode } from 'preact';
import {
  type CauseWaste,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  type NamedSpend,
  type Spend,
  spendText,
  WASTE_CAUSES,
} from '../../../src/core';
import { Bar } from '../../parts';
import { type Column, Table } from '../../table';

export function spendColumns(rows: readonly Spend[]): Column<Spend>[] {
  const peakUsd = rows.reduce((peak, { knownCostUsd }) => Math.max(peak, knownCostUsd), 0) || 1;
  const split = ({ knownCostUsd, wasteUsd }: Spend): VNode => (
    <span class="split" aria-hidden="true">
      <span class="needed" style={{ width: `${((knownCostUsd - wasteUsd) / peakUsd) * 100}%` }} />
      <span class="waste" style={{ width: `${(wasteUsd / peakUsd) * 100}%` }} />
    </span>
  );
  return [
    { title: 'Requests', value: (row) => row.requests, cell: (row) => formatCount(row.requests) },
    {
      title: 'Cached',
      hint: 'Input that was read from the cache',
      value: (row) => hitRate(row.usage),
      cell: (row) => formatShare(hitRate(row.usage)),
    },
    {
      title: 'Wasted',
      hint: 'Paid for again, when it could have been read from the cache',
      value: (row) => row.wasteUsd,
      cell: (row) => (row.wasteUsd > 0 ? formatUsd(row.wasteUsd) : '–'),
    },
    {
      title: 'Spent',
      value: (row) => row.knownCostUsd,
      cell: (row) => (
        <>
          {spendText(row)} {split(row)}
        </>
      ),
    },
  ];
}

export function SpendTable({
  label,
  title,
  rows,
}: {
  label: string;
  title: string;
  rows: readonly NamedSpend[];
}): VNode {
  return (
    <Table<NamedSpend>
      label={label}
      items={rows}
      columns={[{ title, cell: ({ name }) => name }, ...spendColumns(rows)]}
    />
  );
}

interface CausesProps {
  readonly waste: readonly (Omit<CauseWaste, 'missedTokens'> & { readonly remedy?: string })[];
  readonly wasteUsd: number;
}

/** A compaction is meant to cost a miss, so it is not among them. */
export function Causes({ waste, wasteUsd }: CausesProps): VNode | null {
  const causes = waste.filter(({ cause }) => cause !== 'compaction');
  if (causes.length === 0) return null;
  return (
    <section>
      <h2>Why it was paid for again</h2>
      <ul class="causes" aria-label="Waste by cause">
        {causes.map(({ cause, costUsd, misses, remedy }) => (
          <li key={cause}>
            <strong>{WASTE_CAUSES[cause].title}</strong>
            <strong class="number">{formatUsd(costUsd)}</strong>
            <Bar share={(costUsd ?? 0) / (wasteUsd || 1)} tone="waste" />
            <span class="muted">
              {misses === 1 ? 'Once' : `${formatCount(misses)} times`}. {remedy}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useSaved } from './host';

export interface Column<Item> {
  readonly title: string;
  readonly hint?: string;
  readonly cell: (item: Item) => ComponentChildren;
  /** A column of numbers sorts by this. */
  readonly value?: (item: Item) => number | null | undefined;
}

interface TableProps<Item> {
  readonly label: string;
  readonly columns: readonly Column<Item>[];
  readonly items: readonly Item[];
  readonly isCurrent?: (item: Item) => boolean;
  readonly firstRows?: number;
}

const ROWS_AT_A_TIME = 50;

export function Table<Item>({ label, columns, items, isCurrent, firstRows = ROWS_AT_A_TIME }: TableProps<Item>): VNode {
  const [order, setOrder] = useSaved<{ title: string; sign: number } | undefined>(`order of ${label}`, undefined);
  const [limit, setLimit] = useState(firstRows);
  const valueOf = columns.find(({ title }) => title === order?.title)?.value;
  const rank = (item: Item): number => (valueOf?.(item) ?? NaN) * (order?.sign ?? 1);
  // Rows without a value come last, whichever way the column is sorted.
  const sorted = valueOf
    ? items.toSorted((a, b) => Number(Number.isNaN(rank(a))) - Number(Number.isNaN(rank(b))) || rank(a) - rank(b))
    : items;
  const header = ({ title, hint, value }: Column<Item>): VNode => {
    const sign = order?.title === title ? order.sign : 0;
    return (
      <th
        key={title}
        scope="col"
        class={value && 'number'}
        title={hint}
        aria-sort={sign === 0 ? undefined : sign > 0 ? 'ascending' : 'descending'}
      >
        {value ? (
          <button type="button" onClick={() => setOrder({ title, sign: -sign || 1 })}>
            {title}
            <span aria-hidden="true">{sign === 0 ? '' : sign > 0 ? ' ▲' : ' ▼'}</span>
          </button>
        ) : (
          title
        )}
      </th>
    );
  };
  return (
    <div class="table" role="region" aria-label={label} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(header)}</tr>
        </thead>
        <tbody>
          {sorted.slice(0, limit).map((item, index) => (
            <tr key={index} aria-current={isCurrent?.(item) || undefined}>
              {columns.map(({ title, cell, value }) => (
                <td key={title} class={value && 'number'}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {items.length > limit && (
        <button type="button" class="link" onClick={() => setLimit(limit + ROWS_AT_A_TIME * 4)}>
          Show more of the {items.length}
        </button>
      )}
    </div>
  );
}

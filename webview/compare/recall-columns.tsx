import { keptShare, ownRecallText, recallText } from '../../src/core';
import type { Score } from '../../src/service/preview/views';
import { Span } from '../parts';
import type { Column } from '../table';

/** A column for each kind of probe that the rows have. */
export function recallColumns<Row extends Pick<Score, 'recall'>>(rows: readonly Row[]): Column<Row>[] {
  const own: Column<Row> = {
    title: 'Your probes',
    hint: 'Of the probes that you wrote, those still in the prompt. A range where a summary may hold some',
    value: ({ recall }) => recall && keptShare(recall.own),
    cell: (row) => <span class={row.recall?.own.lost ? 'whole dearer' : 'whole'}>{ownRecallText(row)}</span>,
  };
  const derived: Column<Row> = {
    title: 'Facts kept',
    hint: 'Of the ids, paths and values that later turns use, those still in the prompt. A range where a summary may hold some',
    value: ({ recall }) => recall && keptShare(recall.derived),
    cell: (row) => <Span text={recallText(row)} />,
  };
  return [...(rows.some(ownRecallText) ? [own] : []), ...(rows.some(recallText) ? [derived] : [])];
}

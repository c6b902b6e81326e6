import type { VNode } from 'preact';
import {
  type Amounts,
  countOf,
  endOfPath,
  formatCompact,
  formatCount,
  formatShare,
  PART_HINTS,
  spendText,
} from '../../src/core';
import type { ContextRow, ContextView } from '../../src/service/preview/context';
import { LinkButton } from '../controls';
import { act, useQuery } from '../host';
import { Answered, Bar } from '../parts';

const [FIRST_ROWS, FURTHER_ROWS] = [8, 50];

/** Of the bill or, where no price is known, of the tokens sent. */
export function shareOf(part: Amounts, total: Amounts): number {
  return total.knownCostUsd > 0 ? part.knownCostUsd / total.knownCostUsd : part.sentTokens / (total.sentTokens || 1);
}

interface PartTreeProps {
  readonly view: ContextView;
  readonly openId: number | undefined;
  readonly onOpen: (itemId: number | undefined) => void;
  readonly onShow: (key: string, rows: number) => void;
}

export function PartTree({ view, openId, onOpen, onShow }: PartTreeProps): VNode {
  const { rows, total, index } = view;
  const largest = rows[0] ? shareOf(rows[0], total) : 1;
  const isOpen = ({ itemId, shown }: ContextRow): boolean => (itemId === undefined ? shown > 0 : itemId === openId);
  const toggle = (row: ContextRow): void => {
    if (row.itemId !== undefined) onOpen(isOpen(row) ? undefined : row.itemId);
    else onShow(row.key, row.isRest ? row.shown + FURTHER_ROWS : isOpen(row) ? 0 : FIRST_ROWS);
  };
  return (
    <table class="part-tree" aria-label="Parts of the context">
      <thead>
        <tr>
          <th scope="col">Part</th>
          <th scope="col" class="number" title={`Its size in request ${index}`}>
            Tokens in #{index}
          </th>
          <th
            scope="col"
            class="number sent"
            title="How many requests held it. For a group, its most often sent block."
          >
            Same text sent
          </th>
          <th scope="col" class="number" title="Its share of the input bill of every request that held it">
            Cost in all
          </th>
          <th scope="col" class="share">
            Share
          </th>
        </tr>
      </thead>
      <tbody>
        {rows.flatMap((row) => [
          <tr key={`${row.key}${row.isRest ? ' rest' : ''}`} class={`kind-${row.kind} depth-${row.depth}`}>
            <th scope="row">
              <button
                type="button"
                aria-expanded={row.isRest ? undefined : isOpen(row)}
                title={row.depth === 0 ? PART_HINTS[row.kind] : row.title}
                onClick={() => toggle(row)}
              >
                <span class="twisty" aria-hidden="true">
                  {row.isRest ? '' : isOpen(row) ? '▾' : '▸'}
                </span>
                {row.depth === 0 && <span class="key" aria-hidden="true" />}
                <Title row={row} /> <span class="note">{noteOf(row)}</span>
              </button>
            </th>
            <td class="number" title={countOf(row.tokens, 'token')}>
              {row.tokens > 0 ? formatCompact(row.tokens) : '–'}
            </td>
            <td class="number sent" title={`${countOf(row.sentTokens, 'token')} in all`}>
              {row.blocks > 1 && row.timesSent > 1 && 'up to '}
              {formatCount(row.timesSent)}×
            </td>
            <td class="number">{spendText(row)}</td>
            <td class="share">
              <Bar share={shareOf(row, total) / largest} /> <span>{formatShare(shareOf(row, total))}</span>
            </td>
          </tr>,
          row.itemId !== undefined && isOpen(row) && (
            <BlockText key="text" itemId={row.itemId} firstIndex={row.firstIndex ?? 0} />
          ),
        ])}
      </tbody>
      <tfoot>
        <tr>
          <th scope="row">All input</th>
          <td class="number" title={countOf(total.tokens, 'token')}>
            {formatCompact(total.tokens)}
          </td>
          <td class="number sent">{formatCount(view.requests)}×</td>
          <td class="number">{spendText(total)}</td>
          <td class="share" />
        </tr>
      </tfoot>
    </table>
  );
}

/** Where a path does not fit, its folders give way before the file's name does. */
function Title({ row: { title, isRest } }: { row: ContextRow }): VNode {
  const [, folders, name] = /^(\S+)([\\/][^\s\\/]+)$/.exec(endOfPath(title)) ?? [];
  if (folders === undefined) return <span class={isRest ? 'title link' : 'title'}>{endOfPath(title)}</span>;
  return (
    <span class="title path">
      <span class="title folders">{folders}</span>
      <span class="title">{name}</span>
    </span>
  );
}

function noteOf({ kind, calls, blocks, depth, isRest }: ContextRow): string {
  if (depth === 0) return '';
  if (calls !== undefined) return calls === 0 ? 'never called' : `called ${countOf(calls, 'time')}`;
  const noun = kind === 'tool-result' ? 'result' : kind === 'tool-call' ? 'call' : undefined;
  return noun && blocks > 1 && !isRest ? countOf(blocks, noun) : '';
}

function BlockText({ itemId, firstIndex }: { itemId: number; firstIndex: number }): VNode {
  return (
    <tr class="block-text">
      <td colSpan={5}>
        <Answered query={useQuery('contextBlock', itemId)} label="Reading">
          {({ text, range }) => (
            <>
              <p class="muted">
                {text === '' ? 'The file holds no text for this.' : `First sent in request ${firstIndex}.`}{' '}
                {range && <LinkButton onClick={() => act('reveal', range)}>Show in the file</LinkButton>}
              </p>
              {text !== '' && (
                <pre class="code" tabIndex={0}>
                  {text}
                </pre>
              )}
            </>
          )}
        </Answered>
      </td>
    </tr>
  );
}

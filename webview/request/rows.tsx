import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../src/core';
import type { Listing } from '../../src/service/preview/questions';
import type { BreakpointRow, Row } from '../../src/service/preview/views';
import { act, useQuery } from '../host';

const ROW_PIXELS = 22;
const TEXT_PIXELS = 154;
/** Rows are fetched and drawn three of these at a time, so that scrolling meets rows that are already there. */
const PAGE_ROWS = 60;

interface RowsProps {
  readonly listing: Listing;
  readonly count: number;
  /** False for another vendor's model, of whose cache nothing is claimed. */
  readonly hasStates: boolean;
  readonly onToggle: (foldId: number) => void;
}

export function Rows({ listing, count, hasStates, onToggle }: RowsProps): VNode {
  const list = useRef<HTMLDivElement>(null);
  const [page, setPage] = useState(0);
  const [active, setActive] = useState(0);
  const [expanded, setExpanded] = useState<number>();
  const from = Math.max(0, Math.min(page - 1, Math.floor(count / PAGE_ROWS) - 1)) * PAGE_ROWS;
  const fetched = useQuery('rows', { ...listing, from, count: PAGE_ROWS * 3 }).value;
  const block = useQuery('block', expanded === undefined ? undefined : { ...listing, row: expanded });
  useEffect(() => setExpanded(undefined), [JSON.stringify(listing)]);

  const topOf = (index: number): number =>
    index * ROW_PIXELS + (expanded !== undefined && index > expanded ? TEXT_PIXELS : 0);
  const rowAt = (index: number): Row | undefined => fetched?.rows[index - fetched.from];
  async function activate(index: number): Promise<void> {
    const row = rowAt(index);
    setActive(index);
    if (row?.kind === 'fold') return onToggle(row.id);
    if (row?.kind === 'block') setExpanded(expanded === index ? undefined : index);
    const range = expanded === index ? undefined : (await act('block', { ...listing, row: index }))?.range;
    if (range) await act('reveal', range);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const element = list.current;
    const target = {
      ArrowDown: active + 1,
      ArrowUp: active - 1,
      PageDown: active + 15,
      PageUp: active - 15,
      Home: 0,
      End: count - 1,
      Enter: active,
      ' ': active,
    }[event.key];
    if (target === undefined || !element || event.target !== element) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(count - 1, target));
    setActive(next);
    element.scrollTop = Math.max(
      Math.min(element.scrollTop, topOf(next)),
      topOf(next) + ROW_PIXELS - element.clientHeight,
    );
    if (event.key === 'Enter' || event.key === ' ') void activate(next);
  }

  const draw = (row: Row, offset: number): VNode => {
    const index = (fetched?.from ?? 0) + offset;
    const isOpen = row.kind === 'fold' ? row.isOpen : index === expanded;
    return (
      <div
        key={index}
        id={`row-${index}`}
        class="item"
        role="treeitem"
        aria-selected={index === active}
        aria-expanded={row.kind === 'breakpoint' ? undefined : isOpen}
        aria-posinset={index + 1}
        aria-setsize={count}
        style={{ top: `${topOf(index)}px` }}
      >
        <div class={`row ${row.kind} ${hasStates ? row.state : ''}`} onClick={() => void activate(index)}>
          {row.kind === 'breakpoint' ? (
            <span class="excerpt">{breakpointText(row)}</span>
          ) : (
            <BlockCells row={row} hasStates={hasStates} />
          )}
        </div>
        {index === expanded && (
          <pre class="text" tabIndex={0} style={{ height: `${TEXT_PIXELS}px` }}>
            {block.isBusy ? '' : block.value?.text}
          </pre>
        )}
      </div>
    );
  };
  return (
    <div
      class="rows"
      ref={list}
      role="tree"
      aria-label="Blocks of the request"
      tabIndex={0}
      aria-activedescendant={rowAt(active) && `row-${active}`}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setPage(Math.floor(currentTarget.scrollTop / ROW_PIXELS / PAGE_ROWS))}
    >
      <div style={{ height: `${topOf(count)}px` }}>{fetched?.rows.map(draw)}</div>
    </div>
  );
}

function BlockCells({ row, hasStates }: { row: Exclude<Row, BreakpointRow>; hasStates: boolean }): VNode {
  const caveat = row.kind === 'block' ? row.caveat : undefined;
  return (
    <>
      <span class="label">
        {row.kind === 'block' ? row.label : <span aria-hidden="true">{row.isOpen ? '▾' : '▸'}</span>}
      </span>
      <span class="excerpt">{row.kind === 'block' ? row.excerpt : row.text}</span>
      {row.kind === 'block' && row.note && (
        <span class="tag" title={row.note}>
          {row.note}
        </span>
      )}
      <span class="tokens" title={caveat}>
        {caveat && '~'}
        {formatCount(row.tokens)}
      </span>
      {hasStates && <span class="state">{row.state === 'unread' ? 'not read' : row.state}</span>}
    </>
  );
}

function breakpointText({ number, origin, ttl, tokens, minimumTokens, state }: BreakpointRow): string {
  const minimum =
    minimumTokens === null
      ? 'minimum not known'
      : `${state === 'below-minimum' ? 'UNDER the minimum of' : 'minimum'} ${formatCount(minimumTokens)}`;
  return `Breakpoint ${number}${origin ? ` (${origin})` : ''} · ${ttl} · ${formatCount(tokens)} tokens · ${minimum}`;
}

import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { countOf, formatCount } from '../../src/core';
import type { RowFilter, Selection } from '../../src/service/preview/questions';
import type { BlockView, Row } from '../../src/service/preview/views';
import { LinkButton } from '../controls';
import { act, useQuery, useSaved } from '../host';
import { Marked } from '../parts';
import { Filters, isFiltering, NO_FILTER } from './filters';
import { RowCells } from './row-cells';

const ROW_PIXELS = 24;
const TEXT_PIXELS = 216;
/** Rows are fetched and drawn three of these at a time, so that scrolling meets rows that are already there. */
const PAGE_ROWS = 60;

interface RowsProps {
  readonly selection: Selection;
  /** False for a model of whose cache nothing is claimed. */
  readonly hasStates: boolean;
}

/** The blocks of a request. What is open is known by its content, so it stays open in the next request. */
export function Rows({ selection, hasStates }: RowsProps): VNode {
  const list = useRef<HTMLDivElement>(null);
  const [page, setPage] = useState(0);
  const [active, setActive] = useState(0);
  const [filter, setFilter] = useSaved<RowFilter>('filter', NO_FILTER);
  const [unfolded, setUnfolded] = useSaved<string[]>('unfolded', []);
  const [openId, setOpenId] = useSaved<string | undefined>('openBlock', undefined);
  const listing = {
    ...selection,
    unfolded,
    openId,
    // Under a policy the point is what it kept and dropped, which should fit on one screen.
    isOutline: selection.scenario.spec !== 'as-recorded',
    filter: isFiltering(filter) ? filter : undefined,
  };
  const view = useQuery('rows', { ...listing, from: Math.max(0, page - 1) * PAGE_ROWS, count: PAGE_ROWS * 3 }).value;
  const block = useQuery('block', openId === undefined ? undefined : { ...selection, id: openId }).value;
  const { count = 0, from = 0, openRow } = view ?? {};
  useEffect(() => {
    setActive(0);
    if (list.current) list.current.scrollTop = 0;
  }, [JSON.stringify(filter)]);

  const topOf = (index: number): number =>
    index * ROW_PIXELS + (openRow !== undefined && index > openRow ? TEXT_PIXELS : 0);
  // A block that opens near the bottom would otherwise open out of sight.
  const isOpenRowActive = openRow === active;
  useEffect(() => {
    if (isOpenRowActive) moveTo(active);
  }, [openId, isOpenRowActive]);
  const rowAt = (index: number): Row | undefined => view?.rows[index - from];
  async function activate(index: number): Promise<void> {
    const row = rowAt(index);
    setActive(index);
    if (row?.kind === 'block') setOpenId(openId === row.id ? undefined : row.id);
    if (row?.kind === 'fold') {
      setUnfolded(row.isOpen ? unfolded.filter((id) => id !== row.id) : [...unfolded, row.id]);
      setOpenId(undefined);
    }
    const range = row?.kind === 'breakpoint' && (await act('block', { ...selection, id: row.id }))?.range;
    if (range) await act('reveal', range);
  }
  function moveTo(target: number): void {
    const element = list.current as HTMLElement;
    const next = Math.max(0, Math.min(count - 1, target));
    setActive(next);
    element.scrollTop = Math.min(topOf(next), Math.max(element.scrollTop, topOf(next + 1) - element.clientHeight));
  }
  function onKeyDown(event: KeyboardEvent): void {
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
    if (target === undefined || event.target !== list.current) return;
    event.preventDefault();
    moveTo(target);
    if (event.key === 'Enter' || event.key === ' ') void activate(target);
  }

  const draw = (row: Row, offset: number): VNode => {
    const index = from + offset;
    return (
      <div
        key={row.id}
        id={`row-${index}`}
        class="item"
        role="treeitem"
        aria-selected={index === active}
        aria-expanded={row.kind === 'breakpoint' ? undefined : row.kind === 'fold' ? row.isOpen : index === openRow}
        aria-posinset={index + 1}
        aria-setsize={count}
        style={{ top: `${topOf(index)}px` }}
      >
        <div
          class={`row ${row.kind} ${hasStates && !isGuess(row) ? row.state : ''}`}
          onClick={() => void activate(index)}
        >
          <RowCells row={row} largestTokens={view?.largestTokens ?? 0} hasStates={hasStates} found={filter.text} />
        </div>
        {index === openRow && row.kind === 'block' && (
          <div class="opened" style={{ height: `${TEXT_PIXELS}px` }}>
            {block?.id === row.id && <OpenedBlock block={block} isCall={row.label === 'call'} found={filter.text} />}
          </div>
        )}
      </div>
    );
  };
  return (
    <>
      <Filters filter={filter} labels={view?.labels ?? []} onChange={setFilter}>
        {view && listing.filter && `${countOf(count, 'block')}, ${formatCount(view.tokens)} tokens`}
        {!listing.filter && count > PAGE_ROWS / 2 && (
          <LinkButton onClick={() => moveTo(count - 1)}>Go to the end</LinkButton>
        )}
      </Filters>
      {view && count === 0 && <p class="empty">No block of this request matches.</p>}
      <div
        class="rows"
        ref={list}
        role="tree"
        aria-label="Blocks of the request"
        hidden={count === 0}
        tabIndex={0}
        aria-activedescendant={rowAt(active) && `row-${active}`}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => setPage(Math.floor(currentTarget.scrollTop / ROW_PIXELS / PAGE_ROWS))}
      >
        <div style={{ height: `${topOf(count)}px` }}>{view?.rows.map(draw)}</div>
      </div>
    </>
  );
}

/** A tool call and its result are shown side by side, whichever of the two was opened. */
function OpenedBlock({ block, isCall, found }: { block: BlockView; isCall: boolean; found: string }): VNode {
  const { text, counterpartText, range } = block;
  const [call, result] = isCall ? [text, counterpartText] : [counterpartText, text];
  const panes = counterpartText === undefined ? { '': text } : { Call: call, Result: result };
  return (
    <>
      <div class="panes">
        {Object.entries(panes).map(([title, shown]) => (
          <pre key={title} tabIndex={0}>
            {title && <span class="pane-title">{title}</span>}
            <Marked text={shown ?? ''} found={found} />
          </pre>
        ))}
      </div>
      <div class="actions">
        {range && <LinkButton onClick={() => act('reveal', range)}>Show in the file</LinkButton>}
        <LinkButton onClick={() => act('copy', text)}>Copy</LinkButton>
      </div>
    </>
  );
}

/** A breakpoint that we only assumed is not drawn as a fault. */
function isGuess(row: Row): boolean {
  return row.kind === 'breakpoint' && row.origin === 'assumed';
}

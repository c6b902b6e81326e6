import type { VNode } from 'preact';
import { formatCount, formatLifetime } from '../../src/core';
import type { BreakpointRow, Row } from '../../src/service/preview/views';
import { Bar, Marked } from '../parts';

interface CellsProps {
  readonly row: Row;
  readonly largestTokens: number;
  readonly hasStates: boolean;
  /** What was searched for. */
  readonly found: string;
}

export function RowCells({ row, largestTokens, hasStates, found }: CellsProps): VNode {
  if (row.kind === 'breakpoint') return <span class="excerpt">{breakpointText(row)}</span>;
  const caveat = row.kind === 'block' ? row.caveat : undefined;
  return (
    <>
      {row.kind === 'fold' ? (
        <>
          <span class="label" aria-hidden="true">
            {row.isOpen ? '▾' : '▸'}
          </span>
          <span class="excerpt">{row.text}</span>
        </>
      ) : (
        <>
          <span class="label" data-kind={row.label}>
            {row.label === 'result' ? '↳ result' : row.label}
          </span>
          <span class="excerpt" data-kind={row.label}>
            {row.subject && (
              <span class="subject">
                <Marked text={row.subject} found={found} />{' '}
              </span>
            )}
            <Marked text={row.excerpt} found={found} />
          </span>
          {row.note && (
            <span class="tag" title={row.note}>
              {row.note}
            </span>
          )}
        </>
      )}
      <Bar share={row.kind === 'block' ? row.tokens / largestTokens : 0} tone={hasStates ? row.state : ''} />
      <span class="tokens" title={caveat ?? 'Tokens'}>
        {caveat && '~'}
        {formatCount(row.tokens)}
      </span>
      {hasStates && <span class="state">{row.state === 'unread' ? 'not read' : row.state}</span>}
    </>
  );
}

function breakpointText({ number, origin, lifetimeSeconds, tokens, minimumTokens, state }: BreakpointRow): string {
  const name = `Breakpoint ${number}${origin ? ` (${origin})` : ''}`;
  const size = `${formatCount(tokens)} tokens`;
  if (state !== 'below-minimum' || minimumTokens === null)
    return `${name} · caches the ${size} above for ${formatLifetime(lifetimeSeconds)}`;
  const minimum = `under the minimum of ${formatCount(minimumTokens)}`;
  return origin === 'assumed'
    ? `${name} · a marker here would cache nothing yet: ${size}, ${minimum}`
    : `${name} · caches nothing: ${size}, ${minimum}`;
}

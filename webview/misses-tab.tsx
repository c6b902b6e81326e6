import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, formatCompact, formatShare, formatUsd, MISS_CAUSES, sumKnown } from '../src/core';
import type { MissesView, MissRow } from '../src/service/preview/views';
import { LinkButton } from './controls';
import { act, useQuery } from './host';
import { Answered, Figure } from './parts';

const ROWS_AT_A_TIME = 12;

interface MissesProps {
  readonly onShow: (index: number) => void;
}

export function MissesTab({ onShow }: MissesProps): VNode {
  return (
    <Answered query={useQuery('misses', null)} label="Finding misses">
      {(view) => <Misses view={view} onShow={onShow} />}
    </Answered>
  );
}

function Misses({
  view: { groups, requests, inputUsd, isFromUsage },
  onShow,
}: MissesProps & { view: MissesView }): VNode {
  const [open, setOpen] = useState(groups[0]?.misses[0]?.index);
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  if (groups.length === 0) {
    return (
      <p class="empty">
        No cache misses in {countOf(requests, 'request')}: whatever was cached and sent again was read.
      </p>
    );
  }
  const unintended = groups.filter(({ cause }) => cause !== 'compaction');
  const wasteUsd = sumKnown(unintended.map(({ costUsd }) => costUsd));
  return (
    <>
      <div class="headline">
        <span class="cost">
          <strong>{formatUsd(wasteUsd)}</strong>
        </span>
        <span class="figure">
          lost to {countOf(unintended.flatMap(({ misses }) => misses).length, 'miss', 'misses')} in the file as recorded
        </span>
        {wasteUsd !== null && inputUsd ? <Figure value={formatShare(wasteUsd / inputUsd)} label="of input" /> : null}
      </div>
      {groups.map(({ cause, costUsd, misses }) => (
        <section key={cause} aria-label={MISS_CAUSES[cause].title}>
          <div class="line">
            <h2>{MISS_CAUSES[cause].title}</h2>
            <span class="grow muted">{countOf(misses.length, 'miss', 'misses')}</span>
            <strong>{formatUsd(costUsd)}</strong>
          </div>
          <p>{MISS_CAUSES[cause].remedy}</p>
          <ul class="misses">
            {misses.slice(0, limit).map((miss) => (
              <MissItem key={miss.index} miss={miss} isOpen={open === miss.index} onOpen={setOpen} onShow={onShow} />
            ))}
          </ul>
          {misses.length > limit && (
            <LinkButton onClick={() => setLimit(limit + 200)}>
              Show {Math.min(200, misses.length - limit)} more
            </LinkButton>
          )}
        </section>
      ))}
      {isFromUsage && (
        <p class="muted">This log does not hold whole requests, so misses are found from recorded usage.</p>
      )}
    </>
  );
}

function MissItem({
  miss,
  isOpen,
  onOpen,
  onShow,
}: MissesProps & { miss: MissRow; isOpen: boolean; onOpen: (index: number) => void }): VNode {
  const { index, change, missedTokens, costUsd, serverReason } = miss;
  const detail = useQuery('miss', isOpen ? index : undefined).value;
  async function select(): Promise<void> {
    onOpen(index);
    const found = await act('miss', index);
    if (found) await act('reveal', found.range);
  }
  return (
    <li>
      <button type="button" class="miss" aria-expanded={isOpen} onClick={() => void select()}>
        <span class="label">Request {index}</span>
        <span class="grow">
          {change}
          {serverReason && <span class="tag">server: {serverReason}</span>}
        </span>
        <span class="tokens">{formatCompact(missedTokens)} tokens</span>
        <span class="tokens">{formatUsd(costUsd)}</span>
      </button>
      {isOpen && detail && (
        <div class="detail">
          <p>
            <span class="muted">
              Cached by request {detail.parentIndex}. {detail.place && `First difference: ${detail.place}. `}
            </span>
            <LinkButton onClick={() => onShow(index)}>Show the request</LinkButton>
          </p>
          {detail.diff.length > 0 && (
            <pre>
              {detail.diff.map(({ kind, text }, nth) =>
                kind === 'added' ? (
                  <ins key={nth}>{text}</ins>
                ) : kind === 'removed' ? (
                  <del key={nth}>{text}</del>
                ) : (
                  text
                ),
              )}
            </pre>
          )}
        </div>
      )}
    </li>
  );
}

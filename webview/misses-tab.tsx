import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { countOf, formatCompact, formatShare, formatUsd, inSentence, listOf, WASTE_CAUSES } from '../src/core';
import type { MissesView, MissGroup, MissRow } from '../src/service/preview/views';
import { LinkButton } from './controls';
import { act, useQuery, useSaved } from './host';
import { Answered, Bar, TextDiff } from './parts';

const FIRST_ROWS = 5;
const MORE_ROWS = 200;

interface MissesProps {
  readonly onShow: (index: number) => void;
}

export function MissesTab({ onShow }: MissesProps): VNode {
  const query = useQuery('misses', null);
  // Only the cause that led at first opens by itself. One that takes the lead later must not push the page about.
  const firstCause = useRef<MissGroup['cause']>(undefined);
  firstCause.current ??= query.value?.groups[0]?.cause;
  return (
    <Answered query={query} label="Finding misses">
      {(view) => (
        <>
          <Verdict view={view} />
          {view.groups.map((group) => (
            <Cause key={group.cause} group={group} isFirst={group.cause === firstCause.current} onShow={onShow} />
          ))}
          {view.isFromUsage && view.groups.length > 0 && (
            <p class="muted">This log does not hold whole requests, so misses are found from recorded usage.</p>
          )}
        </>
      )}
    </Answered>
  );
}

function Verdict({ view: { waste, requests, inputUsd } }: { view: MissesView }): VNode {
  const { costUsd: wasteUsd, wastefulRequests, unjudgedText } = waste;
  if (wastefulRequests === 0 && unjudgedText)
    return (
      <div class="verdict">
        <h2>Waste cannot be judged</h2>
        <p class="muted">{unjudgedText}</p>
      </div>
    );
  if (wastefulRequests === 0)
    return (
      <div class="verdict">
        <h2>Nothing was wasted in {countOf(requests, 'request')}</h2>
        <p class="muted">Whatever was cached and sent again was read from the cache.</p>
      </div>
    );
  return (
    <div class="verdict">
      <h2>
        {wasteUsd === null ? 'Tokens were' : formatUsd(wasteUsd)} wasted in {wastefulRequests} of{' '}
        {countOf(requests, 'request')}
      </h2>
      <p class="muted">
        They paid in full for text that had been sent before, and could have been read from the cache.
        {wasteUsd !== null && inputUsd ? ` That is ${formatShare(wasteUsd / inputUsd)} of what input cost.` : ''}{' '}
        {unjudgedText}
      </p>
    </div>
  );
}

function Cause({ group, isFirst, onShow }: MissesProps & { group: MissGroup; isFirst: boolean }): VNode {
  const { cause, costUsd, remedies, misses } = group;
  const [open, setOpen] = useSaved(`open miss of ${cause}`, isFirst ? (misses[0]?.index ?? -1) : -1);
  const [limit, setLimit] = useSaved(`shown misses of ${cause}`, FIRST_ROWS);
  const mostTokens = misses.reduce((most, { missedTokens }) => Math.max(most, missedTokens), 1);
  // The open one stays in view, however many dearer ones the log gains.
  const listed = misses.filter(({ index }, rank) => rank < limit || index === open);
  return (
    <section class="card" aria-label={WASTE_CAUSES[cause].title}>
      <div class="line">
        <h3>{WASTE_CAUSES[cause].title}</h3>
        <span class="grow muted">{countOf(misses.length, 'request')}</span>
        {cause === 'compaction' && <span class="muted">not counted as waste</span>}
        <strong class="amount">{formatUsd(costUsd)}</strong>
      </div>
      {remedies.map((remedy) => (
        <p key={remedy.text}>
          {remedies.length > 1 && (
            <span class="muted">
              For {remedy.misses} of them ({formatUsd(remedy.costUsd)}):{' '}
            </span>
          )}
          {remedy.text}
        </p>
      ))}
      {misses.every(({ missedTokens }) => missedTokens === 0) && (
        <p class="muted">Repairing this alone saves nothing, as the same misses have other causes.</p>
      )}
      <ul class="misses">
        {listed.map((miss) => (
          <MissItem
            key={miss.index}
            cause={cause}
            miss={miss}
            share={miss.missedTokens / mostTokens}
            isOpen={open === miss.index}
            onToggle={() => setOpen(open === miss.index ? -1 : miss.index)}
            onShow={onShow}
          />
        ))}
      </ul>
      {misses.length > listed.length && (
        <LinkButton onClick={() => setLimit(limit + MORE_ROWS)}>
          Show {Math.min(MORE_ROWS, misses.length - listed.length)} more
        </LinkButton>
      )}
    </section>
  );
}

interface MissProps extends MissesProps {
  readonly cause: MissGroup['cause'];
  readonly miss: MissRow;
  readonly share: number;
  readonly isOpen: boolean;
  readonly onToggle: () => void;
}

function MissItem({ cause, miss, share, isOpen, onToggle, onShow }: MissProps): VNode {
  const { index, change, missedTokens, costUsd, serverReason, otherCauses } = miss;
  const detail = useQuery('miss', isOpen ? { index, cause } : undefined).value;
  const changedText = detail?.changedText;
  return (
    <li>
      <button type="button" class="miss" aria-expanded={isOpen} onClick={onToggle}>
        <span class="label">
          <span aria-hidden="true">{isOpen ? '▾' : '▸'}</span> Request {index}
        </span>
        <span class="grow">{change}</span>
        <Bar share={share} tone={cause === 'compaction' ? '' : 'waste'} />
        <span class="tokens">{formatCompact(missedTokens)} tokens</span>
        <span class="usd">{formatUsd(costUsd)}</span>
      </button>
      {isOpen && detail && (
        <div class="detail">
          <div class="line">
            <span class="grow muted">
              {cause === 'not-cached' ? 'Already sent' : 'Cached'} by{' '}
              {detail.parentIndex === undefined ? 'a request in the log before' : `request ${detail.parentIndex}`}.{' '}
              {serverReason && `The API's own reason: ${serverReason}. `}
              {detail.place && `First difference: ${detail.place}. `}
              {otherCauses.length > 0 && `The same miss has other causes: ${listOf(otherCauses.map(inSentence))}.`}
            </span>
            <LinkButton onClick={() => onShow(index)}>Show the request</LinkButton>
            <LinkButton onClick={() => act('reveal', detail.range)}>Show in the file</LinkButton>
            {changedText && <LinkButton onClick={() => act('showInSource', [changedText])}>Show in source</LinkButton>}
          </div>
          {miss.lead && <p>{miss.lead}</p>}
          {detail.diff.length > 0 && <TextDiff parts={detail.diff} />}
        </div>
      )}
    </li>
  );
}

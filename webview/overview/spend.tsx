import type { VNode } from 'preact';
import type uPlot from 'uplot';
import { countOf, formatShare, formatUsd, totalUsd, WASTE_CAUSES } from '../../src/core';
import type { Summary } from '../../src/service/preview/summary';
import { axis, Chart, drawing, drawStacks, requestAxis } from '../chart';
import { LinkButton } from '../controls';
import { useQuery } from '../host';
import { Bar } from '../parts';

const MOST_CAUSES = 4;

interface Amount {
  readonly name: string;
  readonly note?: string;
  readonly usd: number | null;
  readonly tone: string;
}

function Amounts({ amounts, ofUsd }: { amounts: readonly Amount[]; ofUsd: number }): VNode {
  return (
    <ul class="amounts">
      {amounts.map(({ name, note, usd, tone }) => (
        <li key={name}>
          <span>
            {name} <span class="muted">{note}</span>
          </span>
          <Bar share={(usd ?? 0) / ofUsd} tone={tone} />
          <strong>{formatUsd(usd)}</strong>
        </li>
      ))}
    </ul>
  );
}

export function SpendByKind({ summary: { cost, omissions } }: { summary: Summary }): VNode | null {
  if (!cost) return null;
  const ofUsd = totalUsd(cost) ?? 0;
  const amounts = [
    { name: 'Reading from the cache', usd: cost.read, tone: 'read' },
    { name: 'Writing to the cache', usd: cost.write, tone: 'written' },
    { name: 'Uncached input', usd: cost.uncached, tone: 'uncached' },
    { name: 'Replies', usd: cost.output, tone: '' },
  ]
    .filter(({ usd }) => usd > 0)
    .map((amount) => ({ ...amount, note: formatShare(amount.usd / ofUsd) }));
  return (
    <section class="card" aria-label="Where the money went">
      <h3>Where the money went</h3>
      <Amounts amounts={amounts} ofUsd={ofUsd} />
      {omissions.length > 0 && <p class="muted">{omissions.join(' ')}</p>}
    </section>
  );
}

export function WasteByCause({ onOpen }: { onOpen: () => void }): VNode {
  const { value: view, error } = useQuery('misses', null);
  // It keeps its place while it waits, or the card beside it would shrink later.
  if (!view)
    return (
      <section class="card" aria-label="What was wasted">
        <h3>What was wasted</h3>
        <p class="muted">{error ?? 'Looking for the causes…'}</p>
      </section>
    );
  const groups = view.groups.filter(
    ({ cause, misses }) => cause !== 'compaction' && misses.some(({ missedTokens }) => missedTokens > 0),
  );
  const [remedy, otherRemedy] = groups[0]?.remedies ?? [];
  const amounts = groups.slice(0, MOST_CAUSES).map(({ cause, costUsd, misses }) => ({
    name: WASTE_CAUSES[cause].title,
    note: countOf(misses.length, 'request'),
    usd: costUsd,
    tone: 'waste',
  }));
  return (
    <section class="card" aria-label="What was wasted">
      <div class="line">
        <h3 class="grow">What was wasted</h3>
        {groups.length > 0 && <LinkButton onClick={onOpen}>Show the misses</LinkButton>}
      </div>
      {groups.length > 0 ? (
        <Amounts amounts={amounts} ofUsd={view.waste.costUsd ?? Infinity} />
      ) : (
        <p>{view.waste.unjudgedText ?? 'Nothing. Whatever was cached and sent again was read from the cache.'}</p>
      )}
      {remedy && groups.length < 3 && (
        <p class="muted">
          {(otherRemedy ?? groups[1]) && `For ${countOf(remedy.misses, 'request')}: `}
          {remedy.text}
        </p>
      )}
      {groups.length > MOST_CAUSES && <p class="muted">And {countOf(groups.length - MOST_CAUSES, 'smaller cause')}.</p>}
    </section>
  );
}

export function SpendByRequest({
  summary,
  onShow,
}: {
  summary: Summary;
  onShow: (index: number) => void;
}): VNode | null {
  const { costsUsd, wastesUsd, cost } = summary;
  if (!cost || costsUsd.length < 2) return null;
  const mostUsd = costsUsd.reduce((most, usd) => Math.max(most, usd), 0);
  const dearest = costsUsd.indexOf(mostUsd);
  const layers = { '--needed': costsUsd.map((usd, index) => usd - (wastesUsd[index] ?? 0)), '--waste': wastesUsd };
  const draw = (plot: uPlot): void => drawStacks(plot, layers, (index) => costsUsd[index] ?? 0);
  return (
    <section class="card whole-row" aria-label="Cost of each request">
      <div class="line">
        <h3>Cost of each request</h3>
        <ul class="legend grow">
          <li>
            <span class="swatch needed" /> {summary.waste.unjudgedRequests > 0 ? 'needed, or not judged' : 'needed'}
          </li>
          <li>
            <span class="swatch waste" /> wasted
          </li>
        </ul>
        <LinkButton onClick={() => onShow(dearest)}>Show the dearest, {formatUsd(mostUsd)}</LinkButton>
      </div>
      <div role="img" aria-label={`The cost of ${countOf(costsUsd.length, 'request')}`}>
        <Chart
          height={150}
          inputs={[summary]}
          onPick={onShow}
          create={() => [
            {
              padding: [8, 6, 0, 0],
              scales: { x: { time: false, range: [-0.5, costsUsd.length - 0.5] }, y: { range: [0, mostUsd * 1.05] } },
              axes: [requestAxis(), axis(formatUsd, { size: 58, space: 30 })],
              series: [{}, { paths: () => null, points: { show: false } }],
              hooks: drawing(draw),
            },
            [[...costsUsd.keys()], [...costsUsd]],
          ]}
        />
      </div>
    </section>
  );
}

// Draws from sizes alone and asks nothing of the editor, so that any page can show it.
import { Fragment, type VNode } from 'preact';
import { countOf, formatCount, formatLifetime, formatShare, formatUsd } from '../../src/core';
import type { Band, BreakpointUse, Fate, LayersPicture, Rhythm, Stack } from '../../src/service/preview/layers/views';
import './picture.css';

const RHYTHMS: Readonly<Record<Rhythm, string>> = {
  never: 'never changes',
  'by-group': 'changes by group',
  'by-conversation': 'per conversation',
  grows: 'grows at its end',
  rarely: 'changes now and then',
  'by-turn': 'new each turn',
  'by-call': 'new each call',
  unknown: '',
};
const FATES: Readonly<Record<Fate, string>> = { read: 'read', written: 'written', uncached: 'paid in full' };
const EVERY_FATE = ['read', 'written', 'uncached'] as const;

/** In pixels. The heights are worked out here, so that the ribbons need not measure anything. */
const HEIGHT = { least: 40, shared: 120, breakpoint: 22, warning: 22, gap: 3 };
/** A band counts as wholly of one fate from this share. */
const WHOLLY = 0.995;

const tokensOf = ({ tokens }: Band): number => tokens.read + tokens.written + tokens.uncached;

export function Picture({ picture: { sent, advised, prices } }: { picture: LayersPicture }): VNode {
  const stacks = advised ? [sent, advised] : [sent];
  const mostTokens = Math.max(...stacks.map(({ bands }) => bands.reduce((sum, band) => sum + tokensOf(band), 0)), 1);
  const [left = [], right] = stacks.map((stack) => placed(stack, mostTokens));
  const mostUsd = Math.max(...stacks.map(({ costUsd }) => costUsd ?? 0));
  return (
    <figure class={`layers-picture ${advised ? 'has-two' : ''}`}>
      <Key prices={prices} />
      <Side title="As sent" stack={sent} rows={left} mostUsd={mostUsd} />
      {right && <Ribbons left={left} right={right} />}
      {advised && right && <Side title="As it could be sent" stack={advised} rows={right} mostUsd={mostUsd} />}
    </figure>
  );
}

interface Row {
  readonly band: Band;
  readonly top: number;
  readonly height: number;
  /** The steady tokens below it that its changes keep from being read. */
  readonly spoiledTokens: number;
}

function placed({ bands }: Stack, mostTokens: number): Row[] {
  const isSteady = ({ rhythm }: Band): boolean => rhythm === 'never' || rhythm === 'by-group';
  const first = bands.findIndex((band) => !isSteady(band) && band.rhythm !== 'unknown');
  const spoiled = bands
    .slice(first + 1)
    .filter((band) => first >= 0 && isSteady(band) && band.tokens.read < tokensOf(band) / 2)
    .reduce((sum, band) => sum + tokensOf(band), 0);
  let next = 0;
  return bands.map((band, at) => {
    const [top, height] = [next, Math.round(HEIGHT.least + (HEIGHT.shared * tokensOf(band)) / mostTokens)];
    const spoiledTokens = at === first ? Math.round(spoiled) : 0;
    next += height + HEIGHT.gap + band.breakpoints.length * (HEIGHT.breakpoint + HEIGHT.gap);
    if (spoiledTokens > 0) next += HEIGHT.warning + HEIGHT.gap;
    return { band, top, height, spoiledTokens };
  });
}

function Side(props: { title: string; stack: Stack; rows: readonly Row[]; mostUsd: number }): VNode {
  const { title, stack, rows, mostUsd } = props;
  const { costUsd } = stack;
  return (
    <section class="side" aria-label={title}>
      <div class="bill">
        <h3>{title}</h3>
        <span>
          {costUsd === null ? (
            'price not known'
          ) : (
            <>
              <strong>{formatUsd(costUsd)}</strong> a request
            </>
          )}
        </span>
        <span class="cost-bar" aria-hidden="true">
          {stack.bands.map((band) => (
            <span
              key={band.key}
              class={band.rhythm}
              style={{ width: `${((band.costUsd ?? 0) / (mostUsd || 1)) * 100}%` }}
            />
          ))}
        </span>
      </div>
      <ol style={{ gap: `${HEIGHT.gap}px` }}>
        {rows.map(({ band, height, spoiledTokens }) => (
          <Fragment key={band.key}>
            <li class={`band ${band.rhythm}`} style={{ height: `${height}px` }}>
              <BandLabel band={band} />
            </li>
            {spoiledTokens > 0 && (
              <li class="spoils" style={{ height: `${HEIGHT.warning}px` }}>
                ↓ so {countOf(spoiledTokens, 'steady token')} <span class="if-wide">below</span> miss the cache
              </li>
            )}
            {band.breakpoints.map((use, at) => (
              <BreakpointLine key={at} use={use} />
            ))}
          </Fragment>
        ))}
        {stack.bands.every(({ breakpoints }) => breakpoints.length === 0) && (
          <li class="breakpoint-line is-wasted">
            <span>
              <strong>no breakpoint</strong>, so nothing is cached
            </span>
          </li>
        )}
      </ol>
    </section>
  );
}

export function BandLabel({ band }: { band: Band }): VNode {
  const { name, number, rhythm, variety, movedTo, tokens, costUsd } = band;
  const total = tokensOf(band);
  const fate = EVERY_FATE.reduce((most, each) => (tokens[each] > tokens[most] ? each : most));
  const shareOf = (each: Fate): number => tokens[each] / (total || 1);
  const often = rhythm === 'by-group' && variety ? `one of ${formatCount(variety)} texts` : RHYTHMS[rhythm];
  const facts = [often, countOf(Math.round(total), 'token')].filter(Boolean).join(' · ');
  return (
    <div class="band-label">
      <span class="band-name" title={[number && `Section ${number}: `, name, movedTo && `, ${movedTo}`].join('')}>
        <strong>{name}</strong> {movedTo && <em>{movedTo}</em>}
      </span>
      <span class="band-cost">{costUsd !== null && formatUsd(costUsd)}</span>
      <span class="band-facts" title={facts}>
        {facts}
      </span>
      <span
        class="band-fate"
        title={EVERY_FATE.map((each) => `${formatShare(shareOf(each))} ${FATES[each]}`).join(', ')}
      >
        {shareOf(fate) < WHOLLY && `${Math.round(shareOf(fate) * 100)}% `}
        {FATES[fate]}
        <span class="fates" aria-hidden="true">
          {EVERY_FATE.map((each) => (
            <span key={each} class={each} style={{ width: `${shareOf(each) * 100}%` }} />
          ))}
        </span>
      </span>
    </div>
  );
}

export function BreakpointLine({ use, isOfOne }: { use: BreakpointUse; isOfOne?: boolean }): VNode {
  const { written, read, tooShort, lifetimeSeconds, isAutomatic } = use;
  const times = (count: number, verb: string): string =>
    count === 0 ? `never ${verb}` : `${verb} ${formatCount(count)}×`;
  // A breakpoint may only ever read what another wrote, a request earlier.
  const usual = [...(written > 0 ? [times(written, 'written')] : []), times(read, 'read')].join(', ');
  const counts = isOfOne ? (written > 0 ? 'written' : 'read') : usual;
  const isUnused = written + read === 0;
  const hint = [
    `All above it is kept for ${formatLifetime(lifetimeSeconds)} after its last use.`,
    isAutomatic ? 'The API places it.' : '',
    tooShort > 0 ? `In ${countOf(tooShort, 'request')}, that was less than the model will cache.` : '',
  ];
  return (
    <li
      class={`breakpoint-line ${isUnused || (read === 0 && written > 1) ? 'is-wasted' : ''}`}
      style={{ height: `${HEIGHT.breakpoint}px` }}
      title={hint.join(' ').trim()}
    >
      <span>
        <strong>breakpoint</strong> {isUnused ? 'too early to cache' : counts}
        <span class="if-wide"> · kept {formatLifetime(lifetimeSeconds)}</span>
      </span>
    </li>
  );
}

function Ribbons({ left, right }: Record<'left' | 'right', readonly Row[]>): VNode {
  const hasMoved = left.some(({ band }, at) => band.key !== right[at]?.band.key);
  const height = Math.max(...[...left, ...right].map((row) => row.top + row.height));
  return (
    <svg class="ribbons" viewBox={`0 0 100 ${height}`} height={height} preserveAspectRatio="none" aria-hidden="true">
      {left.map((from) => {
        const to = right.find(({ band }) => band.key === from.band.key);
        if (!to || !hasMoved) return null;
        const [start, end] = [from.top + from.height, to.top + to.height];
        const path = `M0 ${from.top}C50 ${from.top} 50 ${to.top} 100 ${to.top}V${end}C50 ${end} 50 ${start} 0 ${start}Z`;
        return <path key={from.band.key} class={to.band.rhythm} d={path} />;
      })}
    </svg>
  );
}

function Key({ prices }: Pick<LayersPicture, 'prices'>): VNode {
  const times = (multiples: readonly number[] = []): string =>
    multiples.length > 0
      ? `, at ${multiples.map((each) => `${Number(each.toPrecision(3))}×`).join(' or ')} the price`
      : '';
  return (
    <figcaption>
      <span class="scale">
        never changes
        <span aria-hidden="true">
          {['never', 'by-group', 'by-conversation', 'by-turn', 'by-call'].map((rhythm) => (
            <i key={rhythm} class={rhythm} />
          ))}
        </span>
        new each call
      </span>
      <span>
        <i class="read" /> <strong>read</strong> from the cache{times(prices && [prices.read])}
      </span>
      <span>
        <i class="written" /> <strong>written</strong> to it{times(prices?.written)}
      </span>
      <span>
        <i class="uncached" /> <strong>paid in full</strong>
      </span>
    </figcaption>
  );
}

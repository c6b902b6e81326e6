import type { VNode } from 'preact';
import { formatCompact } from '../../src/core';
import type { MakeUpChart } from '../../src/service/preview/context';
import { LinkButton } from '../controls';

interface MakeUpProps {
  readonly chart: MakeUpChart;
  readonly requests: number;
  readonly index: number;
  readonly isPicked: boolean;
  /** Without an index: the newest. */
  readonly onPick: (index: number | undefined) => void;
}

/** Tokens by request, stacked by kind. An unseen slider lies over it, for the pointer and the keyboard alike. */
export function MakeUp({ chart, requests, index, isPicked, onPick }: MakeUpProps): VNode {
  const { layers, peakTokens, misses, compactions } = chart;
  const columns = layers[0]?.tokens.length ?? 1;
  let below = Array.from({ length: columns }, () => 0);
  const bands = layers.map(({ kind, tokens }) => {
    const top = below.map((base, column) => base + (tokens[column] ?? 0));
    const path = `M0 0${top.map((y, x) => `V${y}H${x + 1}`).join('')}${below
      .map((y, x) => `V${y}H${x}`)
      .reverse()
      .join('')}z`;
    below = top;
    return { kind, path };
  });
  const marks = (sign: string, marked: readonly number[]): VNode[] =>
    marked.map((column) => (
      <span
        key={column}
        class="mark"
        style={{
          left: `${((column + 0.5) / columns) * 100}%`,
          bottom: `${((below[column] ?? 0) / peakTokens) * 100}%`,
        }}
      >
        {sign}
      </span>
    ));
  return (
    <figure class="make-up">
      <div class="scale" aria-hidden="true">
        <span>{formatCompact(peakTokens)}</span>
        <span>0</span>
      </div>
      <div class="plot">
        <svg viewBox={`0 0 ${columns} ${peakTokens}`} preserveAspectRatio="none" aria-hidden="true">
          {bands.map(({ kind, path }) => (
            <path key={kind} class={`kind-${kind}`} d={path} />
          ))}
        </svg>
        <div aria-hidden="true">
          {marks('▼', misses)}
          {marks('◆', compactions)}
          <span class="cursor" style={{ left: `${((index + 0.5) / requests) * 100}%` }} />
        </div>
        <input
          type="range"
          aria-label="Request whose tokens are shown"
          min={0}
          max={requests - 1}
          value={index}
          onInput={({ currentTarget }) => onPick(currentTarget.valueAsNumber)}
        />
      </div>
      <figcaption class="legend">
        <span class="grow">
          Tokens in each request. Click to pick one.{' '}
          {isPicked && <LinkButton onClick={() => onPick(undefined)}>Newest</LinkButton>}
        </span>
        {misses.length > 0 && <span>▼ cache miss</span>}
        {compactions.length > 0 && <span>◆ compaction</span>}
      </figcaption>
    </figure>
  );
}

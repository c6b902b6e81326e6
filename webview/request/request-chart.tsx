import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type uPlot from 'uplot';
import { countOf, formatCompact } from '../../src/core';
import type { Overview } from '../../src/service/preview/views';
import { axis, Chart, drawing, drawStacks, requestAxis, themeColour } from '../chart';
import { LinkButton } from '../controls';

interface RequestChartProps {
  readonly overview: Overview;
  readonly index: number;
  readonly onPick: (index: number) => void;
}

const LAYER_NAMES = { read: 'read from cache', written: 'written to it', uncached: 'uncached' };

function drawBars(plot: uPlot, { read, written, uncached, missIndexes }: Overview): void {
  const { ctx, bbox } = plot;
  const width = bbox.width / read.length;
  const yOf = (tokens: number): number => plot.valToPos(tokens, 'y', true);
  const paid = (index: number): number => (written[index] ?? 0) + (uncached[index] ?? 0);
  drawStacks(plot, { '--read': read, '--written': written, '--uncached': uncached }, paid);
  ctx.fillStyle = themeColour('--vscode-foreground');
  const size = (missIndexes.length > bbox.width / 12 ? 1.5 : 3.5) * devicePixelRatio;
  for (const index of missIndexes) {
    const [x, y] = [bbox.left + (index + 0.5) * width, yOf((read[index] ?? 0) + paid(index)) - 2 * devicePixelRatio];
    ctx.fill(new Path2D(`M${x} ${y}l${-size} ${-size * 1.7}h${size * 2}z`));
  }
}

function underline(plot: uPlot, indexes: readonly number[], width: number): void {
  const { ctx, bbox } = plot;
  ctx.fillStyle = themeColour('--vscode-foreground');
  for (const index of indexes)
    ctx.fillRect(
      plot.valToPos(index, 'x', true) - width / 2,
      bbox.top + bbox.height + devicePixelRatio,
      width,
      3 * devicePixelRatio,
    );
}

export function RequestChart({ overview, index, onPick }: RequestChartProps): VNode {
  const selected = useRef(index);
  selected.current = index;
  const { read, peakTokens, missIndexes, conversations } = overview;
  const last = read.length - 1;
  const draw = (plot: uPlot): void => {
    const { ctx, bbox } = plot;
    const width = Math.max(bbox.width / read.length, 3 * devicePixelRatio);
    drawBars(plot, overview);
    if (conversations.length > 1)
      underline(plot, conversations.find(({ indexes }) => indexes.includes(selected.current))?.indexes ?? [], width);
    ctx.strokeStyle = themeColour('--vscode-foreground');
    ctx.lineWidth = devicePixelRatio;
    ctx.strokeRect(plot.valToPos(selected.current, 'x', true) - width / 2, bbox.top, width, bbox.height);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const page = Math.ceil(read.length / 10);
    const target = {
      ArrowLeft: index - 1,
      ArrowDown: index - 1,
      ArrowRight: index + 1,
      ArrowUp: index + 1,
      PageDown: index - page,
      PageUp: index + page,
      Home: 0,
      End: last,
    }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    onPick(Math.max(0, Math.min(last, target)));
  };
  const nextMiss = missIndexes.find((other) => other > index) ?? missIndexes[0];
  return (
    <>
      <div
        role="slider"
        tabIndex={0}
        aria-label="Tokens per request"
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={index}
        aria-valuetext={`Request ${index}`}
        onKeyDown={onKeyDown}
      >
        <Chart
          height={104}
          inputs={[overview]}
          redrawOn={index}
          onPick={onPick}
          create={() => [
            {
              padding: [6, 6, 0, 0],
              scales: { x: { time: false, range: [-0.5, last + 0.5] }, y: { range: [0, peakTokens * 1.12] } },
              axes: [requestAxis(), axis(formatCompact, { size: 42, space: 24 })],
              series: [{}, { paths: () => null, points: { show: false } }],
              hooks: drawing(draw),
            },
            [[...read.keys()], [...read]],
          ]}
        />
      </div>
      <ul class="legend">
        <li>Tokens:</li>
        {Object.entries(LAYER_NAMES).map(([state, name]) => (
          <li key={state}>
            <span class={`swatch ${state}`} />
            {name}
          </li>
        ))}
        {conversations.length > 1 && <li>▁ this conversation</li>}
        {nextMiss !== undefined && (
          <li>
            <span aria-hidden="true">▼</span> {countOf(missIndexes.length, 'miss', 'misses')}
            <LinkButton label="Next miss" onClick={() => onPick(nextMiss)}>
              next
            </LinkButton>
          </li>
        )}
      </ul>
    </>
  );
}

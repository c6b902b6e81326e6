import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

export function themeColour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(name).trim();
}

/** An axis in the editor's colours. */
export function axis(format: (value: number) => string, options: uPlot.Axis = {}): uPlot.Axis {
  return {
    stroke: themeColour('--muted'),
    font: `11px ${themeColour('--vscode-font-family')}`,
    grid: { stroke: themeColour('--grid'), width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map((value) => (value === null ? '' : format(value))),
    ...options,
  };
}

/** uPlot remembers the canvas's styles, so drawing of our own must leave them as they were. */
export function drawing(draw: (plot: uPlot) => void): uPlot.Hooks.Arrays {
  const guarded = (plot: uPlot): void => {
    plot.ctx.save();
    plot.ctx.setLineDash([]);
    draw(plot);
    plot.ctx.restore();
  };
  return { draw: [guarded] };
}

/**
 * Stacked bars, one layer for each colour variable. Where requests outnumber pixels, the one with the most `weightOf`
 * stands for its column, so that no miss is hidden.
 */
export function drawStacks(
  plot: uPlot,
  layers: Readonly<Record<string, readonly number[]>>,
  weightOf: (index: number) => number,
): void {
  const { ctx, bbox } = plot;
  const count = plot.data[0].length;
  const width = bbox.width / count;
  const stride = Math.ceil(1 / width);
  const gap = width > 4 * devicePixelRatio ? Math.max(devicePixelRatio, width * 0.12) : 0;
  const coloured = Object.entries(layers).map(([name, values]) => ({ colour: themeColour(name), values }));
  const yOf = (value: number): number => plot.valToPos(value, 'y', true);
  const xOf = (index: number): number => Math.round(bbox.left + Math.min(index, count) * width + gap / 2);
  for (let first = 0; first < count; first += stride) {
    let index = first;
    for (let other = first + 1; other < first + stride; other++) if (weightOf(other) > weightOf(index)) index = other;
    let below = 0;
    for (const { values, colour } of coloured) {
      const above = below + (values[index] ?? 0);
      ctx.fillStyle = colour;
      ctx.fillRect(xOf(first), yOf(above), xOf(first + stride) - xOf(first) - gap, yOf(below) - yOf(above));
      below = above;
    }
  }
}

const WHOLE_STEPS = [1, 10, 100, 1000, 10_000, 100_000].flatMap((unit) => [unit, unit * 2, unit * 5]);

export function requestAxis(): uPlot.Axis {
  return axis((value) => (value < 0 ? '' : String(value)), { size: 22, grid: { show: false }, incrs: WHOLE_STEPS });
}

interface ChartProps {
  readonly height: number;
  /** Called again when `inputs` or the theme change. */
  readonly create: () => [Omit<uPlot.Options, 'width' | 'height'>, uPlot.AlignedData];
  readonly inputs: readonly unknown[];
  /** Changes what hooks draw, and nothing else. */
  readonly redrawOn?: unknown;
  readonly onPick?: (index: number) => void;
}

export function Chart({ height, create, inputs, redrawOn, onPick }: ChartProps): VNode {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [theme, setTheme] = useState(0);
  useEffect(() => {
    const observer = new MutationObserver(() => setTheme((count) => count + 1));
    observer.observe(document.documentElement, { attributeFilter: ['style'] });
    observer.observe(document.body, { attributeFilter: ['class'] });
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    const parent = element.current;
    if (!parent) return undefined;
    const [options, data] = create();
    const cursor = { y: false, points: { show: false }, drag: { x: false, y: false } };
    const made = (plot.current = new uPlot(
      { width: parent.clientWidth, height, legend: { show: false }, cursor, ...options },
      data,
      parent,
    ));
    const observer = new ResizeObserver(
      () => parent.clientWidth > 0 && made.setSize({ width: parent.clientWidth, height }),
    );
    observer.observe(parent);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [...inputs, theme]);
  useEffect(() => {
    if (plot.current?.status === 1) plot.current.redraw(false);
  }, [redrawOn]);
  const pick = ({ clientX }: MouseEvent): void => {
    const made = plot.current;
    if (made) onPick?.(made.posToIdx(clientX - made.over.getBoundingClientRect().left));
  };
  return <div class="chart" ref={element} style={{ height: `${height}px` }} onClick={pick} />;
}

export interface Line {
  readonly label: string;
  readonly values: readonly number[];
}

const COLOURS = ['--vscode-charts-blue', '--written', '--read', '--vscode-charts-purple', '--vscode-charts-red'];
const DASHES = [[], [7, 3], [2, 3], [10, 3, 2, 3], [4, 6]];
export const MOST_LINES = COLOURS.length;

interface LineChartProps {
  readonly label: string;
  readonly xs: readonly number[];
  readonly lines: readonly Line[];
  readonly format: (value: number) => string;
  /** With this the x axis is logarithmic, and not a count of requests. */
  readonly formatX?: (value: number) => string;
  readonly mark?: { readonly x: number; readonly text: string };
  readonly onPick?: (index: number) => void;
}

/** Each line has its own dash as well as its own colour. */
export function LineChart({ label, xs, lines, format, formatX, mark, onPick }: LineChartProps): VNode {
  const drawMark = (plot: uPlot): void => {
    if (!mark) return;
    const { ctx, bbox } = plot;
    const x = plot.valToPos(mark.x, 'x', true);
    const isLate = x > bbox.left + bbox.width / 2;
    ctx.fillStyle = themeColour('--vscode-foreground');
    ctx.fillRect(x, bbox.top, devicePixelRatio, bbox.height);
    ctx.textAlign = isLate ? 'right' : 'left';
    ctx.fillText(mark.text, x + (isLate ? -5 : 5) * devicePixelRatio, bbox.top + bbox.height - 10 * devicePixelRatio);
  };
  const create: ChartProps['create'] = () => [
    {
      scales: {
        x: { time: false, distr: formatX ? 3 : 1, range: (_, min, max) => [min, max] },
        y: { range: (_, min, max) => [Math.min(0, min), Math.max(0, max) * 1.04 || 1] },
      },
      axes: [
        formatX
          ? axis(formatX, {
              size: 22,
              grid: { show: false },
              splits: () => xs.filter((_, index) => index % 2 === 0),
              filter: (_, splits) => splits,
            })
          : requestAxis(),
        axis(format, { size: 56 }),
      ],
      series: [
        {},
        ...lines.map((_, index) => ({
          stroke: themeColour(COLOURS[index] ?? ''),
          dash: DASHES[index],
          width: 2,
          points: { show: formatX !== undefined },
        })),
      ],
      hooks: drawing(drawMark),
    },
    [[...xs], ...lines.map(({ values }) => [...values])],
  ];
  const ends = lines.map((line) => `${line.label} ends at ${format(line.values.at(-1) ?? 0)}`).join('; ');
  return (
    <>
      <div role="img" aria-label={`${label}: ${ends}`}>
        <Chart height={170} create={create} inputs={[JSON.stringify([xs, lines, mark])]} onPick={onPick} />
      </div>
      <ul class="legend">
        {lines.map((line, index) => (
          <li key={line.label}>
            <svg width="24" height="8" aria-hidden="true">
              <path
                d="M0 4h24"
                stroke={`var(${COLOURS[index]})`}
                stroke-width="2"
                stroke-dasharray={DASHES[index]?.join(' ')}
              />
            </svg>
            {line.label}
          </li>
        ))}
      </ul>
    </>
  );
}

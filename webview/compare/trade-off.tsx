import type { VNode } from 'preact';
import { formatShare, formatUsd } from '../../src/core';

export interface Point {
  /** Its number in the table. */
  readonly number: number;
  readonly name: string;
  readonly costUsd: number;
  readonly keptShare: number;
  /** If every summary holds what it stands for. */
  readonly mostKeptShare: number;
  readonly isAdvised: boolean;
  readonly onPick: () => void;
}

/** Points nearer than this, in percent of the plot, share a label. */
const [NEAR_X, NEAR_Y] = [7, 7];
/** A policy dearer than this many times the baseline sits at the top edge, so that the cheap ones can be told apart. */
const MOST_TIMES_BASELINE = 1.75;
const STEPS = [0, 1, 2, 3, 4, 5];

const percent = (value: number): string => `${value}%`;

/** Cost against facts kept. The table beside it says the same for a screen reader. */
export function TradeOff({
  points,
  baselineUsd,
  measure,
}: {
  points: readonly Point[];
  baselineUsd: number;
  measure: string;
}): VNode {
  const costs = [baselineUsd, ...points.map(({ costUsd }) => costUsd)];
  const [leastUsd, dearestUsd] = [Math.min(...costs), Math.max(...costs)];
  const mostUsd = Math.min(dearestUsd, baselineUsd * MOST_TIMES_BASELINE);
  const margin = (mostUsd - leastUsd || mostUsd || 1) * 0.1;
  const yOf = (usd: number): number =>
    ((mostUsd + margin - Math.min(usd, mostUsd)) / (mostUsd - leastUsd + 2 * margin)) * 100;
  const fewestKept = Math.min(...points.map(({ keptShare }) => keptShare));
  const leftShare = [0.9, 0.75, 0.5].find((share) => share <= fewestKept) ?? 0;
  const xOf = (share: number): number => 3 + ((share - leftShare) / (1 - leftShare)) * 94;
  const clusters: [Point, ...Point[]][] = [];
  for (const point of points) {
    const cluster = clusters.find(
      ([{ keptShare, costUsd }]) =>
        Math.abs(xOf(keptShare) - xOf(point.keptShare)) < NEAR_X &&
        Math.abs(yOf(costUsd) - yOf(point.costUsd)) < NEAR_Y,
    );
    if (cluster) cluster.push(point);
    else clusters.push([point]);
  }
  const baselineY = yOf(baselineUsd);
  const ticks = [baselineUsd, ...[leastUsd, mostUsd].filter((usd) => Math.abs(yOf(usd) - baselineY) > NEAR_Y)];
  return (
    <div
      class="trade-off"
      role="img"
      aria-label={`Cost against ${measure.toLowerCase()} kept, for ${points.length} policies`}
    >
      <svg>
        <rect class="saving" width="100%" y={percent(baselineY)} height={percent(100 - baselineY)} />
        {STEPS.map((step) => leftShare + ((1 - leftShare) * step) / (STEPS.length - 1)).map((share) => (
          <g key={share}>
            <line class="grid" x1={percent(xOf(share))} x2={percent(xOf(share))} y1="0" y2="100%" />
            <text x={percent(xOf(share))} y="100%" dy="15" text-anchor="middle">
              {formatShare(share)}
            </text>
          </g>
        ))}
        {ticks.map((usd) => (
          <text key={usd} x="-6" y={percent(yOf(usd))} dy="4" text-anchor="end">
            {formatUsd(usd)}
            {usd === mostUsd && dearestUsd > mostUsd && '+'}
          </text>
        ))}
        <line class="baseline" x1="0" x2="100%" y1={percent(baselineY)} y2={percent(baselineY)} />
        <text x="-6" y="0" text-anchor="end">
          Cost
        </text>
        <text x="50%" y="100%" dy="31" text-anchor="middle">
          {measure} kept. Below the dashed line is cheaper than now.
        </text>
        {points.map(({ name, costUsd, keptShare, mostKeptShare, isAdvised, onPick }) => {
          const [x, y] = [percent(xOf(keptShare)), percent(yOf(costUsd))];
          return (
            <g key={name} class={`point ${isAdvised ? 'advised' : ''}`} onClick={onPick}>
              <title>{`${name}: ${formatUsd(costUsd)}, keeps ${formatShare(keptShare)}`}</title>
              <line x1={x} x2={percent(xOf(mostKeptShare))} y1={y} y2={y} />
              <circle cx={x} cy={y} r={isAdvised ? 7 : 5} />
            </g>
          );
        })}
        {clusters.map((cluster) => {
          const [{ keptShare, costUsd, name }] = cluster;
          // Beside its point, since a label above one would lie on the next.
          const isOnLeft = xOf(keptShare) > 50;
          return (
            <text
              key={name}
              class="name"
              x={percent(xOf(keptShare))}
              y={percent(yOf(costUsd))}
              dx={isOnLeft ? -10 : 10}
              dy="-2"
              text-anchor={isOnLeft ? 'end' : 'start'}
            >
              {cluster.map(({ number }) => number).join(', ')}
            </text>
          );
        })}
      </svg>
    </div>
  );
}

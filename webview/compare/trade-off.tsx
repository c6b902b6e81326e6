import type { VNode } from 'preact';
import { formatShare, formatUsd } from '../../src/core';

export interface Point {
  /** Its number in the table, if it has one. */
  readonly number?: number;
  readonly name: string;
  readonly costUsd: number;
  readonly keptShare: number;
  /** If every summary holds what it stands for. */
  readonly mostKeptShare?: number;
  readonly isMarked: boolean;
  readonly onPick: () => void;
}

/** Points nearer than this, in percent of the plot, share a label. */
const [NEAR_X, NEAR_Y] = [5, 8];
const SHARES = [0, 0.25, 0.5, 0.75, 1];

/** Cost against facts kept. The table beside it says the same for a screen reader. */
export function TradeOff({ points, baselineUsd }: { points: readonly Point[]; baselineUsd: number }): VNode {
  const costs = [baselineUsd, ...points.map(({ costUsd }) => costUsd)];
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const margin = (most - least) * 0.1 || most * 0.1 || 1;
  const [bottom, top] = [Math.max(0, least - margin), most + margin];
  const yOf = (usd: number): number => ((top - usd) / (top - bottom)) * 100;
  const clusters: Point[][] = [];
  for (const point of points.filter(({ number }) => number !== undefined)) {
    const isNear = ([first]: Point[]): boolean =>
      first !== undefined &&
      Math.abs(first.keptShare - point.keptShare) * 100 < NEAR_X &&
      Math.abs(yOf(first.costUsd) - yOf(point.costUsd)) < NEAR_Y;
    const cluster = clusters.find(isNear);
    if (cluster) cluster.push(point);
    else clusters.push([point]);
  }
  const ticks = [baselineUsd, ...[least, most].filter((usd) => Math.abs(yOf(usd) - yOf(baselineUsd)) > NEAR_Y)];
  const percent = (value: number): string => `${value}%`;
  return (
    <div class="trade-off" role="img" aria-label={`Cost against facts kept, for ${points.length} policies`}>
      <svg>
        <rect
          class="saving"
          x="0"
          width="100%"
          y={percent(yOf(baselineUsd))}
          height={percent(100 - yOf(baselineUsd))}
        />
        {SHARES.map((share) => (
          <g key={share}>
            <line class="grid" x1={percent(share * 100)} x2={percent(share * 100)} y1="0" y2="100%" />
            <text x={percent(share * 100)} y="100%" dy="15" text-anchor="middle">
              {formatShare(share)}
            </text>
          </g>
        ))}
        {ticks.map((usd) => (
          <text key={usd} x="-10" y={percent(yOf(usd))} dy="4" text-anchor="end">
            {formatUsd(usd)}
          </text>
        ))}
        <line class="baseline" x1="0" x2="100%" y1={percent(yOf(baselineUsd))} y2={percent(yOf(baselineUsd))} />
        <text x="50%" y="100%" dy="30" text-anchor="middle">
          Facts kept. Lower right is better; in the green is cheaper than now.
        </text>
        {points.map(({ name, costUsd, keptShare, mostKeptShare = keptShare, isMarked, onPick }) => (
          <g key={name} class={`point ${isMarked ? 'marked' : ''}`} onClick={onPick}>
            <title>{`${name}: ${formatUsd(costUsd)}, keeps ${formatShare(keptShare)}`}</title>
            <line
              x1={percent(keptShare * 100)}
              x2={percent(mostKeptShare * 100)}
              y1={percent(yOf(costUsd))}
              y2={percent(yOf(costUsd))}
            />
            <circle cx={percent(keptShare * 100)} cy={percent(yOf(costUsd))} r={isMarked ? 6 : 4.5} />
          </g>
        ))}
        {clusters.map((cluster) => {
          const { keptShare, costUsd, name } = cluster[0] as Point;
          const isRight = keptShare > 0.6;
          return (
            <text
              key={name}
              class="name"
              x={percent(keptShare * 100)}
              y={percent(yOf(costUsd))}
              dx={isRight ? -9 : 9}
              dy="-4"
              text-anchor={isRight ? 'end' : 'start'}
            >
              {cluster.map(({ number }) => number).join(', ')}
            </text>
          );
        })}
      </svg>
    </div>
  );
}

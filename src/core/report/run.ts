import type { Verdict } from '../stepper/judge/waste';
import { NO_USAGE, type Usage } from '../transcript';
import type { ConversationRow } from './conversations';
import { remembered } from '../remembered';

/** What the calls of a run have in common. */
export interface Heading {
  readonly conversation: ConversationRow;
  readonly file: string;
  readonly model: string;
  /** The ready-made program that sent them. */
  readonly agent: string | undefined;
  readonly template: string | undefined;
}

/**
 * Neighbouring calls under one heading, with a row of numbers for each charge. A report on a hundred thousand calls
 * then makes no object for any of them, and they pass between threads and to the index as they are.
 */
export interface Run extends Heading {
  readonly rows: Float64Array;
  /** Only of the calls that missed, or could not be judged. */
  readonly verdicts: readonly RowVerdict[];
  /** Tools and system of its first call, where the log shows them. */
  readonly overheadTokens: number | undefined;
}

export interface RowVerdict extends Pick<Verdict, 'miss' | 'waste'> {
  /** Where its row starts. */
  readonly offset: number;
  /** What the user of its agent can do about each share of the waste. */
  readonly agentRemedies: readonly (string | undefined)[];
}

export interface Row {
  readonly timeMs: number | null;
  readonly usage: Usage;
  readonly costUsd: number | null;
  /** The size of the prompt. Set in just one row of each call. */
  readonly promptTokens?: number;
  readonly isOutputPartial?: boolean;
}

// The columns. NaN stands for what is not known.
const [TIME, PROMPT, INPUT, WRITE_5M, WRITE_1H, READ, OUTPUT, COST, IS_PARTIAL, WIDTH] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

export function addRow(rows: number[], { timeMs, usage, costUsd, promptTokens = NaN, isOutputPartial }: Row): void {
  const { input, cacheWrite5m, cacheWrite1h, cacheRead, output = NaN } = usage;
  const isPartial = isOutputPartial ? 1 : 0;
  rows.push(
    timeMs ?? NaN,
    promptTokens,
    input,
    cacheWrite5m,
    cacheWrite1h,
    cacheRead,
    output,
    costUsd ?? NaN,
    isPartial,
  );
}

export interface Spend {
  requests: number;
  usage: Usage;
  /** Null if the price of any request is unknown. */
  costUsd: number | null;
  /** Of the requests whose price is known. */
  knownCostUsd: number;
  /** What misses and uncached repeats cost beyond reads, compactions aside. */
  wasteUsd: number;
}

export function spendOf(runs: readonly Run[]): Spend {
  const usage = { ...NO_USAGE };
  const sums = { requests: 0, output: 0, hasOutput: false, knownCostUsd: 0, isPriced: true, wasteUsd: 0 };
  for (const { rows, verdicts } of runs) {
    for (let at = 0; at < rows.length; at += WIDTH) {
      const output = rows[at + OUTPUT] as number;
      const costUsd = rows[at + COST] as number;
      if (!Number.isNaN(rows[at + PROMPT])) sums.requests++;
      usage.input += rows[at + INPUT] as number;
      usage.cacheWrite5m += rows[at + WRITE_5M] as number;
      usage.cacheWrite1h += rows[at + WRITE_1H] as number;
      usage.cacheRead += rows[at + READ] as number;
      sums.hasOutput ||= !Number.isNaN(output);
      sums.output += output || 0;
      sums.isPriced &&= !Number.isNaN(costUsd);
      sums.knownCostUsd += costUsd || 0;
    }
    for (const { waste } of verdicts) sums.wasteUsd += waste.costUsd ?? 0;
  }
  const { requests, output, hasOutput, knownCostUsd, isPriced, wasteUsd } = sums;
  const costUsd = isPriced ? knownCostUsd : null;
  return { requests, usage: hasOutput ? { ...usage, output } : usage, costUsd, knownCostUsd, wasteUsd };
}

function columnOf(runs: readonly Run[], column: number): Float64Array {
  const values = new Float64Array(runs.reduce((sum, { rows }) => sum + rows.length / WIDTH, 0));
  let count = 0;
  for (const { rows } of runs)
    for (let at = column; at < rows.length; at += WIDTH)
      if (!Number.isNaN(rows[at])) values[count++] = rows[at] as number;
  return values.subarray(0, count);
}

/** Of the rows that have one. */
export const timesOf = (runs: readonly Run[]): Float64Array => columnOf(runs, TIME);

/** Of each call. */
export const promptSizesOf = (runs: readonly Run[]): Float64Array => columnOf(runs, PROMPT);

export const isDated = (run: Run): boolean => timesOf([run]).length * WIDTH === run.rows.length;

export const hasPartialOutput = (runs: readonly Run[]): boolean => columnOf(runs, IS_PARTIAL).includes(1);

/**
 * Sorts calls into the stretches of time between rising `boundsMs`, cutting runs where needed. The key is how many
 * bounds a call has reached, and Infinity if it has no time.
 */
export function cutAt(runs: readonly Run[], boundsMs: readonly number[]): Map<number, Run[]> {
  const parts = new Map<number, Run[]>();
  for (const run of runs) {
    const { rows } = run;
    for (let start = 0, end = WIDTH; start < rows.length; start = end, end += WIDTH) {
      const timeMs = rows[start + TIME] as number;
      const key = Number.isNaN(timeMs) ? Infinity : boundsReached(boundsMs, timeMs);
      const fromMs = boundsMs[key - 1] ?? -Infinity;
      const untilMs = boundsMs[key] ?? Infinity;
      for (; end < rows.length; end += WIDTH) {
        const nextMs = rows[end + TIME] as number;
        if (key === Infinity ? !Number.isNaN(nextMs) : !(nextMs >= fromMs && nextMs < untilMs)) break;
      }
      remembered(parts, key, () => []).push(end - start === rows.length ? run : partOf(run, start, end));
    }
  }
  return parts;
}

function boundsReached(boundsMs: readonly number[], timeMs: number): number {
  let [low, high] = [0, boundsMs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((boundsMs[middle] as number) <= timeMs) low = middle + 1;
    else high = middle;
  }
  return low;
}

function partOf(run: Run, start: number, end: number): Run {
  const verdicts = run.verdicts
    .filter(({ offset }) => offset >= start && offset < end)
    .map((verdict) => ({ ...verdict, offset: verdict.offset - start }));
  return { ...run, rows: run.rows.subarray(start, end), verdicts };
}

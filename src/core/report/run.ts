import type { Verdict } from '../stepper/judge/waste';
import { addUsage, NO_USAGE, type Usage } from '../transcript';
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
export interface Run extends Heading, RunTotals {
  readonly rows: Float64Array;
  /** Only of the calls that missed, or could not be judged. */
  readonly verdicts: readonly RowVerdict[];
  /** Tools and system of its first call, where the log shows them. */
  readonly overheadTokens: number | undefined;
}

/** Kept beside the rows, so that only a run that must be cut is gone through again. */
interface RunTotals {
  readonly spend: Spend;
  /** Of the rows that have a time. If none has, the start is Infinity and the end -Infinity. */
  readonly startMs: number;
  readonly endMs: number;
  readonly isDated: boolean;
  readonly hasPartialOutput: boolean;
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
const TIME = 0;
const PROMPT = 1;
const INPUT = 2;
const WRITE_5M = 3;
const WRITE_1H = 4;
const READ = 5;
const OUTPUT = 6;
const COST = 7;
const IS_PARTIAL = 8;
const WIDTH = 9;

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
  /** Those that may have wasted something, although none was found. */
  unjudgedRequests: number;
}

export function runOf(
  { conversation, file, model, agent, template, overheadTokens }: Heading & Pick<Run, 'overheadTokens'>,
  rows: Float64Array,
  verdicts: readonly RowVerdict[],
): Run {
  // Plain numbers, since every row passes through here several times before the loop can be compiled.
  let [requests, input, cacheWrite5m, cacheWrite1h, cacheRead, output, knownCostUsd] = [0, 0, 0, 0, 0, 0, 0];
  let [startMs, endMs] = [Infinity, -Infinity];
  let [isDated, isPriced, hasOutput, hasPartialOutput] = [true, true, false, false];
  for (let at = 0; at < rows.length; at += WIDTH) {
    const timeMs = rows[at + TIME] as number;
    const costUsd = rows[at + COST] as number;
    const outputTokens = rows[at + OUTPUT] as number;
    if (timeMs < startMs) startMs = timeMs;
    if (timeMs > endMs) endMs = timeMs;
    if (Number.isNaN(timeMs)) isDated = false;
    if ((rows[at + PROMPT] as number) >= 0) requests++;
    input += rows[at + INPUT] as number;
    cacheWrite5m += rows[at + WRITE_5M] as number;
    cacheWrite1h += rows[at + WRITE_1H] as number;
    cacheRead += rows[at + READ] as number;
    if (outputTokens >= 0) hasOutput = true;
    if (outputTokens > 0) output += outputTokens;
    if (costUsd >= 0) knownCostUsd += costUsd;
    else isPriced = false;
    if (rows[at + IS_PARTIAL]) hasPartialOutput = true;
  }
  const spend = {
    requests,
    usage: hasOutput
      ? { input, cacheWrite5m, cacheWrite1h, cacheRead, output }
      : { input, cacheWrite5m, cacheWrite1h, cacheRead },
    costUsd: isPriced ? knownCostUsd : null,
    knownCostUsd,
    wasteUsd: verdicts.reduce((usd, { waste }) => usd + (waste.costUsd ?? 0), 0),
    unjudgedRequests: verdicts.filter(({ waste }) => waste.blindSpot).length,
  };
  return {
    conversation,
    file,
    model,
    agent,
    template,
    overheadTokens,
    rows,
    verdicts,
    spend,
    startMs,
    endMs,
    isDated,
    hasPartialOutput,
  };
}

export function spendOf(runs: readonly Run[]): Spend {
  if (runs.length === 1) return (runs[0] as Run).spend;
  const sum: Spend = { requests: 0, usage: NO_USAGE, costUsd: 0, knownCostUsd: 0, wasteUsd: 0, unjudgedRequests: 0 };
  for (const { spend } of runs) {
    sum.requests += spend.requests;
    sum.usage = addUsage(sum.usage, spend.usage);
    sum.costUsd = sum.costUsd === null || spend.costUsd === null ? null : sum.costUsd + spend.costUsd;
    sum.knownCostUsd += spend.knownCostUsd;
    sum.wasteUsd += spend.wasteUsd;
    sum.unjudgedRequests += spend.unjudgedRequests;
  }
  return sum;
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

/**
 * Sorts calls into the stretches of time between rising `boundsMs`, cutting runs where needed. The key is how many
 * bounds a call has reached, and Infinity if it has no time.
 */
export function cutAt(runs: readonly Run[], boundsMs: readonly number[]): Map<number, Run[]> {
  const parts = new Map<number, Run[]>();
  for (const run of runs) {
    const { rows } = run;
    const first = boundsReached(boundsMs, run.startMs);
    const isWhole = run.isDated && first === boundsReached(boundsMs, run.endMs);
    for (let start = 0, end = isWhole ? rows.length : WIDTH; start < rows.length; start = end, end += WIDTH) {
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

/** How many of the rising `boundsMs` are at or before a time. */
export function boundsReached(boundsMs: ArrayLike<number>, timeMs: number): number {
  let low = 0;
  let high = boundsMs.length;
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
    .map(({ offset, miss, waste, agentRemedies }) => ({ offset: offset - start, miss, waste, agentRemedies }));
  return runOf(run, run.rows.subarray(start, end), verdicts);
}

import type { Engine } from '../engine';
import { groupBy } from '../group-by';
import { type Analysis, GrowingAnalysis } from '../stepper/analyze';
import { remembered } from '../remembered';
import { conversationsIn, type Step } from '../stepper/step';
import { type Call, isReplayed, seriesOf, startOrder, type Transcript } from '../transcript';
import { finish, type Work } from '../work';
import { type UnloggedEvent, unloggedEventOf } from './unlogged-events';
import { untrimmedCalls } from './untrimmed';

/**
 * The calls of one or more logs, held in memory to be replayed under any number of policies. In the traffic of one
 * file, a call's index is its number there; in that of several, its `origin` gives its file and number.
 */
export interface Traffic {
  readonly engine: Engine;
  /** Of the series of calls as it was sent. Every index in a replay refers to this list. */
  readonly analysis: Analysis;
  readonly recorded: readonly Call[];
  readonly untrimmed: readonly Call[];
  /** The indexes of the main conversation. */
  readonly main: readonly number[];
  /** The calls that are replayed, in the order in which they started. */
  readonly order: readonly number[];
  /** By call: the earlier calls that no later one is judged against, whose text a replay can then let go of. */
  readonly lastNeeded: ReadonlyMap<number, readonly number[]>;
  readonly unlogged: readonly (UnloggedEvent | undefined)[];
  /** Set on a projection: the calls from this index on never happened. */
  readonly projectedFrom?: number;
}

export function prepareTraffic(transcript: Transcript, engine: Engine): Traffic {
  return finish(prepareTrafficInSteps(transcript, new GrowingAnalysis(engine)));
}

/** Give it the same `growing` for each version of a live log. */
export function* prepareTrafficInSteps(transcript: Transcript, growing: GrowingAnalysis): Work<Traffic> {
  const analysis = yield* growing.update({ ...transcript, kind: 'log', calls: seriesOf(transcript).map(asOwn) });
  const { engine, steps } = analysis;
  const [recorded, links] = [steps.map(({ call }) => call), steps.map(({ link }) => link)];
  const replayed = (indexes: readonly number[]): number[] =>
    indexes.filter((index) => isReplayed(recorded[index] as Call));
  const order = replayed(startOrder(recorded));
  let untrimmed: Call[] | undefined;
  let lastNeeded: Map<number, number[]> | undefined;
  // `untrimmed` and `lastNeeded` are made on first use: only a replay needs them, and a live log should not wait for them.
  return {
    engine,
    analysis,
    recorded,
    get untrimmed() {
      return (untrimmed ??= untrimmedCalls(recorded, links));
    },
    main:
      conversationsIn(steps)
        .map(replayed)
        .find((indexes) => indexes.length > 0) ?? [],
    order,
    get lastNeeded() {
      return (lastNeeded ??= lastNeededOf(steps, order));
    },
    unlogged: steps.map((step) => (isReplayed(step.call) ? unloggedEventOf(step) : undefined)),
  };
}

const mentioned = new WeakMap<Call, Call>();

/** A subagent's call that a log only mentions cannot be replayed, so it is left to the subagent's own log. */
export function asOwn(call: Call): Call {
  return call.isNested ? remembered(mentioned, call, (): Call => ({ ...call, isCountedElsewhere: true })) : call;
}

function lastNeededOf(steps: readonly Step[], order: readonly number[]): Map<number, number[]> {
  const lastUser = new Map<number, number>();
  for (const index of order) {
    const { link, comparedIndex, warmIndex } = steps[index] as Step;
    const grandparentIndex = steps[link?.parentIndex ?? -1]?.link?.parentIndex;
    for (const used of [index, link?.parentIndex, grandparentIndex, comparedIndex, warmIndex])
      if (used !== undefined) lastUser.set(used, index);
  }
  return groupBy(lastUser.keys(), (used) => lastUser.get(used) as number);
}

/** How many requests a replay pays for. */
export function requestCountOf({ recorded, order }: Traffic): number {
  return order.filter((index) => !recorded[index]?.isCountedElsewhere).length;
}

/** The last call of the main conversation; -1 if there is none. */
export function lastMainIndex({ main }: Traffic): number {
  return main.at(-1) ?? -1;
}

import type { Engine } from '../engine';
import { groupBy } from '../group-by';
import { type Analysis, GrowingAnalysis } from '../stepper/analyze';
import { hasMadeUpUsage } from './made-up-usage';
import type { Step } from '../stepper/step';
import { type Call, conversationsOf, seriesOf, startOrder, type Transcript } from '../transcript';
import { finish, type Work } from '../work';
import { type UnloggedEvent, unloggedEventOf } from '../replay/unlogged-events';
import { untrimmedCalls } from './untrimmed';

/** A transcript made ready for replay. Make it once and replay it under as many policies as you like. */
export interface Traffic {
  readonly engine: Engine;
  /** Of the series of calls as it was sent. Every index in a replay refers to this list. */
  readonly analysis: Analysis;
  readonly recorded: readonly Call[];
  readonly untrimmed: readonly Call[];
  /** The indexes of the main conversation. */
  readonly main: readonly number[];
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
  const analysis = yield* growing.update({ ...transcript, kind: 'log', calls: seriesOf(transcript) });
  const { engine, steps } = analysis;
  const [recorded, links] = [steps.map(({ call }) => call), steps.map(({ link }) => link)];
  const order = startOrder(recorded);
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
    main: conversationsOf(recorded, links)[0] ?? [],
    order,
    get lastNeeded() {
      return (lastNeeded ??= lastNeededOf(steps, order));
    },
    // A mock's usage says nothing of what the cache did.
    unlogged: hasMadeUpUsage(analysis) ? [] : steps.map(unloggedEventOf),
  };
}

function lastNeededOf(steps: readonly Step[], order: readonly number[]): Map<number, number[]> {
  const lastUser = new Map<number, number>();
  for (const index of order) {
    const { link, comparedIndex } = steps[index] as Step;
    const grandparentIndex = steps[link?.parentIndex ?? -1]?.link?.parentIndex;
    for (const used of [index, link?.parentIndex, grandparentIndex, comparedIndex])
      if (used !== undefined) lastUser.set(used, index);
  }
  return groupBy(lastUser.keys(), (used) => lastUser.get(used) as number);
}

/** The last call of the main conversation; -1 if there is none. */
export function lastMainIndex({ main }: Traffic): number {
  return main.at(-1) ?? -1;
}

import {
  groupsOf,
  ledConversationsOf,
  MOST_LENGTHENED,
  spreadSample,
  turnCountsOf,
} from '../core/recipes/planner/conversations';
import { canLengthen, projectAll, TOO_SHORT_TEXT } from '../core/replay/compare/projection';
import { ProbeBench } from '../core/replay/recall/recall';
import { countOf, formatCount } from '../core/wording';
import { drive } from './drive';
import type { Host } from './host';
import type { FileSample } from './samples';
import type { Watch } from './watch';

/** Conversations that ran side by side warm the cache for each other, so they are sampled together. */
const NEIGHBOURS = 5;

export interface WeightedSample extends FileSample {
  /** How many times its figures count. */
  readonly weight: number;
  readonly note?: string;
}

/** Every conversation at `turnCount` turns or more. Of many, a sample stands for all that are shorter. */
export async function projectedSamples(
  host: Host,
  samples: readonly FileSample[],
  turnCount: number,
  watch: Watch,
): Promise<WeightedSample[]> {
  const projected: WeightedSample[] = [];
  let hasConversation = false;
  for (const sample of samples) {
    const { traffic } = sample;
    const [turns, groups] = [turnCountsOf(traffic), groupsOf(traffic)];
    const ongoing = ledConversationsOf(traffic)
      .map((led, rank) => ({ led, all: groups[rank] ?? led }))
      .filter(({ led }) => canLengthen(traffic, led));
    hasConversation ||= ongoing.length > 0;
    const short = ongoing
      .filter(({ led }) => (turns[led.at(-1) as number] ?? 0) < turnCount)
      .sort((a, b) => (a.led[0] ?? 0) - (b.led[0] ?? 0));
    const add = async (lengthened: typeof short, kept: number[], weight = 1, note?: string): Promise<void> => {
      const part = projectAll(
        traffic,
        turnCount,
        lengthened.map(({ led }) => led),
        kept,
      );
      const probes = [...sample.ownProbes.keys()].flatMap((probe) => {
        if (probe.request === undefined) return probe;
        return kept.includes(probe.request) ? { ...probe, request: kept.indexOf(probe.request) } : [];
      });
      const bench = await drive(ProbeBench.of(part, probes), host, watch);
      projected.push({ ...sample, traffic: part, bench, weight, note });
    };
    const everyCall = [...traffic.recorded.keys()];
    if (short.length === 0) projected.push({ ...sample, weight: 1 });
    else if (short.length <= MOST_LENGTHENED) await add(short, everyCall);
    else {
      const chosen = [...spreadSample(short, MOST_LENGTHENED, NEIGHBOURS)];
      const [inShort, inChosen] = [new Set(short.flatMap(({ all }) => all)), new Set(chosen.flatMap(({ all }) => all))];
      const note = `Of ${countOf(short.length, 'shorter conversation')}, ${formatCount(chosen.length)} were lengthened, and their figures are scaled up to all.`;
      await add(
        chosen,
        everyCall.filter((index) => inChosen.has(index)),
        short.length / chosen.length,
        note,
      );
      if (traffic.order.some((index) => !inShort.has(index)))
        await add(
          [],
          everyCall.filter((index) => !inShort.has(index)),
        );
    }
  }
  if (!hasConversation) throw new RangeError(TOO_SHORT_TEXT);
  return projected;
}

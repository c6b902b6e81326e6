import { parsePolicy } from '../../policies/spec';
import { project } from '../../replay/compare/projection';
import { ProbeBench } from '../../replay/recall/recall';
import { replayInSteps, type ReplayOptions } from '../../replay/replay';
import type { Work } from '../../work';
import type { Sample } from '../trials';
import { ledConversationsOf } from './conversations';

/** The traffic that the user's own probes are asked of. With `turnCount`, also at the end of so long a conversation. */
export function probedSamplesOf(samples: readonly Sample[], turnCount: number | undefined): Required<Sample>[] {
  return samples.flatMap(({ traffic, bench }) => {
    const own = bench?.probes.filter(({ isDerived }) => !isDerived) ?? [];
    if (own.length === 0) return [];
    const longer = ledConversationsOf(traffic).flatMap((indexes) => {
      const atEnd = own.filter(({ request }) => request === indexes.at(-1));
      if (turnCount === undefined || atEnd.length === 0 || indexes.length < 2) return [];
      const projected = project(traffic, turnCount, { indexes, saidOnce: atEnd.map(({ evidence }) => evidence) });
      const probes = atEnd.map((probe) => ({ ...probe, request: undefined }));
      return { traffic: projected, bench: new ProbeBench(projected, probes) };
    });
    return [{ traffic, bench: new ProbeBench(traffic, own) }, ...longer];
  });
}

/** The questions whose evidence a policy drops. */
export function* lostProbesUnder(
  spec: string,
  samples: readonly Required<Sample>[],
  options: ReplayOptions,
): Work<string[]> {
  const questions = new Set<string>();
  for (const { traffic, bench } of samples) {
    const watch = bench.watch();
    yield* replayInSteps(traffic, parsePolicy(spec), { ...options, caching: undefined }, watch.observe);
    for (const { probe, state } of watch.result().results) if (state !== 'kept') questions.add(probe.question);
  }
  return [...questions];
}

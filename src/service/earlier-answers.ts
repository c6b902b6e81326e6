// An answer is stored under the request that was sent, and a probe is asked of the last request. When a log grows, that
// is another request, so a note of which one was asked is stored too, to find the paid answer again.
import type { Probe } from '../core/replay/recall/probe';
import { ProbeBench } from '../core/replay/recall/recall';
import { type Answer, answersOf } from '../core/online/ask';
import type { Subject } from '../core/online/job';
import { hashValue } from '../core/transcript';

/** A log is known by its first call, which stays as it grows. */
function noteKeyOf({ traffic, policy, options }: Subject, { question, evidence }: Probe): string {
  const [first] = traffic.recorded;
  const parts = [first?.timeMs, first?.request.history?.hash, policy.spec, options.model, question, evidence];
  return `asked-at ${hashValue(JSON.stringify(parts)).toString(36)}`;
}

export function noteAskedRequests(subject: Subject, answers: readonly Answer[]): void {
  for (const { probe } of answers) subject.results.save(noteKeyOf(subject, probe), String(probe.request));
}

/** For each probe, the answer of the request that it would be asked of now, or else of the one that it was last asked of. */
export function latestAnswersOf(subject: Subject, bench: ProbeBench): Answer[] {
  const current = answersOf(subject, bench);
  const answered = new Set<Probe>(current.map(({ probe }) => probe));
  const askedEarlier = bench.probes.flatMap((probe) => {
    const noted =
      probe.isDerived || answered.has(probe) ? undefined : subject.results.texts.get(noteKeyOf(subject, probe));
    return noted === undefined ? [] : { ...probe, request: Number(noted) };
  });
  if (askedEarlier.length === 0) return current;
  const earlier = answersOf(subject, new ProbeBench(subject.traffic, askedEarlier));
  return [...current, ...earlier].sort((a, b) => a.turn - b.turn);
}

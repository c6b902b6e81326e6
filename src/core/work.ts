/** A long job. It stops after each call, yielding the share done, so that whoever drives it can pause or cancel it. */
export type Work<Result> = Generator<number, Result, void>;

/** Runs a job to its end without stopping. */
export function finish<Result>(work: Work<Result>): Result {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
  }
}

/** Runs a job as part `index` (from 0) of `count` equal parts of a larger one. */
export function* asPart<Result>(work: Work<Result>, index: number, count: number): Work<Result> {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
    yield Math.min(1, (index + next.value) / count);
  }
}

/** Runs a short job inside a larger one, whose progress meanwhile stays at `share`. */
export function* atShare<Result>(work: Work<Result>, share: number): Work<Result> {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
    yield share;
  }
}

import type { Call } from '../transcript';

/** So many requests of a usual size fit in a gigabyte, and are searched sooner when held than when read twice. */
const MOST_CALLS_HELD_WHOLE = 12_000;
/** Long enough to show whole conversations, and how long the pauses between requests are. */
const STRETCH_CALLS = 1000;
const MOST_STRETCHES = 6;

/** Keeps a stream of calls or, once it is too long, a few unbroken stretches that are evenly spaced over it. */
export class Stretches {
  private stretches: Call[][] = [];
  private count = 0;
  /** One stretch in this many is kept. */
  private stride = 1;

  /** Whether any call has been left out. */
  get hasGaps(): boolean {
    return this.stride > 1;
  }

  get calls(): Call[] {
    return this.stretches.flat();
  }

  add(call: Call): void {
    const rank = Math.floor(this.count / STRETCH_CALLS);
    if (rank % this.stride === 0) (this.stretches[rank / this.stride] ??= []).push(call);
    if (++this.count <= MOST_CALLS_HELD_WHOLE) return;
    while (this.stretches.length > MOST_STRETCHES) {
      this.stretches = this.stretches.filter((_, index) => index % 2 === 0);
      this.stride *= 2;
    }
  }
}

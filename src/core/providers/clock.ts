/** A cache's own time, which never runs backwards. A request without a time follows the one before at once. */
export class Clock {
  private startMs: number | undefined;
  private elapsedMs = 0;

  /** Returns the time since the first request that had one. */
  advance(timeMs: number | null): number {
    if (timeMs !== null) this.elapsedMs = Math.max(this.elapsedMs, timeMs - (this.startMs ??= timeMs));
    return this.elapsedMs;
  }
}

/** Runs a task after a pause, one run at a time. Requests made meanwhile come to one more run. */
export class Latest {
  private timer?: NodeJS.Timeout;
  private running: Promise<void> = Promise.resolve();
  private queued?: Promise<void>;

  constructor(private readonly task: () => Promise<void>) {}

  schedule(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.run().catch(console.error), delayMs);
  }

  run(): Promise<void> {
    this.dispose();
    const start = (): Promise<void> => {
      this.queued = undefined;
      return (this.running = this.task());
    };
    return (this.queued ??= this.running.then(start, start));
  }

  /** Resolves once all that has been asked for so far is done. */
  async settled(): Promise<void> {
    await (this.timer ? this.run() : (this.queued ?? this.running)).catch(() => undefined);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}

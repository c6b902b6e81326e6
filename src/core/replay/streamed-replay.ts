import type { Engine } from '../engine';
import { type Policy, startsFromRecorded } from '../policies/spec';
import type { Layout } from '../providers/layout';
import type { Verdict } from '../stepper/judge/waste';
import type { Step } from '../stepper/step';
import { Untrimmer } from '../traffic/untrimmed';
import type { Hash } from '../transcript';
import { createPolicyRenderer, createRestoring, notePause } from './render';
import { type Replay, Replayer, type ReplayOptions } from './replay';
import { unloggedEventOf } from '../traffic/unlogged-events';

/** A replay of traffic that is not held in memory. Feed it each call as it was sent, in the order in which they started. */
export class StreamedReplay {
  private readonly replayer: Replayer;
  private readonly render: ReturnType<typeof createPolicyRenderer>;
  private readonly isRestored: ReturnType<typeof createRestoring>;
  private readonly untrimmer = new Untrimmer();
  private readonly pausesMs = new Map<Hash, number>();
  private readonly timesMs: (number | null)[] = [];
  /** Until the policy first has something to trim, it builds on the requests as the client trimmed them. */
  private isOnRecorded = true;

  constructor(
    private readonly engine: Engine,
    private readonly policy: Policy,
    private readonly options: ReplayOptions,
  ) {
    this.replayer = new Replayer(engine, policy, options);
    this.isRestored = createRestoring(policy);
    this.render = createPolicyRenderer(engine, policy, { ...options, pausesMs: this.pausesMs });
  }

  /** Returns the request as the policy would send it, and the verdict so far. */
  step(recorded: Step): { layout: Layout; verdict: Verdict } {
    const { policy, options } = this;
    const { call, index, link } = recorded;
    const whole = startsFromRecorded(policy) ? call : this.untrimmer.untrim(call, index, link);
    const model = options.model === undefined ? recorded.model : this.engine.catalogue.resolve(options.model);
    const isOnRecorded = (this.isOnRecorded &&= startsFromRecorded(policy, [
      { model, history: whole.request.history },
    ]));
    const original = isOnRecorded || !this.isRestored(call) ? call : whole;
    this.timesMs[index] = call.timeMs;
    notePause(this.pausesMs, original, this.timesMs[link?.parentIndex ?? -1] ?? null);
    const rendered = this.render(original);
    const { layout } = this.replayer.step({ recorded, rendered, unlogged: unloggedEventOf(recorded), isOnRecorded });
    return { layout, verdict: this.replayer.verdictOn(index) };
  }

  forget(index: number): void {
    this.replayer.forget(index);
    this.untrimmer.forget(index);
  }

  close(): Replay {
    return this.replayer.close(this.timesMs.length);
  }
}

import { believed } from './made-up-usage';
import type { Engine } from '../engine';
import { withCopiesMarked } from './copies';
import { type Call, type Hash, hashValue, startOrder, type Transcript } from '../transcript';
import { finish, type Work } from '../work';
import { createScenario, isAsWritten, type Scenario } from './scenario';
import { Sizer, surveysOf } from './sizing/sizer';
import type { Step } from './step';
import { Stepper } from './stepper';

export interface Analysis {
  readonly transcript: Transcript;
  readonly engine: Engine;
  readonly scenario: Scenario;
  /** One for each call, in file order. */
  readonly steps: readonly Step[];
  /** The calls of other logs that its own were judged against, by their indexes, which are negative. */
  readonly others?: ReadonlyMap<number, Step>;
}

/** The step that another names, such as its parent, whichever log it is from. */
export function stepAt({ steps, others }: Analysis, index = -1): Step | undefined {
  return steps[index] ?? others?.get(index);
}

/** Counts, simulates, judges and prices each call of a transcript, starting from a cold cache. */
export function analyze(transcript: Transcript, engine: Engine, scenario: Scenario = {}): Analysis {
  return finish(new GrowingAnalysis(engine, scenario).update(transcript));
}

interface Progress extends Pick<Transcript, 'earlier' | 'interleaved'> {
  /** The interleaved calls that have not been stepped, the next one last. */
  readonly awaited: Call[];
  readonly others: Map<number, Step>;
  readonly sizer: Sizer;
  readonly applyScenario: (call: Call) => Call;
  readonly stepper: Stepper;
  /** In the order in which they were stepped, each call as the reader gave it. */
  readonly done: { call: Call; step: Step }[];
}

/** Analyses a log as it grows: each update steps only the new calls, and one that was cancelled goes on from there. */
export class GrowingAnalysis {
  private progress: Progress;

  constructor(
    readonly engine: Engine,
    private readonly scenario: Scenario = {},
  ) {
    this.progress = this.start();
  }

  /** It starts again if anything that it has stepped has changed. Do not go on with an update after starting another. */
  *update(read: Transcript): Work<Analysis> {
    const transcript = withCopiesMarked(believed(read, this.engine));
    const { calls, earlier, interleaved } = transcript;
    const [order, surveys] = [startOrder(calls), surveysOf(calls)];
    const isInSamePlace = this.progress.earlier === earlier && this.progress.interleaved === interleaved;
    const goesOn = isInSamePlace && this.progress.sizer.agreesWith(surveys);
    if (!goesOn || !this.catchUp(calls, order)) this.progress = this.start(transcript);
    const { sizer, applyScenario, stepper, done, awaited, others } = this.progress;
    while (done.length < order.length) {
      const index = order[done.length] as number;
      const call = calls[index] as Call;
      while ((awaited.at(-1)?.timeMs ?? Infinity) < (call.timeMs ?? -Infinity))
        this.stepOthers(this.progress, awaited.splice(-1));
      done.push({ call, step: stepper.step(applyScenario(sizer.size(call, surveys)), index) });
      yield done.length / order.length;
    }
    const steps = Array.from<Step>({ length: done.length });
    for (const { step } of done) steps[step.index] = stepper.review(step.index, step);
    return { transcript, engine: this.engine, scenario: this.scenario, steps, others };
  }

  private start({ earlier, interleaved }: Pick<Transcript, 'earlier' | 'interleaved'> = {}): Progress {
    const { engine, scenario } = this;
    const stepper = new Stepper(engine, { isWhatIf: !isAsWritten(scenario) });
    const [sizer, applyScenario] = [new Sizer(engine), createScenario(scenario, engine.catalogue)];
    const awaited = interleaved?.toReversed() ?? [];
    const progress: Progress = {
      earlier,
      interleaved,
      awaited,
      others: new Map(),
      sizer,
      applyScenario,
      stepper,
      done: [],
    };
    this.stepOthers(progress, earlier ?? []);
    return progress;
  }

  private stepOthers({ stepper, applyScenario, sizer, others }: Progress, calls: readonly Call[]): void {
    for (const step of stepper.warm(calls.map((call) => applyScenario(sizer.size(call))))) others.set(step.index, step);
  }

  /** Takes in the replies that have grown. Returns false if anything else about a finished step has changed. */
  private catchUp(calls: readonly Call[], order: readonly number[]): boolean {
    const { done, sizer, stepper } = this.progress;
    return done.every((entry, position) => {
      const { index } = entry.step;
      const call = calls[index];
      if (!call || order[position] !== index) return false;
      if (call === entry.call) return true;
      const isContinued = done.slice(position).some(({ step }) => step.link?.parentIndex === index);
      if (isContinued || !differsOnlyInOutput(entry.call, call)) return false;
      sizer.learnFrom(call);
      [entry.call, entry.step] = [call, stepper.withReply(entry.step, call.reply)];
      return true;
    });
  }
}

function differsOnlyInOutput(earlier: Call, later: Call): boolean {
  const inputOf = ({ timeMs, reply }: Call): Hash =>
    hashValue([timeMs, reply?.id, reply?.missReason, reply?.bill && { ...reply.bill.context, output: 0 }]);
  return earlier.request === later.request && inputOf(earlier) === inputOf(later);
}

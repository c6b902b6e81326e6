import type { Engine } from '../engine';
import { createScenario, isAsWritten, type Scenario } from '../stepper/scenario';
import { Sizer, type Surveys, surveysOf } from '../stepper/sizing/sizer';
import type { Step } from '../stepper/step';
import { Stepper } from '../stepper/stepper';
import type { Call, Transcript } from '../transcript';
import { RECENT_CALLS } from '../stepper/judge/relatives';

/** How much text waits to be put in order, and how much is kept to compare later requests with. Both bound memory. */
const MOST_WAITING_CHARACTERS = 32_000_000;
export const MOST_KEPT_CHARACTERS = 32_000_000;
/** The recent calls may take a quarter of that. */
const MOST_SPARED_CHARACTERS = MOST_KEPT_CHARACTERS / 4 / RECENT_CALLS;

/** A call on its way from a file. */
export interface Arrival {
  readonly call: Call;
  /** The size of the text that it keeps in memory. */
  readonly characters: number;
  /** Its time, or without one that of the call before. */
  readonly orderMs: number;
}

/** Logs are often written in the order in which replies ended. This puts calls in the order in which they started. */
export class StartOrder<Item extends Arrival = Arrival> {
  private waiting: Item[] = [];
  private characters = 0;

  /** Returns the calls that can wait no longer. */
  add(arrival: Item): Item[] {
    this.waiting.push(arrival);
    this.characters += arrival.characters;
    return this.characters > MOST_WAITING_CHARACTERS ? this.release(MOST_WAITING_CHARACTERS * 0.9) : [];
  }

  release(leftCharacters = -Infinity): Item[] {
    // Calls before the first time are all at -Infinity, whose difference is not a number.
    this.waiting.sort((a, b) => (a.orderMs === b.orderMs ? 0 : a.orderMs - b.orderMs));
    let count = 0;
    while (count < this.waiting.length && this.characters > leftCharacters)
      this.characters -= (this.waiting[count++] as Arrival).characters;
    return this.waiting.splice(0, count);
  }
}

/** Steps the calls of one cache as they arrive, and lets go of old text, so that their number is not limited. */
export class StreamStepper {
  readonly stepper: Stepper;
  private readonly sizer: Sizer;
  private readonly surveys: Surveys;
  private readonly applyScenario: (call: Call) => Call;
  /** The size of each call whose text is kept, by index. Those that have been continued are let go of first. */
  private readonly kept = { open: new Map<number, number>(), continued: new Map<number, number>(), characters: 0 };
  private count = 0;

  /** `whole` is the transcript that the calls are from, where that is at hand. */
  constructor(
    engine: Engine,
    { whole, scenario = {} }: { whole?: Transcript; scenario?: Scenario } = {},
    private readonly onForget?: (index: number) => void,
  ) {
    this.stepper = new Stepper(engine, { isWhatIf: !isAsWritten(scenario) });
    this.sizer = new Sizer(engine);
    this.surveys = surveysOf(whole?.calls ?? []);
    this.applyScenario = createScenario(scenario, engine.catalogue);
    this.stepper.warm(whole?.earlier?.map(this.applyScenario) ?? []);
  }

  step({ call, characters }: Omit<Arrival, 'orderMs'>): Step {
    this.makeRoom(characters);
    const step = this.stepper.step(this.applyScenario(this.sizer.size(call, this.surveys)), this.count++);
    const { open, continued } = this.kept;
    const parentIndex = step.link?.parentIndex ?? -1;
    const parentCharacters = open.get(parentIndex);
    if (parentCharacters !== undefined && open.delete(parentIndex)) continued.set(parentIndex, parentCharacters);
    open.set(step.index, characters);
    this.kept.characters += characters;
    return step;
  }

  private makeRoom(characters: number): void {
    const { kept } = this;
    for (const sizes of [kept.continued, kept.open]) {
      for (const [oldest, size] of sizes) {
        // The latest call stays, however large, since the next one most likely continues it.
        if (kept.characters + characters <= MOST_KEPT_CHARACTERS || oldest === this.count - 1) break;
        // A new conversation is held against the recent calls, continued or not.
        if (oldest >= this.count - RECENT_CALLS && size <= MOST_SPARED_CHARACTERS) continue;
        sizes.delete(oldest);
        kept.characters -= size;
        this.stepper.forget(oldest);
        this.onForget?.(oldest);
      }
    }
  }
}

import type { Engine } from '../engine';
import type { Layout } from '../providers/layout';
import type { Model } from '../providers/model';
import type { AdjustRead, Cache, ClearingCadence, Provider } from '../providers/provider';
import { createLayOut, type LayOut, providerOf } from '../providers/registry';
import {
  type Call,
  hasBody,
  Lineage,
  markLastMessage,
  movingMarker,
  NO_USAGE,
  type Reply,
  type Usage,
  withOutput,
  withRequest,
} from '../transcript';
import { chargesOf, costOf, sumCosts, termsOf } from './bill';
import { factsOf } from './judge/call-facts';
import { withLifetimes } from './lifetimes';
import type { Verdict } from './judge/waste';
import { provenanceOf } from './provenance';
import { Relatives } from './judge/relatives';
import type { Step, UsageStep } from './step';

export interface StepperOptions {
  /** The calls differ from those that were sent, so their recorded usage does not describe them. */
  readonly isWhatIf?: boolean;
  readonly clearing?: ClearingCadence;
}

/** What a replay already knows of a call as it was sent. A trimmed request may no longer show its parent. */
export interface Guide extends Pick<UsageStep, 'link' | 'comparedIndex' | 'warmIndex'> {
  readonly adjustRead?: AdjustRead;
  /** Of this very request, if it has been laid out before. */
  readonly layout?: Layout;
}

/** The calls that share a cache. */
class Lane {
  readonly caches = new Map<Provider | string, Cache | undefined>();
  readonly lineage = new Lineage();
  readonly relatives = new Relatives();
  /** The latest call of an agent's log whose body the log lacks. */
  latestPartial?: {
    readonly replyId: string | null | undefined;
    readonly timeMs: number | null;
    readonly model: Model;
  };
}

/** The calls of an earlier log have indexes from here down, since -1 stands for none. */
const FIRST_EARLIER_INDEX = -2;

/** Undefined for a call of an earlier log, which has no number in this one. */
export function ownIndexOf(index: number | undefined): number | undefined {
  return index !== undefined && index >= 0 ? index : undefined;
}

type Billing = Pick<UsageStep, 'call' | 'recorded' | 'usage' | 'cost'> & { readonly isBilled: boolean };

/**
 * Lays out, simulates, judges and bills one call at a time, from a cold cache. Every figure that the product shows
 * comes from a loop over it. Give it calls in the order in which they started; it can wait between any two.
 */
export class Stepper {
  private readonly layOut: LayOut;
  private readonly lanes = new Map<Call['cache'], Lane>();
  private readonly laneByIndex: Lane[] = [];
  private earlierIndex = FIRST_EARLIER_INDEX;

  constructor(
    private readonly engine: Engine,
    private readonly options: StepperOptions = {},
  ) {
    this.layOut = createLayOut(engine, options.clearing);
  }

  step(sent: Call, index: number, guide?: Guide): Step {
    const layout = guide?.layout ?? this.layOut(sent);
    const { model } = layout;
    this.bridgeToBody(sent, model);
    const outcome = this.cacheFor(sent, layout)?.send(layout, sent.timeMs, guide?.adjustRead);
    const predicted = outcome?.usage ?? null;
    const { call, recorded, usage, cost, isBilled } = this.bill(sent, model, layout, predicted);
    const { lineage, relatives } = (this.laneByIndex[index] = this.laneOf(call));
    const link = guide ? guide.link : lineage.link(call, index);
    const facts = factsOf({ index, call, model, link }, isBilled, layout, outcome);
    const { comparedIndex, warmIndex, miss, uncachedRepeat, waste } = relatives.judge(facts, call, guide);
    const provenance = isBilled ? 'recorded' : provenanceOf(call, layout, this.engine);
    return {
      index,
      call,
      model,
      link,
      layout,
      recorded,
      predicted,
      usage,
      provenance,
      cost,
      comparedIndex,
      warmIndex,
      miss,
      uncachedRepeat,
      waste,
    };
  }

  /** For a call of which only the usage is known. It gets the same judge and the same bill. */
  stepUsage(call: Call, index: number): UsageStep {
    const model = this.engine.catalogue.resolve(call.request.model, call.request.profile);
    const { recorded, usage, cost, isBilled } = this.bill(call, model, undefined, null);
    const { lineage, relatives } = (this.laneByIndex[index] = this.laneOf(call));
    const link = lineage.link(call, index);
    const verdict = relatives.judge(factsOf({ index, call, model, link }, isBilled), call);
    return {
      index,
      call,
      model,
      link,
      recorded,
      usage,
      provenance: 'recorded',
      cost,
      ...verdict,
    };
  }

  /** Steps calls of another log, so that the calls that go on from them can be judged. Returns the steps that have a layout. */
  warm(earlier: readonly Call[]): Step[] {
    const steps: Step[] = [];
    for (const call of earlier) {
      if (call.known === 'usage') this.stepUsage(call, this.earlierIndex--);
      else steps.push(this.step(call, this.earlierIndex--));
    }
    return steps;
  }

  /** Sends a call through the cache without judging or billing it. Undefined where the cache's rules are not known. */
  simulate(call: Call, layout = this.layOut(call)): Usage | undefined {
    return this.cacheFor(call, layout)?.send(layout, call.timeMs).usage;
  }

  /** Bills a step again, for a reply that has grown since. Its prompt and the usage of its prompt are the same. */
  withReply(step: Step, reply: Reply | undefined): Step {
    const { call, recorded, usage, cost } = this.bill({ ...step.call, reply }, step.model, step.layout, step.predicted);
    return { ...step, call, recorded, usage, cost };
  }

  /** A verdict in the light of the calls since: only they show that a call was a detour, or the start of a conversation. */
  review<Judged extends Verdict>(index: number, judged: Judged): Judged {
    return this.laneByIndex[index]?.relatives.review(index, judged) ?? judged;
  }

  /** Lets go of a call's text. A later call that continues it is then judged from usage alone. */
  forget(index: number): void {
    this.laneByIndex[index]?.relatives.forget(index);
  }

  /**
   * A fork or an older version logs turns without their bodies, so what those cached has other keys here than the first
   * whole body after them. This stores that body's own beginning in their place, as of their time.
   */
  private bridgeToBody(call: Call, model: Model): void {
    if (!call.client) return;
    const lane = this.laneOf(call);
    const parent = lane.latestPartial;
    lane.latestPartial = hasBody(call) ? undefined : { replyId: call.reply?.id, timeMs: call.timeMs, model };
    if (!hasBody(call) || !call.continues || call.continues !== parent?.replyId || parent.model.id !== model.id) return;
    const marker = movingMarker(call.request.history);
    let reply = call.request.history;
    while (reply && reply.message.role !== 'assistant') reply = reply.parent;
    if (!marker || !reply?.parent) return;
    this.simulate({ ...withRequest(call, { history: markLastMessage(reply.parent, marker) }), timeMs: parent.timeMs });
  }

  private laneOf({ cache }: Call): Lane {
    let lane = this.lanes.get(cache);
    if (!lane) this.lanes.set(cache, (lane = new Lane()));
    return lane;
  }

  private cacheFor(call: Call, { model, isBorrowed }: Layout): Cache | undefined {
    const provider = providerOf(model);
    // These are still counted, but neither read nor leave anything.
    if (call.isRejected || call.isRepeat) return provider.createCache();
    const { caches } = this.laneOf(call);
    const owner = isBorrowed ? model.id : provider;
    let cache = caches.get(owner);
    if (!cache) caches.set(owner, (cache = provider.createCache(this.engine.meter.counter)));
    return cache;
  }

  private bill(sent: Call, model: Model, layout: Layout | undefined, predicted: Usage | null): Billing {
    const { isWhatIf } = this.options;
    const call = layout && !isWhatIf ? withLifetimes(sent, layout) : sent;
    const recorded = call.reply?.bill?.usage ?? null;
    if (call.isRejected) return { call, recorded, usage: NO_USAGE, cost: sumCosts([]), isBilled: true };
    if (call.isCountedElsewhere)
      return { call, recorded, usage: NO_USAGE, cost: sumCosts([]), isBilled: recorded !== null && !isWhatIf };
    if (recorded && !isWhatIf) {
      const cost = sumCosts(chargesOf(call, this.engine.catalogue).map((charge) => charge.cost));
      return { call, recorded, usage: recorded, cost, isBilled: true };
    }
    const usage = predicted && recorded ? withOutput(predicted, recorded.output) : predicted;
    return { call, recorded, usage, cost: usage && costOf(model, usage, termsOf(call)), isBilled: false };
  }
}

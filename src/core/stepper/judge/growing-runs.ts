import { type Call, promptTokens } from '../../transcript';
import type { CallFacts } from './call-facts';

/** Fewer unrelated calls than this too often come in order of size by chance. */
const LEAST_CALLS = 4;

interface Run {
  last: CallFacts;
  /** The size of the last prompt with its reply, which a call that goes on from it must hold. */
  leastNextTokens: number;
  length: number;
  isBroken: boolean;
}

/**
 * Usage alone does not say which call continues which. Calls to one model are taken for one conversation only if
 * every one of them is large enough to hold the one before and its reply.
 */
export class GrowingRuns {
  private readonly runs = new Map<string, Run>();
  private readonly runByIndex = new Map<number, Run>();

  /** The call that this one seems to continue. Later calls may disprove that, so ask `isDoubtful` afterwards. */
  parentOf(current: CallFacts, call: Call): CallFacts | undefined {
    // A client's log says what each call continues, so one that continues none has started afresh.
    if (call.known !== 'usage' || call.client || current.link || !current.billed) return undefined;
    const key = current.model.id;
    const tokens = promptTokens(current.billed);
    const next = { last: current, leastNextTokens: tokens + Math.max(1, call.reply?.bill?.usage.output ?? 0) };
    const run = this.runs.get(key);
    if (!run) {
      this.runs.set(key, { ...next, length: 1, isBroken: false });
      return undefined;
    }
    run.isBroken ||= tokens < run.leastNextTokens;
    if (run.isBroken) return undefined;
    const parent = run.last;
    this.runByIndex.set(current.index, Object.assign(run, next, { length: run.length + 1 }));
    return parent;
  }

  isDoubtful(index: number): boolean {
    const run = this.runByIndex.get(index);
    return run !== undefined && (run.isBroken || run.length < LEAST_CALLS);
  }
}

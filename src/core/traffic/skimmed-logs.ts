import { laterReply, type Skim, type SkimmedCall } from '../readers/skim';
import { parseTimestamp } from '../readers/timestamp';
import { remembered } from '../remembered';
import { type Call, EMPTY_REQUEST, MAIN_THREAD, type Request } from '../transcript';
import type { Work } from '../work';

/** A call of which only the usage is known takes less time than a pause does. */
const CALLS_TO_A_STEP = 256;

/** Skimmed logs, tied together: one that resumes another repeats its replies, or names one of its lines. */
export class SkimmedLogs {
  readonly byFile = new Map<string, Skim>();
  /** The files that are another as it stood earlier. */
  readonly earlierCopies = new Set<string>();
  private readonly byReplyId = new Map<string, SkimmedCall>();
  private readonly threads = new Map<string, Map<string, string>>();
  private readonly requests = new Map<string | null, Request>();

  add(skim: Skim, isEarlierCopy = false): void {
    if (isEarlierCopy) this.earlierCopies.add(skim.file);
    this.byFile.set(skim.file, skim);
    skim.byReplyId.forEach((copy, id) => {
      const known = this.byReplyId.get(id);
      const home = known && this.isAtHome(known, copy) ? known : copy;
      if (known) home.reply = laterReply(home.reply, (home === copy ? known : copy).reply);
      this.byReplyId.set(id, home);
    });
  }

  /** The copy of a call that counts. */
  homeOf(replyId: string | null | undefined): SkimmedCall | undefined {
    return this.byReplyId.get(replyId ?? '');
  }

  /** Whether it has calls, and other logs pay for them all. */
  isCopy({ file, byReplyId }: Skim): boolean {
    for (const id of byReplyId.keys()) if (this.homeOf(id)?.file === file) return false;
    return byReplyId.size > 0;
  }

  /** Each call once, and after its parent, whichever file that is in. */
  *visitInOrder(visit: (skimmed: SkimmedCall, call: Call, index: number) => void): Work<void> {
    const [homes, taken] = [[...this.byReplyId.values()], new Set<SkimmedCall>()];
    const visitWithParents = (last: SkimmedCall, previousId: string | null | undefined): void => {
      const chain: { skimmed: SkimmedCall; call: Call }[] = [];
      for (let skimmed: SkimmedCall | undefined = last; skimmed && !taken.has(skimmed);) {
        const call = this.callOf(skimmed);
        taken.add(skimmed);
        chain.push({ skimmed, call });
        skimmed = call.continues === previousId ? undefined : this.homeOf(call.continues);
      }
      for (let link = chain.pop(); link; link = chain.pop())
        visit(link.skimmed, link.call, taken.size - chain.length - 1);
    };
    for (let at = 0; at < homes.length; at++) {
      visitWithParents(homes[at] as SkimmedCall, homes[at - 1]?.reply.id);
      if (at % CALLS_TO_A_STEP === 0) yield at / homes.length;
    }
  }

  /** Its usage, with what it inherits from a line in another file. */
  callOf({ file, client, model, reply, start, missingUuid, lacksPrompt }: SkimmedCall): Call {
    const place =
      missingUuid === undefined
        ? undefined
        : [...this.byFile.values()].map((skim) => skim.placeOf(missingUuid)).find(Boolean);
    return {
      request: remembered(this.requests, model, () => ({ ...EMPTY_REQUEST, model })),
      known: 'usage',
      client,
      timeMs: (place && lacksPrompt ? parseTimestamp(place.timestamp) : null) ?? start.timeMs,
      thread: this.threadOf(file, start.thread ?? MAIN_THREAD),
      continues: place ? place.replyId : start.continues,
      reply,
      isNested: start.isNested,
      followsCompaction: start.followsCompaction || place?.followsCompaction || undefined,
      toolChange: start.toolChange,
      clientVersion: start.clientVersion,
      loggedSettings: start.loggedSettings,
    };
  }

  /** Tells a conversation from those of the same name in other files. Made once, since every call is looked up by it. */
  private threadOf(file: string, name: string): string {
    const byName = remembered(this.threads, file, () => new Map<string, string>());
    return remembered(byName, name, () => `${file}\n${name}`);
  }

  /**
   * Whether a call that is in two logs belongs to the log of `known`. It belongs to the one that shows more of it, then
   * to one that is no earlier copy of a log, and then to the one that ended first, since the other resumed that one.
   */
  private isAtHome(known: SkimmedCall, copy: SkimmedCall): boolean {
    const endMsOf = ({ file }: SkimmedCall): number => this.byFile.get(file)?.endMs ?? 0;
    const lagOf = ({ file }: SkimmedCall): number => Number(this.earlierCopies.has(file));
    return (rankOf(known) - rankOf(copy) || lagOf(copy) - lagOf(known) || endMsOf(copy) - endMsOf(known)) >= 0;
  }
}

/** Higher for a copy that shows more: in the call's own log rather than its parent's, with its request, and with the line before it. */
function rankOf({ start, missingUuid, isForkedCopy }: SkimmedCall): number {
  return (start.isNested ? 0 : 4) + (isForkedCopy ? 0 : 2) + (missingUuid === undefined ? 1 : 0);
}

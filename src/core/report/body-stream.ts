import type { Engine } from '../engine';
import { groupBy } from '../group-by';
import { type Call, type Hash, lengthOf, titleOfCall } from '../transcript';
import { finish, type Work } from '../work';
import { Sizer } from '../stepper/sizing/sizer';
import { Stepper } from '../stepper/stepper';
import { type Booking, conversationName, type ConversationRow, Ledger } from './ledger';

/** How much text waits to be put in order, and how much is kept to compare later requests with. Both bound memory. */
const MOST_WAITING_CHARACTERS = 32_000_000;
const MOST_KEPT_CHARACTERS = 32_000_000;

interface Arrival {
  readonly call: Call;
  readonly file: string;
  readonly indexInFile: number;
  readonly characters: number;
  /** Its time, or without one that of the call before. */
  readonly orderMs: number;
}

interface Conversation {
  readonly row: ConversationRow;
  readonly firstIndex: number;
  readonly histories: Set<Hash | undefined>;
}

/**
 * Steps whole requests from any number of files as one traffic, in the order in which they started, since a
 * conversation may go on in another file.
 */
export class BodyStream {
  private readonly stepper: Stepper;
  private readonly sizer: Sizer;
  private waiting: Arrival[] = [];
  private waitingCharacters = 0;
  private latestMs = -Infinity;
  private steppedMs = -Infinity;
  /** The size of each call whose text is kept, by index. Those that have been continued are let go of first. */
  private readonly kept = { open: new Map<number, number>(), continued: new Map<number, number>(), characters: 0 };
  private readonly stepped: { conversation: Conversation; booking: Booking | undefined }[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly ledger: Ledger,
  ) {
    this.stepper = new Stepper(engine);
    this.sizer = new Sizer(engine);
  }

  add(call: Call, file: string, indexInFile: number, characters: number): void {
    if (!this.ledger.claim(call)) return;
    this.latestMs = call.timeMs ?? this.latestMs;
    this.waiting.push({ call, file, indexInFile, characters, orderMs: this.latestMs });
    this.waitingCharacters += characters;
    if (this.waitingCharacters > MOST_WAITING_CHARACTERS) finish(this.stepWaiting(MOST_WAITING_CHARACTERS * 0.9));
  }

  *close(): Work<void> {
    yield* this.stepWaiting(-1);
    for (const [index, { booking }] of this.stepped.entries())
      if (booking) Object.assign(booking, this.stepper.review(index, booking));
    const conversations = new Set(this.stepped.map(({ conversation }) => conversation));
    for (const own of groupBy(conversations, ({ row }) => row.file).values()) {
      const main = own.reduce((best, other) => (other.histories.size >= best.histories.size ? other : best));
      for (const { row, firstIndex } of own) row.name = conversationName(row === main.row, firstIndex);
    }
  }

  private *stepWaiting(leftCharacters: number): Work<void> {
    // Calls before the first time are all at -Infinity, whose difference is not a number.
    const ordered = this.waiting.sort((a, b) => (a.orderMs === b.orderMs ? 0 : a.orderMs - b.orderMs));
    let count = 0;
    for (; count < ordered.length && this.waitingCharacters > leftCharacters; count++) {
      const arrival = ordered[count] as Arrival;
      this.waitingCharacters -= arrival.characters;
      this.step(arrival);
      yield count / ordered.length;
    }
    this.waiting = ordered.slice(count);
  }

  private step({ call, file, indexInFile, characters, orderMs }: Arrival): void {
    const index = this.stepped.length;
    const step = this.stepper.step(this.sizer.size(call), index);
    if (orderMs < this.steppedMs && !step.link && lengthOf(call.request.history) > 1) this.ledger.lateRequests++;
    this.steppedMs = Math.max(this.steppedMs, orderMs);
    const conversation = this.stepped[step.link?.parentIndex ?? -1]?.conversation ?? {
      row: { file, name: '', title: titleOfCall(call), firstIndex: indexInFile },
      firstIndex: indexInFile,
      histories: new Set(),
    };
    conversation.histories.add(call.request.history?.hash);
    this.stepped.push({ conversation, booking: this.ledger.book(step, file, conversation.row, this.engine.catalogue) });
    this.keep(index, characters, step.link?.parentIndex ?? -1);
  }

  private keep(index: number, characters: number, parentIndex: number): void {
    const { kept } = this;
    const parentCharacters = kept.open.get(parentIndex);
    if (parentCharacters !== undefined && kept.open.delete(parentIndex))
      kept.continued.set(parentIndex, parentCharacters);
    for (const sizes of [kept.continued, kept.open]) {
      for (const [oldest, size] of sizes) {
        if (kept.characters + characters <= MOST_KEPT_CHARACTERS) break;
        sizes.delete(oldest);
        kept.characters -= size;
        this.stepper.forget(oldest);
      }
    }
    kept.open.set(index, characters);
    kept.characters += characters;
  }
}

import type { Engine } from '../engine';
import { groupBy } from '../group-by';
import type { SkimmedCall } from '../readers/skim';
import { remembered } from '../remembered';
import { GrowingAnalysis } from '../stepper/analyze';
import { Stepper } from '../stepper/stepper';
import type { Assembly } from '../traffic/assembly';
import type { SkimmedLogs } from '../traffic/skimmed-logs';
import { type Arrival, StreamStepper } from '../traffic/stream';
import { type Call, type Hash, lengthOf, MAIN_THREAD, type Origin, titleOfCall, type Transcript } from '../transcript';
import type { Work } from '../work';
import type { Books } from './books';
import { type ConversationRow, inheritanceOf } from './conversations';
import { type Booking, conversationName, Ledger } from './ledger';
import type { Sorted } from './template-sorter';
import { bookSessions } from './sessions';
import { type UsageStep } from '../stepper/step';

/** Books an assembled traffic, keeping figures and little text. */
export class Tally {
  private readonly ledger = new Ledger();

  constructor(private readonly assembly: Assembly) {}

  *addWhole(file: string, transcript: Transcript, engine: Engine): Work<void> {
    this.ledger.bookAnalysis(file, yield* new GrowingAnalysis(engine).update(transcript));
  }

  openStream(engine: Engine): StreamTally {
    return new StreamTally(engine, this.ledger);
  }

  /** Skims are booked last: of two copies of a call, any other explains more. */
  *close(): Work<Books> {
    for (const [engine, logs] of this.assembly.skims) yield* this.bookSkims(logs, engine);
    return this.ledger.close();
  }

  private *bookSkims(logs: SkimmedLogs, engine: Engine): Work<void> {
    const { ledger } = this;
    for (const skim of logs.byFile.values()) ledger.labelsByFile.set(skim.file, skim.labels());
    const totalled = new Set([...logs.byFile.values()].flatMap((skim) => (skim.sessionTotal ? [skim.sessionId] : [])));
    const stepsByFile = new Map<string, UsageStep[]>();
    const [stepper, rows] = [new Stepper(engine), new Map<string | undefined, ConversationRow>()];
    let index = 0;
    for (const { skimmed, call } of logs.inOrder()) {
      const step = stepper.stepUsage(call, index++);
      const row = remembered(rows, call.thread, () => this.rowOf(skimmed, call, logs));
      const sighting = { file: skimmed.file, format: logs.byFile.get(skimmed.file)?.formatId };
      if (this.assembly.copies.originalOf(call, sighting) === undefined)
        ledger.book(step, skimmed.file, row, engine.catalogue);
      if (totalled.has(logs.byFile.get(skimmed.file)?.sessionId))
        remembered(stepsByFile, skimmed.file, () => []).push(step);
      yield index / logs.size;
    }
    bookSessions(ledger, logs, stepsByFile);
  }

  /** `first` is the first call of its conversation that is at home in its log. */
  private rowOf(first: SkimmedCall, { continues, isNested }: Call, logs: SkimmedLogs): ConversationRow {
    const [{ file, missingUuid }, name] = [first, first.start.thread ?? MAIN_THREAD];
    if (name !== MAIN_THREAD) return { file, name, title: logs.byFile.get(file)?.promptOf(name), isNested };
    const [row, parent] = [{ file, name, title: this.ledger.labelsByFile.get(file)?.title }, logs.homeOf(continues)];
    if (!parent) return { ...row, inherits: missingUuid === undefined ? undefined : {} };
    if (parent.file === file) return { ...row, inherits: undefined };
    return { ...row, inherits: inheritanceOf(parent.file, parent.reply, missingUuid === undefined) };
  }
}

interface Conversation {
  readonly row: ConversationRow;
  readonly histories: Set<Hash | undefined>;
}

/** Books the requests of one cache as they arrive. A conversation is listed under the file in which it began. */
class StreamTally {
  private readonly stream: StreamStepper;
  private readonly stepped: { conversation: Conversation; booking?: Booking; sorted?: Sorted }[] = [];
  private steppedMs = -Infinity;

  constructor(
    private readonly engine: Engine,
    private readonly ledger: Ledger,
  ) {
    this.stream = new StreamStepper(engine);
  }

  add(arrival: Arrival): void {
    const { call, orderMs } = arrival;
    const { file, request } = call.origin as Origin;
    const step = this.stream.step(arrival);
    if (orderMs < this.steppedMs && !step.link && lengthOf(call.request.history) > 1) this.ledger.lateRequests++;
    this.steppedMs = Math.max(this.steppedMs, orderMs);
    const parent = this.stepped[step.link?.parentIndex ?? -1];
    const conversation = parent?.conversation ?? {
      row: { file, name: '', title: titleOfCall(call), firstIndex: request },
      histories: new Set(),
    };
    conversation.histories.add(call.request.history?.hash);
    const sorted = this.ledger.templates.add(step, parent?.sorted, this.engine);
    const booking = this.ledger.book(step, file, conversation.row, this.engine.catalogue, sorted);
    this.stepped.push({ conversation, booking, sorted });
  }

  close(): void {
    for (const [index, { booking }] of this.stepped.entries())
      if (booking) Object.assign(booking, this.stream.stepper.review(index, booking));
    const conversations = new Set(this.stepped.map(({ conversation }) => conversation));
    for (const own of groupBy(conversations, ({ row }) => row.file).values()) {
      const main = own.reduce((best, other) => (other.histories.size >= best.histories.size ? other : best));
      for (const { row } of own) row.name = conversationName(row === main.row, row.firstIndex ?? 0);
    }
  }
}

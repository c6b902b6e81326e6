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
import { conversationName, Ledger } from './ledger';
import { overheadTokensOf } from './needs-bodies';
import type { Listing, OpenVerdict } from './run-writer';
import type { Sorted } from './template-sorter';
import { bookSessions } from './sessions';
import { type UsageStep } from '../stepper/step';

/** Books an assembled traffic, keeping figures and little text. */
export class Bookkeeper {
  private readonly ledger = new Ledger();

  constructor(private readonly assembly: Assembly) {}

  *addWhole(file: string, transcript: Transcript, engine: Engine): Work<void> {
    this.ledger.bookAnalysis(file, yield* new GrowingAnalysis(engine).update(transcript));
  }

  openStream(engine: Engine): StreamBookkeeper {
    return new StreamBookkeeper(engine, this.ledger);
  }

  /** Skims are booked last: of two copies of a call, any other explains more. */
  *close(): Work<Books> {
    for (const [engine, logs] of this.assembly.skims) yield* this.bookSkims(logs, engine);
    return this.ledger.close();
  }

  private *bookSkims(logs: SkimmedLogs, engine: Engine): Work<void> {
    const { ledger } = this;
    for (const skim of logs.byFile.values()) ledger.labelsByFile.set(skim.file, skim.labels());
    const skims = [...logs.byFile.values()];
    const totalled = new Set(skims.flatMap((skim) => (skim.sessionTotal ? [skim.sessionId] : [])));
    const stepsByFile = new Map(
      skims.filter(({ sessionId }) => totalled.has(sessionId)).map(({ file }): [string, UsageStep[]] => [file, []]),
    );
    const [stepper, listings] = [new Stepper(engine), new Map<string | undefined, Listing>()];
    const book = (skimmed: SkimmedCall, call: Call, index: number): void => {
      const { file } = skimmed;
      const step = stepper.stepUsage(call, index);
      const isCopy = this.assembly.isCopy(call, file, logs);
      const listing = remembered(listings, call.thread, () => {
        const skim = skimmed.outline && !isCopy ? logs.byFile.get(file) : undefined;
        const overheadTokens = skim && overheadTokensOf(skim, engine);
        const row = this.rowOf(skimmed, call, logs);
        return { file, conversation: skim ? { ...row, firstIndex: 0 } : row, overheadTokens };
      });
      if (!isCopy) ledger.book(step, listing, engine.catalogue);
      stepsByFile.get(file)?.push(step);
    };
    yield* logs.visitInOrder(book);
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
class StreamBookkeeper {
  private readonly stream: StreamStepper;
  private readonly stepped: { conversation: Conversation; verdict?: OpenVerdict; sorted?: Sorted }[] = [];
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
    const verdict = this.ledger.book(step, { file, conversation: conversation.row, sorted }, this.engine.catalogue);
    this.stepped.push({ conversation, verdict, sorted });
  }

  close(): void {
    for (const [index, { verdict }] of this.stepped.entries())
      if (verdict) Object.assign(verdict, this.stream.stepper.review(index, verdict));
    const conversations = new Set(this.stepped.map(({ conversation }) => conversation));
    for (const own of groupBy(conversations, ({ row }) => row.file).values()) {
      const main = own.reduce((best, other) => (other.histories.size >= best.histories.size ? other : best));
      for (const { row } of own) row.name = conversationName(row === main.row, row.firstIndex ?? 0);
    }
  }
}

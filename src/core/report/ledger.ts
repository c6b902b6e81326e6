import type { Catalogue } from '../providers/catalogue';
import type { Model } from '../providers/model';
import { aboutOf, type Bill, type Client, conversationsOf, type Labels, MAIN_THREAD, titleOfCall } from '../transcript';
import type { Analysis } from '../stepper/analyze';
import { type Charge, chargesOf } from '../stepper/bill';
import { summaryOfMiss } from '../stepper/judge/miss';
import { checkStatedTotal, type TotalCheck } from '../stepper/stated-total';
import type { Step, UsageStep } from '../stepper/step';
import { unrecordedTextOf } from '../stepper/totals';
import type { Verdict } from '../stepper/judge/waste';
import { type Sorted, sortSteps, TemplateSorter } from './template-sorter';

/** A conversation as a row of the report. */
export interface ConversationRow {
  readonly file: string;
  name: string;
  readonly title?: string;
  /** Its first request in the file, where no thread names it. */
  readonly firstIndex?: number;
  /** A subagent that is known only from what its parent's log mentions in passing. */
  readonly isNested?: true;
  /** Set if it was resumed: the log that it goes on from, where that was read, and how large the context was there. */
  inherits?: {
    readonly file?: string;
    readonly title?: string;
    readonly tokens?: number;
    /** Its own log holds copies of the earlier requests. */
    readonly isRepeated?: boolean;
  };
}

/** What a report keeps of a step: its figures and its place, and none of its text. */
export interface Booking extends Verdict {
  readonly file: string;
  readonly conversation: ConversationRow;
  readonly timeMs: number | null;
  readonly isModelNamed: boolean;
  readonly model: Model;
  readonly client: Client | undefined;
  readonly bill: Bill;
  readonly charges: readonly Charge[];
  /** Tools and system, where the log shows them. */
  readonly overheadTokens: number | undefined;
  readonly sorted: Sorted | undefined;
}

/** Billed calls from any number of files, each once. */
export class Ledger {
  readonly bookings: Booking[] = [];
  /** Calls that have no recorded usage, and so are in no total. */
  unbilledRequests = 0;
  /** Those of them whose usage was taken to be a mock's. */
  mockedRequests = 0;
  readonly unbilledCompactions = new Set<string>();
  /** Calls that came too far out of order to be held against their parents. */
  lateRequests = 0;
  readonly statedTotals: (TotalCheck & { readonly file: string })[] = [];
  readonly filesLackingCacheUse: string[] = [];
  readonly filesLackingMessages: string[] = [];
  readonly labelsByFile = new Map<string, Labels>();
  readonly templates = new TemplateSorter();

  book(
    step: UsageStep | Step,
    file: string,
    conversation: ConversationRow,
    catalogue: Catalogue,
    sorted?: Sorted,
  ): Booking | undefined {
    const { call, model, miss, uncachedRepeat, waste } = step;
    if (call.isCountedElsewhere) return undefined;
    const bill = call.reply?.bill;
    if (!bill && !call.isRejected) this.unbilledRequests++;
    if (call.reply?.isUsageIgnored && !call.isRejected) this.mockedRequests++;
    if (!bill || call.isRejected) return undefined;
    const booking: Booking = {
      file,
      conversation,
      timeMs: call.timeMs,
      isModelNamed: call.request.model !== null,
      model,
      client: call.client,
      bill,
      charges: chargesOf(call, catalogue),
      overheadTokens: 'layout' in step ? step.layout.head.endTokens : undefined,
      sorted,
      miss: miss && summaryOfMiss(miss),
      uncachedRepeat,
      waste,
    };
    this.bookings.push(booking);
    return booking;
  }

  /** For a file whose conversations are its own. */
  bookAnalysis(file: string, analysis: Analysis): void {
    const { steps, engine } = analysis;
    const check = checkStatedTotal(analysis);
    if (check) this.statedTotals.push({ file, ...check });
    if (unrecordedTextOf(steps)) this.filesLackingCacheUse.push(file);
    if (steps.filter(({ call, link }) => call.known === 'usage' && !link).length > 1)
      this.filesLackingMessages.push(file);
    const about = aboutOf(analysis.transcript);
    this.labelsByFile.set(file, { ...about, limits: analysis.transcript.labels?.limits });
    const conversations = conversationsOf(
      steps.map(({ call }) => call),
      steps.map(({ link }) => link),
    );
    const sorted = sortSteps(steps, this.templates, engine);
    conversations.forEach((indexes, rank) => {
      const [firstIndex = 0] = indexes;
      const { call } = steps[firstIndex] as Step;
      const { thread = '' } = call;
      const name = thread.startsWith('agent ') ? thread : conversationName(rank === 0, firstIndex);
      const row = {
        file,
        name,
        title: rank === 0 ? about.title : titleOfCall(call),
        firstIndex,
        isNested: call.isNested,
      };
      for (const step of indexes.flatMap((index) => steps[index] ?? []))
        this.book(step, file, row, engine.catalogue, sorted.get(step.index));
    });
  }
}

export function conversationName(isMain: boolean, firstIndex: number): string {
  return isMain ? MAIN_THREAD : `from request ${firstIndex}`;
}

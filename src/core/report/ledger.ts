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
import { type Books, runsOf } from './books';
import { type ConversationRow, inheritanceOf } from './conversations';
import { type Sorted, sortSteps, TemplateSorter } from './template-sorter';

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

/** Billed calls from any number of files, each once. `Books` explains its figures. */
export class Ledger {
  private readonly bookings: Booking[] = [];
  private unbilledRequests = 0;
  private mockedRequests = 0;
  readonly unbilledCompactions = new Set<string>();
  lateRequests = 0;
  readonly statedTotals: (TotalCheck & { readonly file: string })[] = [];
  private readonly filesLackingCacheUse: string[] = [];
  private readonly filesLackingMessages: string[] = [];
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
    const { descent } = analysis.transcript;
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
        spawned: descent?.isSubagent ? { by: descent.parentFile } : undefined,
        inherits: name === MAIN_THREAD ? inheritedBy(indexes, file, analysis) : undefined,
      };
      for (const step of indexes.flatMap((index) => steps[index] ?? []))
        this.book(step, file, row, engine.catalogue, sorted.get(step.index));
    });
  }

  close(): Books {
    this.templates.close();
    return {
      runs: runsOf(this.bookings),
      unbilledRequests: this.unbilledRequests,
      mockedRequests: this.mockedRequests,
      unbilledCompactions: this.unbilledCompactions.size,
      lateRequests: this.lateRequests,
      statedTotals: this.statedTotals,
      filesLackingCacheUse: this.filesLackingCacheUse,
      filesLackingMessages: this.filesLackingMessages,
      labelsByFile: this.labelsByFile,
    };
  }
}

/** What the first call that a conversation pays for goes on from, if another log pays for that. */
function inheritedBy(
  indexes: readonly number[],
  file: string,
  { steps, transcript }: Analysis,
): ConversationRow['inherits'] {
  const first = indexes.map((index) => steps[index] as Step).find(({ call }) => !call.isCountedElsewhere);
  const copy = steps[first?.link?.parentIndex ?? -1]?.call;
  const parent = copy ?? transcript.earlier?.find(({ reply }) => reply?.id === first?.call.continues);
  if (parent?.countedIn !== undefined)
    return parent.countedIn === file ? undefined : inheritanceOf(parent.countedIn, parent.reply, copy !== undefined);
  return transcript.descent?.parentEnd === undefined ? undefined : {};
}

export function conversationName(isMain: boolean, firstIndex: number): string {
  return isMain ? MAIN_THREAD : `from request ${firstIndex}`;
}

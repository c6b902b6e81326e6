import type { Catalogue } from '../providers/catalogue';
import { aboutOf, type Labels, MAIN_THREAD, titleOfCall } from '../transcript';
import type { Analysis } from '../stepper/analyze';
import { checkStatedTotal, type TotalCheck } from '../stepper/stated-total';
import { conversationsIn, type Step, type UsageStep } from '../stepper/step';
import { unrecordedTextOf } from '../stepper/totals';
import type { Books, Unbilled } from './books';
import { type ConversationRow, inheritanceOf } from './conversations';
import { type Listing, type OpenVerdict, RunWriter } from './run-writer';
import { sortSteps, TemplateSorter } from './template-sorter';

/** Billed calls from any number of files, each once. `Books` explains its figures. */
export class Ledger {
  private readonly runs = new RunWriter();
  readonly unbilled: Unbilled[] = [];
  lateRequests = 0;
  readonly statedTotals: (TotalCheck & { readonly file: string })[] = [];
  private readonly filesLackingCacheUse: string[] = [];
  private readonly filesLackingMessages: string[] = [];
  readonly copiedFiles = new Set<string>();
  readonly labelsByFile = new Map<string, Labels>();
  readonly templates = new TemplateSorter();

  book(step: UsageStep | Step, listing: Listing, catalogue: Catalogue): OpenVerdict | undefined {
    const { isCountedElsewhere, isRejected, reply, timeMs } = step.call;
    if (isCountedElsewhere || isRejected) return undefined;
    if (reply?.bill) return this.runs.add(step, reply.bill, listing, catalogue);
    this.unbilled.push({ kind: reply?.isUsageIgnored ? 'mocked' : 'no-usage', file: listing.file, timeMs });
    return undefined;
  }

  /** For a file whose conversations are its own. */
  bookAnalysis(file: string, analysis: Analysis): void {
    const { steps, engine } = analysis;
    const check = checkStatedTotal(analysis);
    if (check) this.statedTotals.push({ file, ...check });
    if (unrecordedTextOf(steps)) this.filesLackingCacheUse.push(file);
    if (steps.filter(({ call, link }) => call.known === 'usage' && !link).length > 1)
      this.filesLackingMessages.push(file);
    if (steps.length > 0 && steps.every(({ call }) => (call.countedIn ?? file) !== file)) this.copiedFiles.add(file);
    const about = aboutOf(analysis.transcript);
    this.labelsByFile.set(file, { ...about, limits: analysis.transcript.labels?.limits });
    const { descent } = analysis.transcript;
    const sorted = sortSteps(steps, this.templates, engine);
    conversationsIn(steps).forEach((indexes, rank) => {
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
        this.book(step, { file, conversation: row, sorted: sorted.get(step.index) }, engine.catalogue);
    });
  }

  close(): Books {
    this.templates.close();
    return {
      runs: this.runs.close(),
      unbilled: this.unbilled,
      lateRequests: this.lateRequests,
      statedTotals: this.statedTotals,
      filesLackingCacheUse: this.filesLackingCacheUse,
      filesLackingMessages: this.filesLackingMessages,
      copiedFiles: [...this.copiedFiles],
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

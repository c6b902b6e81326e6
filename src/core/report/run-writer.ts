import type { Catalogue } from '../providers/catalogue';
import { remembered } from '../remembered';
import { chargesOf, totalUsd } from '../stepper/bill';
import { clientRemedyOf, summaryOfMiss } from '../stepper/judge/miss';
import type { Verdict } from '../stepper/judge/waste';
import type { Step, UsageStep } from '../stepper/step';
import { type Bill, type Client, NO_USAGE, promptTokens } from '../transcript';
import type { ConversationRow } from './conversations';
import { addRow, type Heading, type RowVerdict, type Run, runOf } from './run';
import type { Sorted } from './template-sorter';

/** Where a call is listed. */
export interface Listing {
  readonly file: string;
  readonly conversation: ConversationRow;
  readonly sorted?: Sorted;
  /** Of a conversation whose calls are not laid out. */
  readonly overheadTokens?: number;
}

/** Of a call that missed, or could not be judged. Later calls may change it, until the runs are closed. */
export interface OpenVerdict extends Verdict {
  readonly offset: number;
  readonly client: Client | undefined;
}

interface OpenRun extends Omit<Heading, 'template'>, Pick<Run, 'overheadTokens'> {
  readonly sorted: Sorted | undefined;
  readonly rows: number[];
  readonly verdicts: OpenVerdict[];
}

/** Writes billed calls into runs, conversation by conversation. It keeps their figures, and nothing else of them. */
export class RunWriter {
  private readonly byConversation = new Map<ConversationRow, OpenRun[]>();

  /** A call counts under its own model, and each charge under the model that was paid. */
  add(step: UsageStep | Step, bill: Bill, listing: Listing, catalogue: Catalogue): OpenVerdict | undefined {
    const { call, model, miss, uncachedRepeat, waste } = step;
    const { timeMs, client } = call;
    const name = call.request.model === null ? 'not named' : model.id;
    const { rows, verdicts } = this.runFor(step, listing, name);
    const offset = rows.length;
    const charges = chargesOf(call, catalogue);
    const first = charges.find((charge) => charge.model === model);
    addRow(rows, {
      timeMs,
      usage: first?.usage ?? NO_USAGE,
      costUsd: first ? totalUsd(first.cost) : 0,
      promptTokens: promptTokens(bill.context),
      isOutputPartial: bill.isOutputPartial,
    });
    for (const charge of charges) {
      if (charge === first) continue;
      const paid = this.runFor(step, listing, charge.model === model ? name : charge.model.id);
      addRow(paid.rows, { timeMs, usage: charge.usage, costUsd: totalUsd(charge.cost) });
    }
    if (!miss && !uncachedRepeat && !waste.blindSpot) return undefined;
    verdicts.push({ offset, client, miss: miss && summaryOfMiss(miss), uncachedRepeat, waste });
    return verdicts.at(-1);
  }

  /** The templates must be known by now. */
  close(): Run[] {
    return [...this.byConversation.values()]
      .flat()
      .map((run) =>
        runOf({ ...run, template: run.sorted?.template }, new Float64Array(run.rows), run.verdicts.flatMap(closed)),
      );
  }

  private runFor(step: UsageStep | Step, listing: Listing, model: string): OpenRun {
    const { file, conversation, sorted } = listing;
    const runs = remembered(this.byConversation, conversation, () => []);
    const last = runs.at(-1);
    const agent = step.call.client?.name;
    if (last?.file === file && last.model === model && last.agent === agent && isAlike(last.sorted, sorted))
      return last;
    const overheadTokens = 'layout' in step ? step.layout.head.endTokens : listing.overheadTokens;
    const run: OpenRun = { conversation, file, model, agent, sorted, overheadTokens, rows: [], verdicts: [] };
    runs.push(run);
    return run;
  }
}

/** A request without a template may still be given one, so it shares its run with no other. */
function isAlike(earlier: Sorted | undefined, later: Sorted | undefined): boolean {
  return earlier === later || (later?.template !== undefined && earlier?.template === later.template);
}

function closed({ offset, client, miss, waste }: OpenVerdict): RowVerdict[] {
  if (waste.shares.length === 0 && !waste.blindSpot) return [];
  return [{ offset, miss, waste, agentRemedies: waste.shares.map(({ cause }) => clientRemedyOf(cause, client, miss)) }];
}

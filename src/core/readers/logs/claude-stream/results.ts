import {
  asCount,
  asObject,
  type Bill,
  type Call,
  type JsonObject,
  promptTokens,
  type StatedTotal,
  textOf,
  type Usage,
} from '../../../transcript';
import { sharesOf, statedUsd, sumOf } from '../../dialects/counts';
import { readBill } from '../../dialects/messages-reply';
import type { Entry } from '../../json/items';
import type { LoggedConversation } from '../logged-conversation';
import { totalOfModels } from '../claude-code/totals';

/** The `iterations` of a result are those of the turn's last call only. */
function turnBillOf({ usage }: JsonObject): Bill | undefined {
  return readBill({ usage: { ...asObject(usage), iterations: undefined } });
}

/** The lines of a reply hold a placeholder for its output. Only the turn's result has the true sum. */
export function settleTurn(session: LoggedConversation, thread: string, result: Entry, firstIndex: number): void {
  const { calls } = session;
  const total = turnBillOf(result.value);
  if (!total || promptTokens(total.usage) === 0) return;
  const turn = calls.slice(firstIndex).flatMap((call, offset) => {
    const bill = call.thread === thread ? call.reply?.bill : undefined;
    return bill ? { call, bill, index: firstIndex + offset } : [];
  });
  if (turn.length === 0 && calls.slice(firstIndex).every((call) => call.thread === thread)) {
    session.model ??= Object.keys(asObject(result.value.modelUsage)).at(-1) ?? null;
    return session.billTogether(total, result.source, firstIndex, asCount(result.value.num_turns));
  }
  const partial = turn.filter(({ bill }) => bill.isOutputPartial);
  const missing = sumOf(total.usage.output) - turn.reduce((sum, { bill }) => sum + sumOf(bill.usage.output), 0);
  if (missing < 0) return;
  const lengthOf = ({ reply }: Call): number => 1 + (reply?.message?.blocks.map(textOf).join('').length ?? 0);
  const shares = sharesOf(
    missing,
    partial.map(({ call }) => lengthOf(call)),
  );
  partial.forEach(({ call, bill, index }, rank) => {
    calls[index] = { ...call, reply: { id: null, ...call.reply, bill: withMoreOutput(bill, shares[rank] ?? 0) } };
  });
}

function withMoreOutput(bill: Bill, tokens: number): Bill {
  const more = (usage: Usage): Usage => ({ ...usage, output: sumOf(usage.output, tokens) });
  return {
    ...bill,
    usage: more(bill.usage),
    context: more(bill.context),
    calls: bill.calls.map((call, index) => (index === 0 ? { ...call, usage: more(call.usage) } : call)),
    isOutputPartial: undefined,
  };
}

/** `modelUsage` runs on from turn to turn, and in newer versions across resumes too. Those give each turn's own part. */
export class RunTotals {
  private readonly runs: Required<Omit<StatedTotal, 'gapText'>>[] = [];
  private readonly latest = new Map<string, number>();

  add(thread: string, result: JsonObject): void {
    const { modelUsage, total_cost_usd: cost, model_usage_since_last_result: ownUsage } = result;
    if (ownUsage) return void this.runs.push(totalOfModels(ownUsage));
    const models = totalOfModels(modelUsage);
    const turn = turnBillOf(result)?.usage;
    const turnTokens = turn ? promptTokens(turn) : 0;
    const run = {
      promptTokens: models.promptTokens || turnTokens,
      outputTokens: models.outputTokens || sumOf(turn?.output),
      costUsd: statedUsd([cost]) ?? 0,
    };
    const index = this.latest.get(thread) ?? -1;
    const goesOn = run.promptTokens >= (this.runs[index]?.promptTokens ?? Infinity) + turnTokens;
    this.latest.set(thread, goesOn ? index : this.runs.length);
    this.runs[goesOn ? index : this.runs.length] = run;
  }

  sum(): StatedTotal {
    const sum = (key: keyof RunTotals['runs'][number]): number | undefined =>
      this.runs.reduce((total, run) => total + run[key], 0) || undefined;
    return {
      promptTokens: sum('promptTokens'),
      outputTokens: sum('outputTokens'),
      costUsd: sum('costUsd'),
      gapText: 'Claude Code prints no line for a compaction, for its side calls, or for some calls of subagents.',
    };
  }
}

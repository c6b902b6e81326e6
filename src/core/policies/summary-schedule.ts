import { createHistorySize } from '../providers/history-size';
import { createTurns, type History, historyFold, type HistoryNode, lengthOf, prefixOf } from '../transcript';
import type { PolicyContext, SideCall } from './policy';
import { callKey, INSTRUCTION_TOKENS, withText } from './written-text';

export interface SummarySettings {
  readonly purpose: SideCall['purpose'];
  readonly triggerTokens: number;
  readonly keptTurns: number;
  readonly pinnedTurns: number;
  readonly summaryTokens: number;
  readonly model: string;
  readonly isRolling: boolean;
  readonly isBlocking: boolean;
  readonly isWarm: boolean;
}

export interface Summary {
  readonly call: SideCall;
  readonly text: string;
  readonly note: string;
  /** The pinned turns. */
  readonly head: History;
  /** How many messages come before the kept tail, the pinned ones included. */
  readonly cutLength: number;
  readonly savedTokens: number;
  /** The history of the request at which it fell due. */
  readonly dueAt: History;
  /** The summary that it builds on. */
  readonly previous?: Summary;
}

export interface SummaryState {
  readonly active?: Summary;
  /** Being written in the background; it takes effect with the next request. */
  readonly pending?: Summary;
}

/** Decides which summary a history is sent with. Triggers use the stated size, so they do not wait on a real text. */
export function createSummarySchedule(
  settings: SummarySettings,
  context: PolicyContext,
): (history: History) => SummaryState {
  const { purpose, triggerTokens, keptTurns, pinnedTurns, summaryTokens, model, isRolling, isBlocking, isWarm } =
    settings;
  const turns = createTurns();
  const sizeOf = createHistorySize(context.model, context.engine.meter);

  function summarise(node: HistoryNode, active: Summary | undefined): Summary | undefined {
    const head = prefixOf(node, turns.startOf(node, pinnedTurns));
    const covers = prefixOf(node, turns.startOf(node, turns.count(node) - keptTurns));
    const savedTokens = sizeOf(covers) - sizeOf(head) - summaryTokens;
    if (savedTokens <= (active?.savedTokens ?? 0)) return undefined;
    const previous = isRolling ? active : undefined;
    const fromLength = previous?.cutLength ?? lengthOf(head);
    const materialTokens = sizeOf(covers) - sizeOf(prefixOf(node, fromLength)) + (previous?.call.outputTokens ?? 0);
    // With one turn kept, the summary also covers the last reply, which the last request does not hold.
    const addsReply = purpose === 'summary' && keptTurns === 1 && covers?.message.role === 'assistant';
    const replyTokens = addsReply ? sizeOf(covers) - sizeOf(covers.parent) : 0;
    const call = {
      key: callKey(purpose, covers?.hash, fromLength, model, summaryTokens),
      purpose,
      model,
      isBlocking,
      reads: isWarm ? ('conversation' as const) : ('nothing' as const),
      inputTokens: INSTRUCTION_TOKENS + (isWarm ? replyTokens : materialTokens),
      outputTokens: summaryTokens,
      covers,
      fromLength,
      previous: previous?.call,
    };
    return { head, cutLength: lengthOf(covers), savedTokens, dueAt: node, previous, ...withText(call, context) };
  }

  return historyFold<SummaryState>({}, (before, node) => {
    if (node.message.role === 'assistant') return before;
    const isNextRequest = node.parent?.message.role === 'assistant';
    const state = before.pending && isNextRequest ? { active: before.pending } : before;
    if (state.pending || sizeOf(node) - (state.active?.savedTokens ?? 0) <= triggerTokens) return state;
    const summary = summarise(node, state.active);
    if (!summary) return state;
    return isBlocking ? { active: summary } : { active: state.active, pending: summary };
  });
}

export function callsOf({ active, pending }: SummaryState): SideCall[] {
  const calls = active ? [active.call] : [];
  return pending ? [...calls, pending.call] : calls;
}

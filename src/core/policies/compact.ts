import { createReadSize } from '../providers/history-size';
import type { Model } from '../providers/model';
import {
  append,
  type Block,
  createBlock,
  createGraft,
  extend,
  type History,
  historyFold,
  LEAST_COMPACTION_TOKENS,
  messageWithBlocks,
  type Request,
  requestWithHistory,
  summaryMessage,
} from '../transcript';
import {
  choice,
  count,
  definePolicy,
  draftWithRequest,
  type PolicyContext,
  type SideCall,
  type Stage,
  type ValuesOf,
  withCalls,
  withHistory,
  withNote,
} from './policy';
import { withBeta, createContextEdit } from './server-edit';
import { callsOf, createSummarySchedule, type Summary } from './summary-schedule';
import { callKey, withText } from './written-text';

const OPTIONS = {
  trigger: count(150_000, 1, 'Compacts past this many tokens: of the whole prompt, or on demand of the history'),
  mode: choice(['threshold', 'on-demand'], 'The server decides when, or the client asks'),
  keep: count(1, 1, 'On demand: latest turns that stay whole after the block'),
  size: count(3500, 50, "Tokens in the server's summary, which cannot be known beforehand"),
};

type Values = ValuesOf<typeof OPTIONS>;

export const compact = definePolicy({
  name: 'compact',
  title: 'Compact (server)',
  description: 'The server summarises the conversation into a compaction block, which the client sends back.',
  options: OPTIONS,
  check: ({ mode, trigger }) =>
    mode === 'threshold' && trigger < LEAST_COMPACTION_TOKENS
      ? `trigger must be at least ${LEAST_COMPACTION_TOKENS}, the API's floor, unless mode is on-demand`
      : undefined,
  isIdleOn: ({ model }, values) => lacksCompaction(model, values),
  create(values, context) {
    if (lacksCompaction(context.model, values)) {
      return (draft) =>
        withNote(draft, `${context.model.name} has no ${values.mode} compaction, so nothing is compacted.`);
    }
    return values.mode === 'threshold' ? compactAtThreshold(values, context) : compactOnDemand(values, context);
  },
});

function lacksCompaction(model: Model, { mode }: Values): boolean {
  return (mode === 'threshold' ? model.supportsThresholdCompaction : model.supportsOnDemandCompaction) === false;
}

function compactionBlock({ text, note }: { text: string; note: string }): Block {
  return createBlock({ type: 'compaction', content: text }, { note });
}

interface Compacted {
  readonly history: History;
  readonly call?: SideCall;
  /** A compaction block that has been written, and that the next reply will begin with. */
  readonly dueBlock?: Block;
}

/** The request that passes the trigger is read whole, to summarise it; then the reply is made from the summary. */
function compactAtThreshold({ trigger, size }: Values, context: PolicyContext): Stage {
  const { model, engine } = context;
  const edit = { type: 'compact_20260112', trigger: { type: 'input_tokens', value: trigger } };
  const withEdit = createContextEdit(edit, 'compact-2026-01-12');
  const headTokensOf = ({ tools, system }: Request): number =>
    [...tools, ...system].reduce((sum, block) => sum + engine.meter.sizeOf(block, model, 'system').tokens, 0);
  let latest: { headTokens: number; compactedOf: (history: History) => Compacted } | undefined;

  function createFold(headTokens: number): (history: History) => Compacted {
    const readSizeOf = createReadSize(model, engine.meter);
    return historyFold<Compacted>({ history: null }, (before, node) => {
      const { message } = node;
      if (message.role === 'assistant') {
        const isDue = before.dueBlock && message.blocks[0]?.type !== 'compaction';
        const reply = isDue ? messageWithBlocks(message, [before.dueBlock, ...message.blocks]) : message;
        return { history: extend(before.history, node, reply), call: before.call, dueBlock: undefined };
      }
      const history = extend(before.history, node, message);
      if (before.dueBlock || headTokens + readSizeOf(history) <= trigger)
        return { history, call: before.call, dueBlock: before.dueBlock };
      const written = withText(
        {
          key: callKey('compaction', node.hash, size),
          purpose: 'compaction',
          model: model.id,
          isBlocking: true,
          reads: 'head',
          inputTokens: size,
          outputTokens: size,
          covers: node,
          fromLength: 0,
        },
        context,
      );
      return { history, call: written.call, dueBlock: compactionBlock(written) };
    });
  }

  return (before) => {
    const draft = withEdit(before);
    if (context.isLive) return draft;
    const headTokens = headTokensOf(draft.request);
    if (latest?.headTokens !== headTokens) latest = { headTokens, compactedOf: createFold(headTokens) };
    const { history, call } = latest.compactedOf(draft.request.history);
    return call ? withCalls(withHistory(draft, history), [call]) : draft;
  };
}

function compactOnDemand({ trigger, keep, size }: Values, context: PolicyContext): Stage {
  if (context.isLive)
    throw new Error('On-demand compaction needs a block signed by the server, so a policy cannot apply it.');
  const scheduleOf = createSummarySchedule(
    {
      purpose: 'compaction',
      triggerTokens: trigger,
      keptTurns: keep,
      pinnedTurns: 0,
      summaryTokens: size,
      model: context.model.id,
      isRolling: true,
      isBlocking: true,
      isWarm: true,
    },
    context,
  );
  const graft = createGraft();
  let placed: { summary: Summary; base: History } | undefined;
  return (draft) => {
    const state = scheduleOf(draft.request.history);
    const summary = state.active;
    if (!summary) return draft;
    if (placed?.summary !== summary) {
      placed = { summary, base: append(null, summaryMessage('assistant', compactionBlock(summary))) };
    }
    const history = graft(draft.request.history, summary.cutLength, placed.base);
    const request = withBeta(requestWithHistory(draft.request, history), 'compact-2026-09-04');
    const note =
      'Each compaction is a request of its own, with "compaction": {"type": "summarize"}; the real block is signed.';
    return withNote(withCalls(draftWithRequest(draft, request), callsOf(state)), note);
  };
}

import { createHistorySize } from '../providers/history-size';
import {
  append,
  createGraft,
  createTurns,
  type History,
  historyFold,
  prefixOf,
  summaryMessage,
  textBlock,
} from '../transcript';
import { count, definePolicy, type SideCall, withHistory } from './policy';
import { callKey, INSTRUCTION_TOKENS, withText } from './written-text';

interface Restart {
  readonly cutLength: number;
  readonly base: History;
  readonly call?: SideCall;
}

export const compactBeforePause = definePolicy({
  name: 'compact-before-pause',
  kind: 'habit',
  title: 'Compact before a pause',
  description: 'Compacts a long conversation, or starts afresh, before a pause in which its cache would expire.',
  options: {
    minutes: count(60, 1, 'The shortest pause that counts'),
    trigger: count(50_000, 1, 'The least tokens of history that are worth it'),
    size: count(3500, 0, 'Tokens in the summary; 0 starts afresh without one'),
  },
  editsHistory: () => true,
  create({ minutes, trigger, size }, context) {
    const { model, engine, pausesMs } = context;
    const [turns, sizeOf, graft] = [createTurns(), createHistorySize(model, engine.meter), createGraft()];
    const restartOf = historyFold<Restart>({ cutLength: 0, base: null }, (before, node) => {
      if ((pausesMs?.get(node.hash) ?? 0) < minutes * 60_000) return before;
      const cutLength = turns.startOf(node, turns.count(node) - 1);
      const covers = prefixOf(node, cutLength);
      // Nobody can compact in the middle of a tool loop.
      const isPrompt = prefixOf(node, cutLength + 1)?.message.role === 'user';
      if (!isPrompt || sizeOf(covers) - sizeOf(prefixOf(node, before.cutLength)) < trigger) return before;
      if (size === 0) return { cutLength, base: null };
      const { call, text, note } = withText(
        {
          key: callKey('pause', covers?.hash, size),
          purpose: 'compaction',
          model: model.id,
          isBlocking: false,
          reads: 'warm-conversation',
          inputTokens: INSTRUCTION_TOKENS,
          outputTokens: size,
          covers,
          fromLength: before.cutLength,
          previous: before.call,
        },
        context,
      );
      const base = append(null, summaryMessage('user', textBlock(text, { note })));
      return { cutLength, base, call };
    });
    return (draft) => {
      const { cutLength, base, call } = restartOf(draft.request.history);
      const restarted = withHistory(draft, graft(draft.request.history, cutLength, base));
      return call ? { ...restarted, calls: [...draft.calls, call] } : restarted;
    };
  },
});

import {
  asArray,
  asNumber,
  asObject,
  type Block,
  callOf,
  CLEARED_NOTE,
  CLEARING_DEFAULTS,
  contextEditOf,
  createGraft,
  extend,
  type Hash,
  hashValue,
  type History,
  historyFold,
  type HistoryNode,
  isThinking,
  isToolCall,
  isToolResult,
  isUserPrompt,
  type JsonObject,
  longestPrefix,
  mapBlocks,
  prefixMap,
  prefixOf,
  type Request,
  reviseBlock,
} from '../../transcript';
import type { Model } from '../model';
import type { ClearingCadence } from '../provider';
import type { TokenMeter } from '../meter';
import { createClaudeHistorySizes } from './layout-messages';
import { unreadThinking } from './unread';

// The server's own wording is not published.
const CLEARED_TEXT = '[Tool result cleared to save context]';

type Edit = (history: History) => History;

/** Applies `context_management`: it changes what the model reads, not what the client sends. */
export function createContextEdits(
  model: Model,
  meter: TokenMeter,
  cadence: ClearingCadence,
): (request: Request, history: History, headTokens: number) => History {
  let latest: { key: Hash; edits: Edit[] } | undefined;
  let hashed: { management: unknown; headTokens: number; key: Hash } | undefined;
  return (request, history, headTokens) => {
    const management = request.params.context_management;
    if (management === undefined) return history;
    if (hashed?.management !== management || hashed.headTokens !== headTokens)
      hashed = { management, headTokens, key: hashValue([management, headTokens]) };
    const { key } = hashed;
    if (latest?.key !== key) {
      const keptTurns = asNumber(asObject(contextEditOf(request, 'clear_thinking')?.keep).value);
      const toolEdit = contextEditOf(request, 'clear_tool_uses');
      const edits = [
        ...(keptTurns === undefined ? [] : [createThinkingClearing(keptTurns)]),
        ...(toolEdit ? [createToolClearing(toolEdit, headTokens, model, meter, cadence)] : []),
      ];
      latest = { key, edits };
    }
    return latest.edits.reduce((edited, edit) => edit(edited), history);
  };
}

/** The server counts only turns that hold thinking, and a whole tool loop as one turn. */
function createThinkingClearing(keptTurns: number): Edit {
  const tally = historyFold({ turns: 0, isCounted: false }, (before, { message }) => {
    const thinks = message.blocks.some(isThinking);
    const isCounted = before.isCounted && !isUserPrompt(message);
    return { turns: before.turns + (thinks && !isCounted ? 1 : 0), isCounted: isCounted || thinks };
  });
  const clear = prefixMap((message) => unreadThinking(message, CLEARED_NOTE));
  return (history) => {
    const clearedTurns = tally(history).turns - keptTurns;
    if (clearedTurns <= 0) return history;
    return clear(
      history,
      longestPrefix(history, (prefix) => tally(prefix).turns <= clearedTurns),
    );
  };
}

/** A history with all cleared that may be. */
interface Cleared {
  readonly history: History;
  readonly uses: number;
  readonly savedTokens: number;
}

function createToolClearing(
  edit: JsonObject,
  headTokens: number,
  model: Model,
  meter: TokenMeter,
  cadence: ClearingCadence,
): Edit {
  const trigger = asObject(edit.trigger);
  const threshold = asNumber(trigger.value) ?? CLEARING_DEFAULTS.triggerTokens;
  const keptUses = asNumber(asObject(edit.keep).value) ?? CLEARING_DEFAULTS.keptToolUses;
  const leastTokens = asNumber(asObject(edit.clear_at_least).value) ?? 0;
  const isExcluded = (call: Block | undefined): boolean => asArray(edit.exclude_tools).includes(call?.data.name);

  const clearBlock = (block: Block, node: HistoryNode): Block => {
    if (isToolResult(block) && !(edit.exclude_tools && isExcluded(callOf(block, node)))) {
      return reviseBlock(block, { ...block.data, content: CLEARED_TEXT }, CLEARED_NOTE);
    }
    const clearsInput = edit.clear_tool_inputs === true || asArray(edit.clear_tool_inputs).includes(block.data.name);
    const isCleared = isToolCall(block) && clearsInput && !isExcluded(block);
    return isCleared ? reviseBlock(block, { ...block.data, input: {} }, CLEARED_NOTE) : block;
  };

  const sizesOf = createClaudeHistorySizes(model, meter);
  const tally = historyFold<Cleared>({ uses: 0, savedTokens: 0, history: null }, (before, node) => {
    let { uses, savedTokens } = before;
    const message = mapBlocks(node.message, (block) => {
      const cleared = clearBlock(block, node);
      if (isToolResult(block)) uses++;
      if (cleared !== block) savedTokens += meter.sizeOf(block, model).tokens - meter.sizeOf(cleared, model).tokens;
      return cleared;
    });
    return { uses, savedTokens, history: extend(before.history, node, message) };
  });

  /** How many messages are cleared, given how many already were. */
  const advance = (clearedLength: number, history: History): number => {
    const [all, cleared] = [tally(history), tally(prefixOf(history, clearedLength))];
    const level =
      trigger.type === 'tool_uses'
        ? all.uses - cleared.uses
        : headTokens + sizesOf(history).heldTokens - cleared.savedTokens;
    if (level <= threshold || all.uses <= keptUses) return clearedLength;
    const clearableLength = longestPrefix(history, (prefix) => tally(prefix).uses <= all.uses - keptUses);
    const { uses } = tally(prefixOf(history, clearableLength));
    // Ends on the last cleared result, so that the input of the next call stays with its result.
    const length = uses === 0 ? 0 : 1 + longestPrefix(history, (prefix) => tally(prefix).uses < uses);
    return tally(prefixOf(history, length)).savedTokens - cleared.savedTokens >= leastTokens ? length : clearedLength;
  };
  const stepwise = historyFold(0, (length, node) =>
    node.message.role === 'assistant' ? length : advance(length, node),
  );
  const graft = createGraft();
  return (history) => {
    const length = cadence === 'stepwise' ? stepwise(history) : advance(0, history);
    return graft(history, length, tally(prefixOf(history, length)).history);
  };
}

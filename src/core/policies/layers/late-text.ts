// Text that changes within a conversation goes after it, so that all before it can still be read from the cache.
import type { Model } from '../../providers/model';
import { providerOf } from '../../providers/registry';
import { latestPromptOf } from '../../templates/changes';
import { isStamp } from '../../templates/values';
import {
  append,
  type Block,
  changedBlock,
  type History,
  historyMap,
  mapBlocks,
  type Request,
  requestWithHistory,
  textBlock,
} from '../../transcript';
import { createHistoryEditor } from './edit-history';
import type { Arrangement } from './plan';

export const LATE_NOTE = 'moved behind the last breakpoint';

/** Whether the block holds text that the next request will not repeat there. */
export function isLate({ note }: Block): boolean {
  return note === LATE_NOTE;
}

/** A log does not say which text was moved, so a step that was learnt from one must not see that either. */
export function createLateHiding(): (request: Request) => Request {
  const hide = historyMap((message) =>
    mapBlocks(message, (block) => (isLate(block) ? changedBlock(block, { note: undefined }) : block)),
  );
  return (request) => requestWithHistory(request, hide(request.history));
}

export function takesLateSystemMessage(model: Model): boolean {
  return providerOf(model).systemMessageOf?.(model) !== undefined;
}

/** Whether this text of the operator's can follow the conversation, with no change of speaker that was not allowed. */
export function mayGoLate(text: string, model: Model, speaker: Arrangement['speaker']): boolean {
  // A heading further down is a section that the recipe does not know, and nobody allowed to move.
  return takesLateSystemMessage(model) || isStamp(text) || (speaker === 'user' && !/\n#{1,6} /.test(text));
}

/** The message that late text follows. A reply that is being continued must stay last, so there is then none. */
export function lateAnchorOf(history: History, after: Arrangement['after']): History {
  if (after === 'turn') return latestPromptOf(history);
  return history?.message.role === 'assistant' ? null : history;
}

export function createLateSender(model: Model): (request: Request, anchor: History, text: string) => Request {
  const edit = createHistoryEditor();
  const systemMessage = providerOf(model).systemMessageOf?.(model);
  return (request, anchor, text) => {
    const history = edit(request.history, anchor?.length ?? 0, text, (end) => {
      const block = textBlock(text, { note: LATE_NOTE });
      if (systemMessage) return append(end, systemMessage(block, request));
      return append(end.parent, { ...end.message, blocks: [...end.message.blocks, block] });
    });
    return { ...request, history };
  };
}

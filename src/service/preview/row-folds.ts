import { isThinking } from '../../core/transcript';
import { countOf } from '../../core/wording';
import type { Listing } from './questions';
import { isListedBlock, type Listed, type ListedBlock } from './rows';

/** A longer run of like blocks shows only its ends, so that a request's structure fits on one screen. */
const SHOWN_AT_EACH_END = 2;

type Folding = Pick<Listing, 'unfolded' | 'isOutline' | 'openId'>;

/** Folds what was dropped and long lists of tools. An outline folds long runs of messages too. */
export function foldRows(listed: readonly Listed[], folding: Folding): Listed[] {
  const keyOf = (item: Listed | undefined): string | undefined => {
    if (!item || !isListedBlock(item)) return undefined;
    const { state, label, note = '' } = item.row;
    // A summary or a state block stands alone; it is what the user came to see.
    if (/^(placeholder|written by|from )/.test(note)) return undefined;
    if (state === 'dropped') return state;
    if (!folding.isOutline && label !== 'tool') return undefined;
    return `${state} ${/^(tool|system|API)$/.test(label) ? label : ''}`;
  };
  const runs: Listed[][] = [];
  listed.forEach((item, index) => {
    if (keyOf(item) !== undefined && keyOf(item) === keyOf(listed[index - 1])) runs.at(-1)?.push(item);
    else runs.push([item]);
  });
  return runs.flatMap((run) => folded(run, folding));
}

function folded(run: readonly Listed[], { unfolded, openId }: Folding): readonly Listed[] {
  const blocks = run.filter(isListedBlock);
  const state = blocks[0]?.row.state;
  const kept = state === 'dropped' ? 0 : SHOWN_AT_EACH_END;
  if (!state || (kept > 0 && blocks.length <= kept * 2 + 2)) return run;
  const hidden = blocks.slice(kept, blocks.length - kept);
  const id = `fold ${hidden[0]?.row.id}`;
  const isOpen = unfolded.includes(id) || hidden.some(({ row }) => row.id === openId);
  const tokens = hidden.reduce((sum, { row }) => sum + row.tokens, 0);
  const fold: Listed = { row: { kind: 'fold', id, text: foldText(hidden), tokens, state, isOpen } };
  return [...blocks.slice(0, kept), fold, ...(isOpen ? hidden : []), ...blocks.slice(blocks.length - kept)];
}

function foldText(hidden: readonly ListedBlock[]): string {
  if (hidden[0]?.row.state === 'dropped') {
    if (hidden.every(({ block }) => isThinking(block))) return `${countOf(hidden.length, 'thinking block')} removed`;
    return `${countOf(new Set(hidden.map(({ messageIndex }) => messageIndex)).size, 'message')} dropped`;
  }
  const notes = hidden.flatMap(({ row }) => /^(capped|collapsed|cleared)/.exec(row.note ?? '')?.[0] ?? []);
  const changed = notes.length > 0 ? `, ${notes.length} ${new Set(notes).size === 1 ? notes[0] : 'changed'}` : '';
  return `${countOf(hidden.length, hidden[0]?.row.label === 'tool' ? 'more tool' : 'more block')}${changed}`;
}

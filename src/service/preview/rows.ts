import type { Recording } from '../../core/experiments/replay/recording';
import type { RenderedRequest } from '../../core/experiments/replay/render';
import { breakpointState, type Layout, slotsOf } from '../../core/providers/layout';
import { isSimulated } from '../../core/providers/model';
import type { Slot } from '../../core/providers/slot';
import { kindOfSlot, spanStateOf } from '../../core/traffic/spans';
import { asString, type Block, isThinking, messagesOf, textOf, type Usage } from '../../core/transcript';
import { countOf, excerptOf } from '../../core/wording';
import type { BlockRow, Row } from './views';

export interface Listed {
  readonly row: Row;
  readonly block?: Block;
}

interface ListedBlock extends Listed {
  readonly row: BlockRow;
  /** Of the message that a dropped block was in. */
  readonly messageIndex?: number;
}

/** A longer run of like blocks shows only its ends, so that a request's structure fits on one screen. */
const SHOWN_AT_EACH_END = 2;
const EXCERPT_CHARACTERS = 160;
const HEAD_LABEL = /^(tool|system|API)$/;

/** The request as the model reads it, with breakpoints, and with what the policy dropped where it used to be. */
export function listRows(
  { layout, original }: RenderedRequest,
  usage: Usage,
  { engine, analysis }: Recording,
  unfolded: ReadonlySet<number>,
): Listed[] {
  const identityOf = (block: Block): object => block.source ?? block.data;
  const originals = messagesOf(original.request.history).flatMap(({ role, blocks }, messageIndex) =>
    blocks.map((block) => ({ block, role, messageIndex })),
  );
  const positions = new Map(originals.map(({ block }, position) => [identityOf(block), position]));
  const isTemplate = analysis.transcript.template !== undefined;
  const listed: Listed[] = [];
  let next = 0;
  for (const slot of slotsOf(layout)) {
    if (slot.block.type === 'overhead' && !isSimulated(layout.model)) continue;
    const position = slot.section === 'messages' ? (positions.get(identityOf(slot.block)) ?? -1) : -1;
    for (; next < position; next++) {
      const { block, role, messageIndex } = originals[next] as (typeof originals)[number];
      const { tokens } = engine.meter.sizeOf(block, layout.model);
      listed.push({
        ...blockRow({ ...slot, block, role, tokens, caveat: undefined }, 'dropped'),
        messageIndex,
      } as ListedBlock);
    }
    next = Math.max(next, position + 1);
    listed.push(blockRow(slot, spanStateOf(slot, usage)), ...breakpointRows(slot, layout, usage, isTemplate));
  }
  return runsOf(withPins(listed)).flatMap((run, id) => folded(run, id, unfolded.has(id)));
}

/** The messages that stay ahead of the first dropped one were pinned. */
function withPins(listed: readonly Listed[]): readonly Listed[] {
  const firstDropped = listed.findIndex(({ row, block }) => row.state === 'dropped' && block && !isThinking(block));
  const isMessage = (row: BlockRow): boolean => row.state !== 'dropped' && !HEAD_LABEL.test(row.label);
  return listed.map(({ row, ...rest }, index) => ({
    ...rest,
    row: index < firstDropped && row.kind === 'block' && isMessage(row) ? { ...row, note: row.note ?? 'pinned' } : row,
  }));
}

function blockRow(slot: Slot, state: BlockRow['state']): ListedBlock {
  const { block, tokens, caveat } = slot;
  const name = asString(block.data.name);
  const text =
    block.type === 'tool'
      ? (asString(block.data.description) ?? '')
      : textOf(block) || (isThinking(block) ? '(not in the log)' : '');
  const excerpt = excerptOf(name ? `${name}: ${text.slice(0, EXCERPT_CHARACTERS * 4)}` : text, EXCERPT_CHARACTERS);
  return { block, row: { kind: 'block', label: kindOfSlot(slot), excerpt, tokens, caveat, state, note: block.note } };
}

function breakpointRows(slot: Slot, layout: Layout, usage: Usage, isTemplate: boolean): Listed[] {
  const index = layout.breakpoints.findIndex((candidate) => candidate.slot === slot);
  const breakpoint = layout.breakpoints[index];
  if (!breakpoint || !isSimulated(layout.model)) return [];
  const row: Row = {
    kind: 'breakpoint',
    number: index + 1,
    ttl: breakpoint.ttl,
    tokens: slot.endTokens,
    minimumTokens: layout.model.minimumTokens,
    state: breakpointState(breakpoint, layout, usage),
    origin: breakpoint.isAutomatic
      ? 'automatic'
      : slot.block.marker?.isInferred
        ? 'inferred'
        : isTemplate
          ? 'assumed'
          : undefined,
  };
  return [{ row, block: slot.block }];
}

function runsOf(listed: readonly Listed[]): Listed[][] {
  // A summary or a state block stands alone; it is what the user came to see.
  const keyOf = ({ row }: Listed): string | undefined =>
    row.kind !== 'block' || /^(placeholder|written by|from )/.test(row.note ?? '')
      ? undefined
      : `${row.state} ${row.state !== 'dropped' && HEAD_LABEL.test(row.label) ? row.label : ''}`;
  const runs: Listed[][] = [];
  listed.forEach((item, index) => {
    const before = listed[index - 1];
    if (before && keyOf(item) !== undefined && keyOf(item) === keyOf(before)) runs.at(-1)?.push(item);
    else runs.push([item]);
  });
  return runs;
}

function folded(run: readonly Listed[], id: number, isOpen: boolean): readonly Listed[] {
  const blocks = run.filter((item): item is ListedBlock => item.row.kind === 'block');
  const state = blocks[0]?.row.state;
  const kept = state === 'dropped' ? 0 : SHOWN_AT_EACH_END;
  if (!state || (kept > 0 && blocks.length <= kept * 2 + 2)) return run;
  const hidden = blocks.slice(kept, blocks.length - kept);
  const tokens = hidden.reduce((sum, { row }) => sum + row.tokens, 0);
  const fold: Listed = { row: { kind: 'fold', id, text: foldText(hidden), tokens, state, isOpen } };
  return [...blocks.slice(0, kept), fold, ...(isOpen ? hidden : []), ...blocks.slice(blocks.length - kept)];
}

function foldText(hidden: readonly ListedBlock[]): string {
  if (hidden[0]?.row.state === 'dropped') {
    if (hidden.every(({ block }) => block && isThinking(block)))
      return `${countOf(hidden.length, 'thinking block')} removed`;
    return `${countOf(new Set(hidden.map(({ messageIndex }) => messageIndex)).size, 'message')} dropped`;
  }
  const notes = hidden.flatMap(({ row }) => /^(capped|collapsed|cleared)/.exec(row.note ?? '')?.[0] ?? []);
  const changed = notes.length > 0 ? `, ${notes.length} ${new Set(notes).size === 1 ? notes[0] : 'changed'}` : '';
  return `${countOf(hidden.length, hidden[0]?.row.label === 'tool' ? 'more tool' : 'more block')}${changed}`;
}

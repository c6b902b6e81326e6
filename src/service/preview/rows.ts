import type { Traffic } from '../../core/traffic/traffic';
import type { RenderedRequest } from '../../core/replay/render';
import { type Breakpoint, breakpointState, type Layout, slotsOf } from '../../core/providers/layout';
import { isSimulated } from '../../core/providers/model';
import { providerOf } from '../../core/providers/registry';
import type { Slot } from '../../core/providers/slot';
import { kindOfSlot, spanStateOf } from '../../core/stepper/spans';
import {
  aboutOf,
  asString,
  type Block,
  callIdOf,
  isThinking,
  messagesOf,
  textOf,
  type Usage,
} from '../../core/transcript';
import { excerptOf } from '../../core/wording';
import { callLabel } from './call-label';
import type { BlockRow, BreakpointRow, Row } from './views';

export interface Listed {
  readonly row: Row;
  readonly block?: Block;
  /** A tool call's result, or a result's call. */
  readonly counterpart?: Block;
}

export interface ListedBlock extends Listed {
  readonly row: BlockRow;
  readonly block: Block;
  readonly messageIndex: number;
}

const EXCERPT_CHARACTERS = 240;

export function isListedBlock(listed: Listed): listed is ListedBlock {
  return listed.row.kind === 'block';
}

/** The request as the model reads it, with breakpoints, and with what the policy dropped where it used to be. */
export function listRows({ layout, original }: RenderedRequest, usage: Usage, { engine, analysis }: Traffic): Listed[] {
  const identityOf = (block: Block): object => block.source ?? block.data;
  const originals = messagesOf(original.request.history).flatMap(({ role, blocks }, messageIndex) =>
    blocks.map((block) => ({ block, role, messageIndex })),
  );
  const positions = new Map(originals.map(({ block }, position) => [identityOf(block), position]));
  const isTemplate = analysis.transcript.template !== undefined;
  const { folder } = aboutOf(analysis.transcript);
  const idOf = createIds();
  const rowOf = (slot: Slot, state: BlockRow['state']): ListedBlock => blockRow(slot, state, idOf(slot.block), folder);
  const listed: Listed[] = [];
  let next = 0;
  for (const slot of slotsOf(layout)) {
    if (slot.block.type === 'overhead' && !isSimulated(layout.model)) continue;
    const position = slot.section === 'messages' ? (positions.get(identityOf(slot.block)) ?? -1) : -1;
    for (; next < position; next++) {
      const dropped = originals[next] as (typeof originals)[number];
      const { tokens } = engine.meter.sizeOf(dropped.block, layout.model);
      listed.push(rowOf({ ...slot, ...dropped, tokens, caveat: undefined }, 'dropped'));
    }
    next = Math.max(next, position + 1);
    listed.push(rowOf(slot, spanStateOf(slot, usage)), ...breakpointRows(slot, layout, usage, isTemplate));
  }
  return withPairs(withPins(listed));
}

/** By content and not by place, so that a block keeps its id from one request to the next. */
function createIds(): (block: Block) => string {
  const counts = new Map<number, number>();
  return ({ hash }) => {
    const count = (counts.get(hash) ?? 0) + 1;
    counts.set(hash, count);
    return `${hash}.${count}`;
  };
}

/** The messages that stay ahead of the first dropped one were pinned. */
function withPins(listed: readonly Listed[]): readonly Listed[] {
  const firstDropped = listed.findIndex(({ row, block }) => row.state === 'dropped' && block && !isThinking(block));
  const isMessage = (row: BlockRow): boolean =>
    row.state !== 'dropped' && !/^(tool|system|API|not in log)$/.test(row.label);
  return listed.map(({ row, ...rest }, index) => ({
    ...rest,
    row: index < firstDropped && row.kind === 'block' && isMessage(row) ? { ...row, note: row.note ?? 'pinned' } : row,
  }));
}

/** Ties each result to the latest call with its id, and names it after that call. */
function withPairs(listed: readonly Listed[]): Listed[] {
  const paired = [...listed];
  const calls = new Map<string | undefined, { call: ListedBlock; position: number }>();
  listed.forEach((item, position) => {
    if (!isListedBlock(item)) return;
    if (item.row.label === 'call') calls.set(callIdOf(item.block), { call: item, position });
    const asked = item.row.label === 'result' ? calls.get(callIdOf(item.block)) : undefined;
    if (!asked) return;
    paired[asked.position] = { ...asked.call, counterpart: item.block };
    paired[position] = {
      ...item,
      row: { ...item.row, subject: asked.call.row.subject },
      counterpart: asked.call.block,
    };
  });
  return paired;
}

function blockRow(slot: Slot, state: BlockRow['state'], id: string, folder: string | undefined): ListedBlock {
  const { block, tokens, caveat, messageIndex } = slot;
  const label = kindOfSlot(slot);
  const row: BlockRow = {
    kind: 'block',
    id,
    label,
    ...wordsOf(block, label, folder),
    tokens,
    caveat,
    state,
    note: block.note,
  };
  return { block, messageIndex, row };
}

function wordsOf(block: Block, label: string, folder: string | undefined): Pick<BlockRow, 'subject' | 'excerpt'> {
  if (label === 'call') return { subject: callLabel(block, folder), excerpt: '' };
  // Its label already says that it is not in the log.
  if (block.type === 'opaque') return { excerpt: textOf(block).replace(/^\[Not in the log: (.*)\]$/, '$1') };
  const text = block.type === 'tool' ? (asString(block.data.description) ?? '') : textOf(block);
  return {
    subject: asString(block.data.name),
    excerpt: excerptOf(text, EXCERPT_CHARACTERS) || (isThinking(block) ? '(not in the log)' : ''),
  };
}

function breakpointRows(slot: Slot, layout: Layout, usage: Usage, isTemplate: boolean): Listed[] {
  const index = layout.breakpoints.findIndex((candidate) => candidate.slot === slot);
  const breakpoint = layout.breakpoints[index];
  const { markers, lifetimeSeconds } = providerOf(layout.model);
  if (!breakpoint || !markers) return [];
  const row: Row = {
    kind: 'breakpoint',
    id: `breakpoint ${index + 1}`,
    number: index + 1,
    lifetimeSeconds: lifetimeSeconds[breakpoint.ttl],
    tokens: slot.endTokens,
    minimumTokens: layout.model.minimumTokens,
    state: breakpointState(breakpoint, layout, usage),
    origin: originOf(breakpoint, isTemplate),
  };
  return [{ row, block: slot.block }];
}

function originOf({ isAutomatic, implicit, slot }: Breakpoint, isTemplate: boolean): BreakpointRow['origin'] {
  if (isAutomatic && !implicit) return 'automatic';
  if (isAutomatic) return implicit === 'opening' ? 'assumed' : 'implicit';
  if (slot.block.marker?.isInferred) return 'inferred';
  return isTemplate ? 'assumed' : undefined;
}

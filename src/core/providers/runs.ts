import { remembered } from '../remembered';
import { type Block, callIdOf, type History, type HistoryNode, type Message, nodesOf, rangeOf } from '../transcript';
import type { BodyPlace, SentBody } from './rejection';

/** A block with its place among the messages. */
export interface Located {
  readonly message: Message;
  readonly messageIndex: number;
  readonly block: Block;
  readonly blockIndex: number;
}

/** Neighbouring messages of one role, which the API merges before it checks anything. */
export interface Run {
  readonly role: string;
  readonly nodes: HistoryNode[];
  readonly blocks: Located[];
}

export function locatedIn({ message, length }: HistoryNode): Located[] {
  return message.blocks.map((block, blockIndex) => ({ message, messageIndex: length - 1, block, blockIndex }));
}

const runsByRequest = new WeakMap<SentBody, Run[]>();

export function runsOf(request: SentBody): Run[] {
  return remembered(runsByRequest, request, () => runsIn(request.layout.request.history));
}

/** A system message that only sets the effort may stand anywhere, and is left out. */
function runsIn(history: History): Run[] {
  const runs: Run[] = [];
  for (const node of nodesOf(history)) {
    const { role, blocks } = node.message;
    if (role === 'system' && blocks.length === 0) continue;
    if (runs.at(-1)?.role !== role) runs.push({ role, nodes: [], blocks: [] });
    runs.at(-1)?.nodes.push(node);
    for (const located of locatedIn(node)) runs.at(-1)?.blocks.push(located);
  }
  return runs;
}

const blocksByRequest = new WeakMap<SentBody, Located[]>();

export function blocksOf(request: SentBody): readonly Located[] {
  return remembered(blocksByRequest, request, () => runsOf(request).flatMap((run) => run.blocks));
}

export function atBlock<Body>(
  request: Body,
  { messageIndex, blockIndex, block: { source } }: Located,
): BodyPlace<Body> {
  return { request, path: ['messages', messageIndex, 'content', blockIndex], range: () => source && rangeOf(source) };
}

export function atMessage<Body>(request: Body, { length, message: { source } }: HistoryNode): BodyPlace<Body> {
  return { request, path: ['messages', length - 1], range: () => source && rangeOf(source) };
}

export function callIdAt({ block }: Located): string | undefined {
  return callIdOf(block);
}

/** A list of messages saved without `max_tokens` is a conversation, which may well end on a reply. */
export function isSavedChat({ layout }: SentBody): boolean {
  return layout.request.params.max_tokens === undefined;
}

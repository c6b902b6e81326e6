import { isStamp } from '../templates/values';
import {
  append,
  asString,
  type Block,
  type History,
  type HistoryNode,
  isBillingHeader,
  isFromOperator,
  type Marker,
  markLastBlock,
  nameIn,
  nodesOf,
  prefixOf,
  reappend,
  type Request,
  reviseBlock,
} from '../transcript';
import {
  claimEdges,
  claimSentences,
  isInMessage,
  type Pattern,
  type Sentence,
  sentencesOf,
  type TextPlace,
  withoutSentences,
} from './volatile-patterns';

/** Text that a pattern took out of a request. */
export interface TakenText {
  readonly pattern: Pattern;
  readonly text: string;
  /** Each of its lines holds only a label and a clock, a date or an id. */
  readonly isStamp: boolean;
}

type Passage = Sentence & { readonly pattern: Pattern };

const TAKEN_NOTE = 'its changing text was moved';

/** The blocks in which patterns for this place look. */
export function blocksAt({ tools, system, history }: Request, place: TextPlace): readonly Block[] {
  if (place === 'tools' || place === 'system') return place === 'tools' ? tools : system;
  const node = nodeAt(history, place);
  return node && isUsers(node) ? node.message.blocks : [];
}

export function nodeAt(history: History, place: 'first' | 'last'): History {
  let node = place === 'first' ? prefixOf(history, 1) : history;
  while (place === 'last' && node && !isUsers(node)) node = node.parent;
  return node;
}

function isUsers({ message }: HistoryNode): boolean {
  return message.role === 'user' && !isFromOperator(message);
}

/** The text of each block that may be cut; empty for the others. */
export function ownTextsOf(blocks: readonly Block[]): string[] {
  return blocks.map((block) => {
    const text = asString(block.data[textFieldOf(block)]) ?? '';
    // The API finds the billing header only where it stands, so it must not move.
    return block.isUnread || block.type === 'opaque' || isBillingHeader(block) ? '' : text;
  });
}

function textFieldOf({ type }: Block): string {
  return type === 'tool' ? 'description' : 'text';
}

/** The request without the text that the patterns find, and that text in the order in which it stood. */
export function takeText(request: Request, patterns: readonly Pattern[]): { request: Request; taken: TakenText[] } {
  const taken: TakenText[] = [];
  let rest = request;
  for (const place of ['tools', 'system', 'first', 'last'] as const) {
    const own = patterns.filter((pattern) => pattern.place === place);
    const cut = own.length > 0 ? cutBlocks(blocksAt(rest, place), own, place) : undefined;
    // A message must not be left empty.
    if (!cut || (isInMessage(place) && cut.blocks.length === 0)) continue;
    taken.push(...cut.taken);
    rest = isInMessage(place)
      ? { ...rest, history: withBlocksAt(rest.history, nodeAt(rest.history, place) as HistoryNode, cut.blocks) }
      : { ...rest, [place]: cut.blocks };
    if (cut.looseMarker && place === 'system')
      rest = { ...rest, tools: markLastBlock(rest.tools, cut.looseMarker) ?? rest.tools };
  }
  return { request: rest, taken };
}

export function withBlocksAt(history: History, node: HistoryNode, blocks: readonly Block[]): History {
  return nodesOf(history, node.length).reduce(reappend, append(node.parent, { ...node.message, blocks }));
}

interface Cut {
  readonly blocks: readonly Block[];
  readonly taken: readonly TakenText[];
  /** Of a block that went whole and had none before it. */
  readonly looseMarker?: Marker;
}

function cutBlocks(blocks: readonly Block[], patterns: readonly Pattern[], place: TextPlace): Cut | undefined {
  const texts = ownTextsOf(blocks);
  const sentences = sentencesOf(texts);
  const claims = (isInMessage(place) ? claimEdges : claimSentences)(sentences, patterns);
  if (claims.size === 0) return undefined;
  const taken: TakenText[] = [];
  let kept: readonly Block[] = [];
  let looseMarker: Marker | undefined;
  blocks.forEach((block, index) => {
    const passages = passagesOf(texts, sentences, claims, index);
    const about = block.type === 'tool' ? `About the tool ${nameIn(block.data.name)}: ` : '';
    taken.push(
      ...passages.map(({ pattern, text }) => ({
        pattern,
        text: about + text,
        isStamp: text.split('\n').every(isStamp),
      })),
    );
    const text = withoutSentences(texts[index] ?? '', passages);
    if (passages.length === 0) kept = [...kept, block];
    else if (text !== '' || block.type === 'tool') {
      kept = [...kept, reviseBlock(block, { ...block.data, [textFieldOf(block)]: text }, TAKEN_NOTE)];
    } else if (block.marker) {
      const marked = markLastBlock(kept, block.marker);
      if (marked) kept = marked;
      else looseMarker = block.marker;
    }
  });
  return { blocks: kept, taken, looseMarker };
}

/** Neighbouring sentences of one pattern are one passage, which keeps its own spacing. */
function passagesOf(
  texts: readonly string[],
  sentences: readonly Sentence[],
  claims: ReadonlyMap<Sentence, Pattern>,
  textIndex: number,
): Passage[] {
  const passages: Passage[] = [];
  let open: Passage | undefined;
  for (const sentence of sentences) {
    const pattern = sentence.textIndex === textIndex ? claims.get(sentence) : undefined;
    const start = pattern && open?.pattern === pattern ? (passages.pop() as Sentence).start : sentence.start;
    const end = sentence.start + sentence.text.length;
    open = pattern && { pattern, textIndex, start, text: (texts[textIndex] ?? '').slice(start, end) };
    if (open) passages.push(open);
  }
  return passages;
}

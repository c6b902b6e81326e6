import { type Block, type HistoryNode, reviseBlock, withMarker } from '../transcript';
import { choice, definePolicy, text, type ValuesOf, withHistory } from './policy';
import { blocksAt, nodeAt, ownTextsOf, withBlocksAt } from './take-text';

const OPTIONS = {
  question: choice(['last', 'first'], 'Where the question stands in the first message'),
  after: text('A fixed text that ends the document, such as a closing tag'),
  before: text('A fixed text that opens the question, such as a label'),
};

export type SplitValues = ValuesOf<typeof OPTIONS>;

/** Shorter text is under every model's minimum, and is likely the message of some other kind of call. */
const LEAST_DOCUMENT_CHARACTERS = 2000;
const SPLIT_NOTE = 'the document and the question were parted';
const BLANK_LINE = /\r?\n[ \t\r]*\n/g;

export const splitQuestion = definePolicy({
  name: 'split-question',
  kind: 'repair',
  title: 'Split off the question',
  description: 'Gives the question in the first message a block of its own, after the document that it asks about.',
  options: OPTIONS,
  check: ({ question, after, before }) =>
    [question === 'first', after, before].filter(Boolean).length > 1
      ? 'give only one of question=first, after and before'
      : undefined,
  create: (values) => (draft) => {
    const { history } = draft.request;
    const blocks = withQuestionLast(blocksAt(draft.request, 'first'), values);
    return blocks ? withHistory(draft, withBlocksAt(history, nodeAt(history, 'first') as HistoryNode, blocks)) : draft;
  },
});

/** The blocks of a first message, ending with its question. Undefined if it shows no document and question. */
function withQuestionLast(blocks: readonly Block[], values: SplitValues): Block[] | undefined {
  const isFirst = values.question === 'first';
  const texts = ownTextsOf(blocks);
  const [block, whole] = isFirst ? [blocks[0], texts[0]] : [blocks.at(-1), texts.at(-1)];
  if (!block || !whole) return undefined;
  if (isFirst && blocks.length > 1) {
    const isDocument = (own: string, index: number): boolean =>
      blocks[index]?.type === 'document' || blocks[index]?.type === 'image' || own.length >= LEAST_DOCUMENT_CHARACTERS;
    // A marker means "cache up to here", so it keeps its place.
    return texts.findIndex(isDocument) > 0
      ? [...blocks.slice(1), block].map((each, index) => withMarker(each, blocks[index]?.marker))
      : undefined;
  }
  const cut = cutIn(whole, values);
  const [head, tail] = [whole.slice(0, cut), whole.slice(cut)];
  const [document, question] = isFirst ? [tail, head] : [head, tail];
  if (cut <= 0 || document.trim().length < LEAST_DOCUMENT_CHARACTERS || question.trim() === '') return undefined;
  const partOf = (part: string): Block => reviseBlock(block, { ...block.data, text: part }, SPLIT_NOTE);
  return [...blocks.slice(0, -1), withMarker(partOf(document), undefined), partOf(question)];
}

/** Negative if the text has no such place. */
function cutIn(whole: string, { question, after, before }: SplitValues): number {
  if (before !== '') return whole.lastIndexOf(before);
  if (after !== '') return whole.includes(after) ? whole.lastIndexOf(after) + after.length : -1;
  return [...whole.trimEnd().matchAll(BLANK_LINE)].at(question === 'first' ? 0 : -1)?.index ?? -1;
}

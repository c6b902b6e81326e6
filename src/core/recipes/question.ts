import { groupBy } from '../group-by';
import { formatPolicy } from '../policies/spec';
import { type SplitValues, withQuestionLast } from '../policies/split-question';
import { blocksAt, ownTextsOf } from '../policies/take-text';
import { type Block, textOf } from '../transcript';
import { excerptOf } from '../wording';
import type { Traffic } from '../traffic/traffic';
import { type MovedText, type Proposal, repair } from './step';

const MOST_OPENINGS = 200;
const SEARCHED_CHARACTERS = 4000;
const COMPARED_CHARACTERS = 500;
const SHOWN_CHARACTERS = 60;
const AT_LAST_BLANK_LINE: SplitValues = { question: 'last', after: '', before: '' };
// Neither holds a comma or a plus, which a spec could not carry.
const CLOSING_TAG = /<\/[\w-]{1,40}>/g;
const LABEL = /^(?:#{1,4} )?\p{L}[\p{L} ']{0,30}:/gmu;

/** The step that lets different questions share a document in the first message; undefined if none are asked. */
export function questionProposal(traffics: readonly Traffic[]): Proposal | undefined {
  const all = traffics.flatMap(({ recorded }) => recorded.map(({ request }) => blocksAt(request, 'first')));
  const openings = [...new Map(all.map((blocks) => [blocks.map(({ hash }) => hash).join(), blocks])).values()].slice(
    0,
    MOST_OPENINGS,
  );
  // The sort is stable, so a tag or a label, which still works when a question has two paragraphs, wins a tie.
  const [best] = candidatesFor(openings)
    .map((values) => ({ values, repeats: repeatsUnder(openings, values) }))
    .sort((a, b) => b.repeats.length - a.repeats.length);
  const example = best?.repeats[0];
  if (!best || !example) return undefined;
  const { values } = best;
  const spec = formatPolicy([{ name: 'split-question', values }]);
  const range = example[0]?.source?.record.rangeOf(example[0].source.path);
  if (values.question === 'first') {
    const detail =
      'Different questions are asked about one document, and each stands before it, so the document is paid for again. Send the document first, and the question after it in a block of its own.';
    return { ...repair('Put the question after the document', spec, detail), moves: [moveOf(example, values)], range };
  }
  const place = values.after ? `after "${values.after}"` : values.before ? `before "${values.before}"` : undefined;
  const detail = `Different questions are asked about one document, and a breakpoint can only stand at the end of a block. Cut the first message into two blocks, ${place ?? 'at its last blank line'}. No word moves.`;
  return { ...repair('Send the document and the question as two blocks', spec, detail), range };
}

function candidatesFor(openings: readonly (readonly Block[])[]): SplitValues[] {
  const ends = openings.map((blocks) => ownTextsOf(blocks).at(-1)?.slice(-SEARCHED_CHARACTERS) ?? '');
  // A text that few openings hold belongs to one document or question, and must not get into a recipe.
  const commonMatches = (pattern: RegExp): string[] =>
    [
      ...groupBy(
        ends.flatMap((end) => [...new Set(end.match(pattern)?.slice(-3).reverse())]),
        (found) => found,
      ),
    ].flatMap(([found, { length }]) => (length > ends.length / 2 ? found : []));
  return [
    ...commonMatches(CLOSING_TAG).map((after) => ({ ...AT_LAST_BLANK_LINE, after })),
    ...commonMatches(LABEL).map((before) => ({ ...AT_LAST_BLANK_LINE, before })),
    AT_LAST_BLANK_LINE,
    { ...AT_LAST_BLANK_LINE, question: 'first' },
  ];
}

/** The openings that ask a new question about an earlier document. Only its end is compared, as a clock may open it. */
function repeatsUnder(openings: readonly (readonly Block[])[], values: SplitValues): (readonly Block[])[] {
  const firstQuestions = new Map<string, Block['hash']>();
  return openings.filter((blocks) => {
    const [document, question] = withQuestionLast(blocks, values)?.slice(-2) ?? [];
    if (!document || !question) return false;
    const key = ownTextsOf([document])[0]?.slice(-COMPARED_CHARACTERS) || String(document.hash);
    if (!firstQuestions.has(key)) firstQuestions.set(key, question.hash);
    return firstQuestions.get(key) !== question.hash;
  });
}

function moveOf(blocks: readonly Block[], values: SplitValues): MovedText {
  const parts = (withQuestionLast(blocks, values) ?? []).map(
    (block) => excerptOf(textOf(block).trim(), SHOWN_CHARACTERS) || `(${block.type})`,
  );
  const [text, document] = [parts.at(-1) ?? '', parts.slice(0, -1).join('\n')];
  return {
    text,
    from: 'the start of the first message',
    to: 'the end of the first message',
    before: `${text}\n${document}`,
    after: `${document}\n${text}`,
  };
}

// Single calls about documents, whose own headings are none of the template's.
import { expect, test } from 'vitest';
import { textOf } from '../../../src/core/transcript';
import { dice } from '../support/applications';
import { at, body, user } from '../support/requests';
import { chats, outlinesOf, recipeOf, renderedUnder, RULES } from './chats';

const { prose } = dice(3);
const QUESTIONS_EACH = 4;

const logOf = (documents: string[], promptOf) =>
  documents.flatMap((document, nth) =>
    Array.from({ length: QUESTIONS_EACH }, (_, asked) =>
      at(nth * QUESTIONS_EACH + asked, body({ messages: [user(promptOf(document, prose(1)))] })),
    ),
  );
const sentUnder = (spec: string, log) =>
  renderedUnder(spec, log).call.request.history!.message.blocks.map(textOf).join('');
const afterRules = (document: string, question: string) =>
  `${document}\n\nAnswer by these rules:\n${RULES}\n\nQuestion: ${question}`;
const RECORDED = {
  'all have one heading': Array.from({ length: 6 }, () => `${prose(5)}\n\n## Background\n\n${prose(120)}`),
  'all open with a title': Array.from({ length: 6 }, () => `# ${prose(1)}\n\n${prose(120)}`),
};

test.each(Object.entries(RECORDED))('a new document moves whole, where the recorded ones %s', (_, documents) => {
  const { spec } = recipeOf(logOf(documents, afterRules));
  for (const document of [`Preamble.\n\n# Lease\n\nRent.\n\n## Background\n\n${prose(9)}`, prose(9)]) {
    const sent = sentUnder(spec, logOf([document], afterRules));
    expect(sent).toContain(document);
    expect(sent).toMatch(/^Answer by these rules/);
  }
});

test.each([
  ['prose', Array.from({ length: 12 }, () => prose(130))],
  ['a title', Array.from({ length: 12 }, () => `# ${prose(1)}\n\n${prose(130)}`)],
])('neither a question nor a document that opens with %s is cut when they change places', (_, documents) => {
  const { spec } = recipeOf(logOf(documents, (document, question) => `Question: ${question}\n\n${document}`));
  expect(spec).toContain('order=');
  const [question, document] = ['Question: Who pays?\nAnd when?', `Preamble.\n\n# Lease\n\n${prose(9)}`];
  const sent = sentUnder(
    spec,
    logOf([document], () => `${question}\n\n${document}`),
  );
  expect([sent.includes(question), sent.includes(document)]).toEqual([true, true]);
});

test('a contract keeps the clauses that all contracts share', () => {
  const standard = [prose(60), prose(60)];
  const contractOf = () =>
    [
      '# Agreement',
      prose(2),
      '## 1. Services',
      prose(9),
      '## 2. Secrecy',
      standard[0],
      '## 3. Fees',
      prose(9),
      '## 4. Law',
      standard[1],
    ].join('\n\n');
  const promptOf = (contract: string, question: string) => `${contract}\n\nQuestion: ${question}`;
  const { spec } = recipeOf(logOf(Array.from({ length: 6 }, contractOf), promptOf));
  const contract = contractOf();
  expect(spec).toContain('breakpoints=');
  expect(sentUnder(spec, logOf([contract], promptOf))).toContain(contract);
});

test('a cue that follows the rules stays last', () => {
  const log = logOf([''], (_, question) => `<document>${question}</document>\n\n${RULES}\n\nJSON:`);
  expect(sentUnder(recipeOf(log).spec, log)).toMatch(/<\/document>\s+JSON:$/);
});

test('no customer has a template of its own, although an optional section follows their text', () => {
  const systemOf = (nth, serial) =>
    `## Rubric\n${dice(1 + (nth % 4)).prose(30)}\n\n${serial % 3 ? '' : `## Notes\n${prose(2)}\n\n`}## Rules\n${RULES}`;
  expect(outlinesOf(chats(systemOf, { count: 12 })).flat()).not.toContain('Rubric never');
});

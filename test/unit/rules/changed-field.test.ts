import { expect, test } from 'vitest';
import { lintText, loud } from '../support/lint';
import { assistant, at, body, call, logText, marked, result, text, user, words } from '../support/requests';

const source = (data: string) => ({ type: 'text', media_type: 'text/plain', data });
const document = (fields) => ({ type: 'document', source: source(words(3000)), ...fields });
const found = (fields) => ({ type: 'search_result', source: 'a', title: 'A', content: [text(words(3000))], ...fields });

function messageAfter(opening, first, second) {
  const records = [
    at(0, body({ messages: [...opening, user(marked(first))] })),
    at(9, body({ messages: [...opening, user(marked(second)), assistant('Yes'), user(marked('More'))] })),
  ];
  return loud(lintText(logText(records), { name: 'a.jsonl' }))[0]!.message;
}
const start = [user('Read this'), assistant('Go on')];
const searching = [user('Find it'), assistant(call('c1'))];

test.each([
  ['title', start, document({ title: 'Terms 1' }), document({ title: 'Terms 2' })],
  ['context', start, document({}), document({ context: 'Fetched just now' })],
  ['source', start, found({}), found({ source: 'b' })],
  ['title', searching, result('c1', [found({})]), result('c1', [found({ title: 'B' })])],
])('a changed %s is named, with the advice to keep it', (field, opening, first, second) => {
  const message = messageAfter(opening, first, second);
  expect(message).toContain(`the ${field} field`);
  expect(message).toContain(`Keep the block's ${field} the same`);
});

test('a field is not blamed where the content changed too', () => {
  const other = document({ context: 'B', source: source(words(2900)) });
  expect(messageAfter(start, document({ context: 'A' }), other)).not.toMatch(/context/);
});

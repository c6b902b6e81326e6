// A call that borrows another's tools need not be a change of them.
import { expect, test } from 'vitest';
import { analysisOf, assistant, at, body, marked, tool, user, words } from '../support/requests';

const tools = ['read', 'plan', 'write', 'search'].map((name) => tool(name, words(1500, name)));
const opening = [user('Mend the build'), assistant('Looking'), user(marked('Go on'))];

function causeWithFewerTools(system: string, messages) {
  const { steps } = analysisOf([
    at(0, body({ tools, system: [marked(words(800, 'lead'))], messages: opening })),
    at(5, body({ tools: tools.toSpliced(1, 1), system: [marked(system)], messages })),
  ]);
  return steps[1]!.miss?.cause;
}

test('a subagent with its own tools and system prompt wastes nothing by starting', () => {
  expect(causeWithFewerTools(words(400, 'scout'), [user(marked('Find the file'))])).toBeUndefined();
});

test('fewer tools are a change under the same system prompt, or in the same conversation', () => {
  expect(causeWithFewerTools(words(800, 'lead'), [user(marked('Find the file'))])).toBe('tools-changed');
  const later = [...opening, assistant('Done'), user(marked('Thanks'))];
  expect(causeWithFewerTools(words(400, 'scout'), later)).toBe('tools-changed');
});

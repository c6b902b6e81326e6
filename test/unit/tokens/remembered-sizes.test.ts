import { expect, test } from 'vitest';
import { analysisOf, body, estimating, user } from '../support/requests';

test('a block of an unknown type has one size, whichever of its like the meter met first', () => {
  const tokensOf = (id: string, engine) =>
    analysisOf(body({ messages: [user({ type: 'unheard_of', id, text: 'Hello' })] }), undefined, engine).steps[0].layout
      .totalTokens;
  const [used, longId] = [estimating(), 'a very long id, of many words'];
  tokensOf('a', used);
  expect(tokensOf(longId, used)).toBe(tokensOf(longId, estimating()));
});

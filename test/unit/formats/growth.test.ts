// What would make each call of a long log cost more than the one before.
import { expect, test } from 'vitest';
import { NOWHERE } from '../../../src/core/readers/json/items';
import { LoggedConversation } from '../../../src/core/readers/logs/logged-conversation';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { callIdOf, createBlock, messagesOf, textBlock, textOf } from '../../../src/core/transcript';
import { marker } from '../support/requests';

function markerCountsOf(turnCount: number): number[] {
  const usage = { prompt_tokens: 3000, completion_tokens: 20 };
  const messages = Array.from({ length: turnCount }, (_, turn) => [
    { role: 'user', content: [{ type: 'text', text: `Step ${turn}`, cache_control: marker() }] },
    { role: 'assistant', content: 'Done.', extra: { response: { model: 'claude-sonnet-5', usage } } },
  ]).flat();
  const text = JSON.stringify({ messages: [{ role: 'system', content: 'Be brief.' }, ...messages] });
  return readTranscript(text).calls.map(
    ({ request }) => messagesOf(request.history).filter(({ blocks }) => blocks[0].marker).length,
  );
}

test('billed calls keep the markers of a saved conversation only if one request could have held them all', () => {
  expect(markerCountsOf(4)).toEqual([1, 2, 3, 4]);
  expect(markerCountsOf(5)).toEqual([0, 0, 0, 0, 0]);
});

test('results that come a message each answer their calls once, and the rest get stand-ins', () => {
  const session = new LoggedConversation();
  const answer = (id: string) =>
    session.prompt([createBlock({ type: 'tool_result', tool_use_id: id, content: 'ok' })], NOWHERE);
  const blocksAfterReply = () =>
    messagesOf(session.history, 2).flatMap(({ blocks }) => blocks.map((block) => [callIdOf(block), textOf(block)]));
  session.prompt([textBlock('Look')], NOWHERE);
  const blocks = ['a', 'b', 'c'].map((id) => createBlock({ type: 'tool_use', id, name: 'read', input: {} }));
  session.reply({ blocks, source: NOWHERE });
  const unanswered = session.history;
  ['b', 'a', 'b'].forEach(answer);
  expect(blocksAfterReply()).toEqual([
    ['b', 'ok'],
    ['a', 'ok'],
    ['c', '[Not in the log: a result]'],
    [undefined, 'ok'],
  ]);
  for (const id of ['a', 'a']) {
    session.history = unanswered;
    answer(id);
    expect(blocksAfterReply()).toEqual([['a', 'ok']]);
  }
});

// Which call continues which, in traffic that is sent as our recipes send it.
import { expect, test } from 'vitest';
import {
  analysisOf,
  assistant,
  at,
  body,
  marked,
  systemMessage,
  text,
  trafficOf,
  user,
  words,
} from '../support/requests';

const RULES = words(5000, 'rule');
const bot = (messages, opening = '') => body({ model: 'claude-opus-5-5', system: [marked(opening + RULES)], messages });
const classifier = (question: string) => body({ system: 'Answer with one label.', messages: [user(question)] });
const logOf = (requests) => requests.map((request, nth) => at(nth, request));
const parentsIn = (requests) => analysisOf(logOf(requests)).steps.map(({ link }) => link?.parentIndex);

const LATE_CLOCKS = {
  'a system message': (question: string, time: string) => [user(marked(question)), systemMessage(time)],
  'the last message': (question: string, time: string) => [user(marked(question), text(time))],
};

test.each(Object.entries(LATE_CLOCKS))('a conversation goes on without the clock in %s', (_, turn) => {
  const requests = [
    bot(turn('One', '09:00')),
    bot([user('One'), assistant('Yes'), ...turn('Two', '09:01')]),
    bot([user('One'), assistant('Yes'), user('Two'), assistant('No'), ...turn('Three', '09:02')]),
  ];
  expect(parentsIn(requests)).toEqual([undefined, 0, 1]);
  const { untrimmed, recorded } = trafficOf(logOf(requests));
  expect(untrimmed.map(({ request }) => request.history!.hash)).toEqual(
    recorded.map(({ request }) => request.history!.hash),
  );
});

test('a classifier of the first message is no turn of the conversation, whichever is sent first', () => {
  const [first, second] = [bot([user('One')]), bot([user('One'), assistant('Yes'), user('Two')])];
  expect(parentsIn([classifier('One'), first, second])).toEqual([undefined, undefined, 1]);
  expect(parentsIn([first, classifier('One'), second])).toEqual([undefined, undefined, 0]);
});

test('a classifier hides none of the waste of new conversations', () => {
  const questions = ['One', 'Two', 'Three'];
  const botFor = (question: string) => bot([user(question)], `Ticket ${question}\n`);
  const wasteIn = (requests) => analysisOf(logOf(requests)).steps.reduce((sum, { waste }) => sum + waste.tokens, 0);
  const alone = wasteIn(questions.map(botFor));
  expect(alone).toBeGreaterThan(10_000);
  expect(wasteIn(questions.flatMap((question) => [classifier(question), botFor(question)]))).toBe(alone);
});

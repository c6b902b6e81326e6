// Which call continues which, in traffic that is sent as our recipes send it.
import { expect, test } from 'vitest';
import { renderBody } from '../../../src/core/transcript';
import { responses, says } from '../support/openai';
import {
  analysisOf,
  assistant,
  at,
  body,
  call,
  marked,
  result,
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

test('users who all open with the same word each have a conversation, which keeps its tenant', () => {
  const hello = (tenant: string) => bot([user('Hi')], tenant);
  const next = (tenant: string) => bot([user('Hi'), assistant('Hello'), user(`To ${tenant}`)], tenant);
  const [one, two, three] = ['Inn ', 'Grand Hotel ', 'Lodge '];
  expect(parentsIn([hello(one), next(one), hello(two), hello(three), next(two), next(three)])).toEqual([
    undefined,
    0,
    undefined,
    undefined,
    2,
    3,
  ]);
});

test('a clock in a tool loop is not put back as if the client had trimmed it', () => {
  const loop = [assistant(call('a')), user(result('a'))];
  const { untrimmed, recorded } = trafficOf(
    logOf([
      bot([user(marked('One')), systemMessage('09:00')]),
      bot([user(marked('One')), systemMessage('09:00'), ...loop]),
      bot([user('One'), ...loop, assistant('Done'), user(marked('Two')), systemMessage('09:01')]),
    ]),
  );
  expect(untrimmed.at(-1)!.request.history!.hash).toBe(recorded.at(-1)!.request.history!.hash);
});

test("a tool loop is followed past the clock in its turn's first message", () => {
  const loop = [assistant(call('a')), user(result('a'))];
  const [before, asked] = [[user('One'), assistant('Yes')], user(marked('Two'), text('09:01'))];
  const requests = [
    bot([user(marked('One'), text('09:00'))]),
    bot([...before, asked]),
    bot([...before, asked, ...loop]),
    bot([...before, user('Two'), ...loop, assistant('Done'), user(marked('Three'), text('09:02'))]),
  ];
  expect(parentsIn(requests)).toEqual([undefined, 0, 1, 2]);
});

test.each(Object.entries(LATE_CLOCKS))('a window over tool loops is undone without old clocks in %s', (_, turn) => {
  const loopOf = (nth) => [assistant(call(`c${nth}`)), user(result(`c${nth}`))];
  const turnsUpTo = (nth) =>
    [0, 1, 2, 3].slice(0, nth).map((each) => [user(`Q${each}`), ...loopOf(each), assistant(`A${each}`)]);
  const logWith = (window: number) =>
    logOf(
      [0, 1, 2, 3].flatMap((nth) => {
        const asked = [...turnsUpTo(nth).slice(-window).flat(), ...turn(`Q${nth}`, `09:0${nth}`)];
        return [bot(asked), bot([...asked, ...loopOf(nth)])];
      }),
    );
  const bodiesOf = (calls) => calls.map(({ request }) => renderBody(request));
  expect(bodiesOf(trafficOf(logWith(1)).untrimmed)).toEqual(bodiesOf(trafficOf(logWith(9)).recorded));
});

test('a turn whose passages are those of the turn before last makes no side call of the one between', () => {
  const said = [user('One'), assistant('Yes'), user('Two'), assistant('No'), user('Three')];
  const requests = ['A', 'B', 'A'].map((passage, nth) => bot(said.slice(0, 2 * nth + 1), `${passage}\n`));
  expect(analysisOf(logOf(requests)).steps[1].miss?.cause).toBe('system-changed');
});

test('a call for a title that is too small to be cached wastes nothing', () => {
  const title = body({
    system: [marked('Write a title.')],
    messages: [user('One'), assistant('Yes'), user('A title?')],
  });
  const { steps } = analysisOf(logOf([bot([user(marked('One'))]), title]));
  expect(steps[1]).toMatchObject({ link: { parentIndex: 0 }, miss: undefined });
});

test.each(['system', 'developer'])("a window is followed past the clock in OpenAI's %s message", (role) => {
  const said = ['One', 'Yes', 'Two', 'No', 'Three', 'Maybe', 'Four'].map((content, nth) =>
    says(nth % 2 ? 'assistant' : 'user', content),
  );
  const requests = [1, 3, 5, 7].map((length) =>
    responses([says(role, RULES), ...said.slice(0, length).slice(-3), says(role, `09:0${length}`)]),
  );
  expect(parentsIn(requests)).toEqual([undefined, 0, 1, 2]);
});

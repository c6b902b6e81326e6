import { expect, test } from 'vitest';
import { applyPolicy } from '../../../src/library';
import { cacheUse, conversation, LONG } from '../support/openai';
import { body, user } from '../support/requests';

const [TAKES_SYSTEM, TAKES_NONE] = ['claude-opus-4-8', 'claude-sonnet-4-5'];
const [CLOCK, CAP] = ['Current time: 2026-12-01 09:30', 'Refund cap: never above 40 euros'];

function spoken(spec: string, fields) {
  const { system = [], messages } = applyPolicy(body(fields), `move-volatile:${spec}`).body;
  const textsOf = (content) => (typeof content === 'string' ? [content] : content.map(({ text }) => text));
  return [['prompt', ...textsOf(system)], ...messages.map(({ role, content }) => [role, ...textsOf(content)])];
}

test.each([
  [
    TAKES_SYSTEM,
    [
      ['prompt', 'Be brief.'],
      ['user', 'Hi'],
      ['system', `${CLOCK}\n${CAP}`],
    ],
  ],
  [
    TAKES_NONE,
    [
      ['prompt', 'Be brief.', CAP],
      ['user', 'Hi', CLOCK],
    ],
  ],
])("on %s, the operator's words stay the operator's", (model, expected) => {
  const fields = { model, system: `${CLOCK}\n${CAP}\nBe brief.`, messages: [user('Hi')] };
  expect(spoken('perCall=Current time:*|Refund cap:*', fields)).toEqual(expected);
});

test.each(['perCall', 'perConversation'])("the user's words stay the user's: %s", (key) => {
  const fields = { model: TAKES_SYSTEM, system: 'Be brief.', messages: [user(`${CAP}\nHi`)] };
  expect(spoken(`${key}=first>Refund cap:*`, fields)).toEqual([
    ['prompt', 'Be brief.'],
    ['user', 'Hi', CAP],
  ]);
});

test.each([
  ['Date: 1 May\nRead this.\nDate: 2 May\nDear Ann', ['Read this.\nDate: 2 May\nDear Ann', 'Date: 1 May']],
  ['Date: 1 May\nDate: 2 May\nDear Ann', ['Date: 2 May\nDear Ann', 'Date: 1 May']],
  ['Read this.\nDate: 2 May\nDear Ann\nDate: 1 May', ['Read this.\nDate: 2 May\nDear Ann', 'Date: 1 May']],
  ['Read this.\nDate: 2 May\nDear Ann', undefined],
  ['Date: 2 May\nDear Ann\nDate: 1 May', undefined],
])('a pattern takes only an edge of a message: %j', (message, expected) => {
  expect(spoken('perCall=last>Date:*', { messages: [user(message)] })[1]).toEqual(['user', ...(expected ?? [message])]);
});

test.each(['', '+breakpoints'])('OpenAI still reads the history before a late developer message: %s', (more) => {
  const requests = conversation(3, (turn) => `${CLOCK}:0${turn}\n${LONG}`);
  const reads = cacheUse(
    ...requests.map((each) => applyPolicy(each, `move-volatile:perCall=Current time:*${more}`).body),
  );
  expect(reads[2][0] - reads[1][0]).toBeGreaterThan(600);
});

import { expect, test } from 'vitest';
import { replay } from '../../../src/core/replay/replay';
import { specOfSteps, librarySpecOf } from '../../../src/core/recipes/recipe-file';
import { parsePolicy } from '../../../src/core/policies/spec';
import { applyPolicy } from '../../../src/library';
import { recipeOfSpec } from '../../../src/service/ship/recipe-of-spec';
import { shippingOf } from '../../../src/service/ship/shipping';
import { runPythonRecipe, spelledOut } from '../../support/python-recipe.mjs';
import { assistant, body, chat, marked, marker, trafficOf, text, tool, toolLoop, user } from '../support/requests';
import { sandbox } from '../support/sandbox';
import { conversation, recipeOf, withClock } from './support';

const schema = { type: 'object', properties: { z: { type: 'string' }, a: { enum: [{ b: 1, a: 2 }] } } };
const tools = [
  tool('z', 'Finds. Current time: 9:00'),
  { ...tool('m'), defer_loading: true },
  marked({ ...tool('a'), input_schema: schema }),
];
const clock =
  'Be kind. Current time: 9 a.m. Monday. Ask Dr. Who.\r\nYou are speaking with Zoë 😀.\n<memory>\nLikes tea.\nOwns a cat.\n</memory>\nEnd.';
const LONG = 'A clause. '.repeat(300);
const REQUESTS = [
  ...conversation(4, withClock),
  body({
    tools,
    system: clock,
    cache_control: marker('1h'),
    messages: [user('Date: today\nHello'), assistant('a'), user('Sent: now. Go on')],
  }),
  body({
    tools,
    system: [marked('Current time: 9:00')],
    messages: [user('Date: only'), assistant(marked('A prefill'))],
  }),
  body({
    system: [text('Fixed'), marked('Current time: 9:00'), text('More')],
    messages: [user(text('A document'), text('q'))],
  }),
  ...['claude-haiku-4-5-20251001', 'claude-sonnet-5', 'claude-opus-5-6', 'claude-fable-5-1'].map((model) =>
    toolLoop(7, { model, thinks: true, resultWords: 3, system: clock }),
  ),
  ...[
    [`<doc>\n${LONG}\n</doc>\r\n\r\nQuestion: Why? And how?\n\n`],
    [marked(`Why?\n\n${LONG}`)],
    ['Why?', marked(LONG)],
    ['Short.\n\nWhy?'],
    ['[2026-12-20T09:00:00Z]  Hello. <now>9</now> Bye.\nSun, 20 Dec 09:00\n(at: 9) Go'],
  ].map((blocks) => body({ messages: [user(...blocks)] })),
  chat(9, { systemWords: 5, turnWords: 4, betas: ['own'] }),
];
const MOVE =
  'move-volatile:perCall=Current time:*|tools>Current time:*|first>Date:*|last>Sent:*,perConversation=You are speaking with*|<memory>...</memory>';

test.each(
  [
    ['stable-tools'],
    ['stable-tools:keys=as-written', 'lifetime:ttl=1h'],
    [MOVE],
    ['move-volatile:perCall=last>[{}-{}-{}T{}:{}*|last><now>*|last>{}%2C {} {}*|last>(at:*'],
    ['split-question', 'breakpoints:opening=5m'],
    ['split-question:question=first'],
    ['split-question:after=</doc>'],
    ['split-question:before=Question:'],
    ['breakpoints'],
    ['lifetime:ttl=off'],
    ['stable-tools', MOVE, 'breakpoints:tools=1h,shared=1h,previous=5m,last=5m'],
    [MOVE, 'breakpoints:system=1h,opening=1h,openingBlocks=2,previous=5m'],
    ['sliding-window:turns=2,step=2', 'clear-tool-uses:exclude=a|b,inputs=all', 'breakpoints:last=5m'],
    ['sliding-window:turns=1,pin=0'],
  ].map((specs) => [specs]),
)('the Python function gives the bodies of the library: %j', (specs) => {
  const recipe = recipeOf(...specs);
  const { code } = shippingOf(recipe, 'recipe.json').find(({ id }) => id === 'python');
  // The Python function has no guard, so it moves text that the library leaves in place for the sake of signed thinking.
  const isRefused = ({ model }) => specs.includes(MOVE) && ['claude-opus-5-6', 'claude-fable-5-1'].includes(model);
  const requests = REQUESTS.filter((request) => !isRefused(request));
  const expected = requests.map((request) => {
    const { body: sent, betas } = applyPolicy(request, librarySpecOf(recipe));
    return spelledOut({ ...sent, ...(betas.length > 0 && { betas }) });
  });
  const actual = runPythonRecipe(code, requests).map(spelledOut);
  expect(actual).toEqual(expected);
  const keyOrderOf = (bodies) => JSON.stringify(bodies.map((sent) => sent.tools.map((each) => each.input_schema)));
  expect(keyOrderOf(actual)).toBe(keyOrderOf(expected));
});

test('each way says which steps it leaves out', () => {
  const { steps } = recipeOf('stable-tools', 'token-window');
  const ways = shippingOf(
    { steps: [...steps, { title: 'Send ahead', spec: 'send-ahead', appliedBy: 'user' }] },
    "it's.json",
  );
  expect(Object.fromEntries(ways.map(({ id, note }) => [id, note?.match(/leaves out (.*")/)?.[1]]))).toEqual({
    sdk: '"Send ahead"',
    fetch: '"Send ahead"',
    python: '"token-window" and "Send ahead"',
  });
  expect(ways[0].code).toContain("recipeMiddleware('it\\'s.json')");
});

test.each([
  ['as-recorded', { mode: 'automatic' }],
  ['token-window:budget=3000,trimTo=1500', { mode: 'system-and-last', ttl: '1h' }],
  ['sliding-window:turns=3', { mode: 'as-written', ttl: '1h' }],
])('%s with %j ships at the cost that it was previewed at', (spec, caching) => {
  const traffic = trafficOf(chat(12));
  const shipped = replay(traffic, parsePolicy(specOfSteps(recipeOfSpec(spec, caching).steps)));
  expect(shipped.costUsd).toBe(replay(traffic, parsePolicy(spec), { caching }).costUsd);
});

test('ship prints every way, or one that is ready to save', async () => {
  const box = sandbox({ 'recipe.json': recipeOf('breakpoints'), 'trim.json': recipeOf('token-window') });
  expect((await box.run('ship recipe.json')).stdout).toMatch(
    /recipeMiddleware\('recipe.json'\)[^]*--for python[^]*By hand/,
  );
  expect(
    runPythonRecipe((await box.run('ship recipe.json --for python')).stdout, [body({ messages: [user('q')] })]),
  ).toEqual([body({ messages: [user(marked('q'))] })]);
  expect(await box.run('ship trim.json --for python')).toMatchObject({ status: 2, stdout: '' });
});

// Many users of one application, through the real SDK and our middleware, against an API that misbehaves.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import Anthropic from '@anthropic-ai/sdk';
import { expect, test } from 'vitest';
import { stampsOfTool } from '../../../src/core/policies/move-tool-stamps';
import { POLICIES } from '../../../src/core/policies/registry';
import { parsePolicy } from '../../../src/core/policies/spec';
import { fixedPrintOf, formatFingerprint } from '../../../src/core/templates/fingerprint';
import { unitsOf } from '../../../src/core/templates/units';
import { textBlock } from '../../../src/core/transcript';
import { type Middleware, recipeMiddleware, recorder } from '../../../src/library';
import { assistant, body, user } from '../support/requests';
import { DUMMY_KEY, sandbox } from '../support/sandbox';
import {
  answerTo,
  chanceOf,
  digestOf,
  DOCUMENT,
  fateOf,
  firstRequestOf,
  OWN_MAX_TOKENS,
  replyTo,
  SEED,
  TIMEOUT_MS,
  TRIGGER,
} from './simulation/script';
import { startStandIn } from './simulation/stand-in';
import { linesIn, recipeOf } from './support';

const SCALE = Number(process.env.PREFIX_LENS_SIMULATION_SCALE ?? 1);
const USERS_PER_POLICY = SCALE;
const USERS_PER_WRITING_POLICY = 3 * SCALE;
const USERS_AT_ONCE = 32;
const CALLS_PER_USER = 8;
const RESTART_CHANCE = 0.06;
const MOST_GROWTH_MEGABYTES = 40;

/** The day, the rules, and whatever a user has after them. */
const [DAY, RULES] = unitsOf(firstRequestOf(0).system.map(({ text }) => textBlock(text)));
const TEMPLATE = formatFingerprint({
  sections: [
    { place: 'system', opens: DAY.labelKey },
    { place: 'system', opens: RULES.labelKey, fixed: fixedPrintOf([RULES]) },
    { place: 'system' },
  ],
  sentences: [],
});

const WRITING_SPECS = [
  `summarize-middle:${TRIGGER},keep=3,size=50,cache=warm`,
  `summarize-middle:${TRIGGER},keep=3,size=50,cache=warm,timing=background+breakpoints`,
  `summarize-middle:${TRIGGER},keep=2,size=50,from=rolling,placement=system-message`,
  `cap-tool-results:max=50+summarize-middle:${TRIGGER},keep=1,pin=4,size=50,placement=system`,
  'state-block:every=3,size=50',
  'state-block:every=3,size=50,update=rewrite+sliding-window:turns=3',
];
const OTHER_SPECS = [
  'sliding-window:turns=2,pin=5',
  'unbounded+token-window:budget=1500,pin=0+clear-thinking',
  'steady-window:turns=4,step=2+lifetime',
  'cap-tool-results:max=50+stable-tools+compact',
  'collapse-tool-results:keep=1+clear-tool-uses',
  'as-recorded+leave-out:tools=rare',
  'split-question+breakpoints:opening=5m,previous=5m,last=5m',
  'move-volatile:perCall=Today:*+breakpoints',
  'move-volatile:perConversation=Today:*',
  `move-tool-stamps:stamps=${stampsOfTool({ data: firstRequestOf(0).tools[2] } as never)[0].key}`,
  `fixed-cache-key+layers:order=2.3,late=1,breakpoints=1@1h|last@5m,template=${TEMPLATE}`,
  `layers:order=2|3.1,breakpoints=1@1h|last@5m,template=${TEMPLATE}`,
];
const SPECS = [...WRITING_SPECS, ...OTHER_SPECS];

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function heapMegabytes() {
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return Math.round((heapUsed + external) / 1e6);
}

function createTally() {
  const counts: Record<string, number> = {};
  const faults: Record<string, { count: number; first: string }> = {};
  const count = (what: string) => void (counts[what] = (counts[what] ?? 0) + 1);
  const fault = (kind: string, first: string) => (faults[kind] ??= { count: 0, first }).count++;
  return { counts, faults, count, fault };
}

/** A server under one policy. A restart keeps its log, and its `written` map only if it is told to. */
function deploy(spec: string, baseURL: string, log, onError) {
  let written = new Map<string, string>();
  let client: Anthropic;
  function restart(keepsWritten: boolean) {
    if (!keepsWritten) written = new Map();
    const middleware = [recipeMiddleware(recipeOf(spec), { written, onError }), log];
    if (SPECS.indexOf(spec) % 2) middleware.reverse();
    client = new Anthropic({
      apiKey: DUMMY_KEY,
      authToken: null,
      baseURL,
      maxRetries: 0,
      timeout: TIMEOUT_MS,
      middleware,
    });
  }
  restart(false);
  return { spec, restart, client: () => client };
}

/** Undefined if it takes far longer than the client's timeout and the slowest reply together. */
function withinPatience(work: Promise<unknown>) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 5 * TIMEOUT_MS);
    void work.then(resolve).finally(() => clearTimeout(timer));
  });
}

async function converse(userId: number, { spec, restart, client }, count, fault) {
  const request = firstRequestOf(userId);
  if (spec.startsWith('split-question')) request.messages[0] = DOCUMENT;
  for (let number = 0; number < CALLS_PER_USER; number++) {
    const callId = `${userId}-${number}`;
    if (chanceOf('restart', callId) < RESTART_CHANCE) {
      const keepsWritten = number % 2 === 0;
      count(keepsWritten ? 'restarts with the texts' : 'restarts without the texts');
      restart(keepsWritten);
    }
    const options = {
      headers: { 'x-user': `${userId}`, 'x-call': callId, 'x-spec': spec, 'x-digest': digestOf(request) },
    };
    const isStreamed = chanceOf('stream', callId) < 0.6;
    const { messages } = client();
    const sending = isStreamed ? messages.stream(request, options).finalMessage() : messages.create(request, options);
    const outcome = await withinPatience(sending.catch((thrown) => thrown));
    const [fate, where] = [fateOf(callId), `call ${callId} under ${spec}`];
    if (!outcome) return fault('a call hung', where);
    const { content, stop_reason: stopReason, message: error } = outcome;
    if (fate === 'fails' || fate === 'cuts') {
      if (!error) fault('a broken reply passed for whole', where);
    } else if (error) fault('a call failed that would have succeeded', `${where}: ${error}`);
    else if (fate === 'refuses') {
      if (stopReason !== 'refusal') fault('a refusal was hidden', where);
    } else if (
      stopReason !== 'end_turn' ||
      !isDeepStrictEqual(JSON.parse(JSON.stringify(content.slice(1))), replyTo(callId))
    )
      fault('a reply did not arrive whole', where);
    else {
      count(isStreamed ? 'whole streams' : 'whole replies');
      request.messages.push(assistant(...content), answerTo(content, userId));
    }
  }
}

test('the simulation has every policy that the library applies', () => {
  const names = SPECS.flatMap((spec) => parsePolicy(spec).steps.map(({ definition }) => definition.name));
  expect(new Set(names)).toEqual(new Set(POLICIES.filter(({ kind }) => kind !== 'habit').map(({ name }) => name)));
});

test(`no user is harmed by the middleware (seed ${SEED})`, { timeout: 120_000 * SCALE }, async () => {
  const { counts, faults, count, fault } = createTally();
  const baseURL = await startStandIn(count, fault);
  const logPath = sandbox({ 'log.jsonl': '' }).path('log.jsonl');
  // Without the messages, so that a long run does not fill the disk.
  const log = recorder(logPath, { redact: (record) => ({ ...record, request: { ...record.request, messages: [] } }) });
  const users = SPECS.flatMap((spec) => {
    const server = deploy(spec, baseURL, log, () => count('sent as they came'));
    return Array.from(
      { length: WRITING_SPECS.includes(spec) ? USERS_PER_WRITING_POLICY : USERS_PER_POLICY },
      () => server,
    );
  })
    .map((server, userId) => ({ server, userId, place: chanceOf('place', userId) }))
    .sort((a, b) => a.place - b.place);

  const queue = users.entries();
  const heap = { early: 0, end: 0 };
  await Promise.all(
    Array.from({ length: USERS_AT_ONCE }, async () => {
      for (const [position, { userId, server }] of queue) {
        await converse(userId, server, count, fault);
        if (position === Math.floor(users.length / 10)) heap.early = heapMegabytes();
      }
    }),
  );
  await log.flush();
  heap.end = heapMegabytes();
  const recorded = linesIn(readFileSync(logPath, 'utf8')).filter(
    ({ request, response }) => request.max_tokens === OWN_MAX_TOKENS && response?.stop_reason === 'end_turn',
  ).length;
  if (SCALE > 1) console.log({ users: users.length, counts, recorded, heap });

  expect(faults).toEqual({});
  expect(recorded).toBe(counts['whole streams'] + counts['whole replies']);
  expect(heap.end - heap.early).toBeLessThan(MOST_GROWTH_MEGABYTES);
  // A run in which these never happened would prove nothing.
  const fates = ['answers', 'stalls', 'fails', 'cuts', 'refuses'];
  const expected = [
    ...fates.flatMap((fate) => [`call ${fate}`, `side call ${fate}`]),
    ...SPECS.map((spec) => `changed by ${spec}`),
    'requests with a written text',
    'requests with signed thinking',
    'restarts with the texts',
    'restarts without the texts',
    'sent as they came',
  ];
  expect(expected.filter((what) => !counts[what])).toEqual([]);
});

/** One user, whose server gets a new recipe now and then, and who talks through plain calls and the tool runner. */
async function converseAcrossReleases(userId: number, baseURL: string, count, fault) {
  const request = firstRequestOf(userId);
  const run = () => answerTo([], userId).content;
  const tools = request.tools.map((each) => ({ ...each, run, parse: (input) => input }));
  let [recipe, spec, callId, callCount] = [undefined as Middleware | undefined, '', '', 0];
  const label: Middleware = (sent, next) => {
    callId = `${userId}-${callCount++}`;
    const labels = { 'x-user': `${userId}`, 'x-call': callId, 'x-spec': spec, 'x-may-be-stale': 'yes' };
    return next({ ...sent, headers: new Headers([...sent.headers, ...Object.entries(labels)]) });
  };
  for (let turn = 0; turn < CALLS_PER_USER; turn++) {
    if (chanceOf('release', userId, turn) < 0.4) {
      const isRollback = spec !== '' && chanceOf('rollback', userId, turn) < 0.4;
      count(isRollback ? 'rollbacks' : spec ? 'swaps' : 'deploys');
      // Half of the releases change the system prompt, which leaves all earlier thinking stale.
      const next =
        SPECS[Math.floor(chanceOf('spec', userId, turn) * SPECS.length * 2)] ?? 'move-volatile:perConversation=Today:*';
      spec = isRollback ? '' : next;
      recipe = recipeMiddleware(spec ? recipeOf(spec) : recipeOf(), {
        onError: (error) => count(/sent again [^.]*/.exec(String(error))?.[0] ?? 'sent as they came'),
      });
    }
    const middleware = recipe ? [label, recipe] : [label];
    const options = { apiKey: DUMMY_KEY, authToken: null, baseURL, maxRetries: 0, timeout: 3 * TIMEOUT_MS, middleware };
    const client = new Anthropic(options);
    const way = chanceOf('way', userId, turn);
    try {
      const runner = way < 0.4 ? client.beta.messages.toolRunner({ ...request, tools, stream: way < 0.2 }) : undefined;
      const { content, stop_reason: stopReason } = await (runner?.runUntilDone() ??
        (way < 0.7 ? client.messages.stream(request).finalMessage() : client.messages.create(request)));
      if (stopReason === 'refusal') continue;
      const history = runner?.params.messages ?? [...request.messages, assistant(...content)];
      request.messages = [...history, answerTo(content, userId)];
    } catch (error) {
      if (!['fails', 'cuts'].includes(fateOf(callId)))
        fault('a call failed that would have succeeded', `call ${callId} under ${spec}: ${String(error)}`);
    }
  }
}

test(`no call fails for a deploy, swap, rollback or thread (seed ${SEED})`, { timeout: 120_000 * SCALE }, async () => {
  const { counts, faults, count, fault } = createTally();
  const baseURL = await startStandIn(count, fault);
  await Promise.all(
    Array.from({ length: USERS_AT_ONCE }, async (_, first) => {
      for (let userId = first; userId < 2 * USERS_AT_ONCE * SCALE; userId += USERS_AT_ONCE)
        await converseAcrossReleases(userId, baseURL, count, fault);
    }),
  );
  if (SCALE > 1) console.log(counts);
  expect(faults).toEqual({});
  const expected = [
    'deploys',
    'swaps',
    'rollbacks',
    'calls that continue a thread',
    'sent again as it came',
    'sent again without its stale thinking',
  ];
  expect(expected.filter((what) => !counts[what])).toEqual([]);
});

test('a process that never restarts stops growing, however much passes through it', async () => {
  const middleware = recipeMiddleware(recipeOf('breakpoints'));
  const url = 'http://127.0.0.1/v1/messages';
  async function sendMegabytes(from: number, to: number) {
    for (let id = from; id < to; id++) {
      const sent = JSON.stringify(body({ messages: [user(`${id} ${'word '.repeat(200_000)}`)] }));
      await middleware({ url, headers: new Headers(), body: sent }, async () => new Response());
    }
    return heapMegabytes();
  }
  const full = await sendMegabytes(0, 40);
  expect((await sendMegabytes(40, 80)) - full).toBeLessThan(10);
});

import { describe, expect, test } from 'vitest';
import { scorePolicy } from '../../../src/core/replay/compare/compare';
import { createRenderer } from '../../../src/core/replay/render';
import { replay } from '../../../src/core/replay/replay';
import { billSideCall } from '../../../src/core/replay/side-calls';
import { formatPolicy, parsePolicy } from '../../../src/core/policies/spec';
import { promptFor } from '../../../src/core/policies/written-text';
import { slotsOf } from '../../../src/core/providers/layout';
import { NO_USAGE, renderBody, textOf } from '../../../src/core/transcript';
import {
  assistant,
  at,
  body,
  call,
  chat,
  marked,
  trafficOf,
  result,
  systemMessage,
  text,
  toolLoop,
  user,
  words,
} from '../support/requests';

function lastOf(input, spec: string, options?) {
  const traffic = trafficOf(input);
  const rendered = createRenderer(traffic, parsePolicy(spec), options)(traffic.recorded.length - 1);
  return { ...rendered, body: renderBody(rendered.layout.request) };
}

/** The first word of each block that the model reads among the messages. */
const outline = (input, spec: string, options?) =>
  slotsOf(lastOf(input, spec, options).layout)
    .filter((slot) => slot.messageIndex >= 0 && !slot.block.isUnread)
    .map(({ block }) => (block.type === 'tool_use' ? block.data.id : textOf(block).split(' ')[0]))
    .join(' ');

const run = (input, spec: string, options?) => replay(trafficOf(input), parsePolicy(spec), options);
const summarize = 'summarize-middle:trigger=3000,keep=2,size=100';

test.each([
  [chat(6), 'sliding-window:turns=2,pin=0', 'q4 a4 q5'],
  [chat(6), 'sliding-window:turns=2', 'q0 a0 q4 a4 q5'],
  [chat(6), 'sliding-window:turns=2,step=2', 'q0 a0 q3 a3 q4 a4 q5'],
  [chat(6), 'token-window:budget=2000', 'q0 a0 q4 a4 q5'],
  [chat(6), 'token-window:budget=3000,trimTo=1000', 'q0 a0 q5'],
  [chat(6), 'token-window:budget=1', 'q0 a0 q5'],
  [toolLoop(4), 'sliding-window:turns=1', 'the call3 r3'],
  [toolLoop(4), 'token-window:budget=1300,pin=0', 'call2 r2 call3 r3'],
  [chat(6), summarize, 'q0 a0 [Summary q4 a4 q5'],
  [chat(6), `${summarize},timing=background`, 'q0 a0 q1 a1 q2 a2 q3 a3 q4 a4 q5'],
  [chat(7), `${summarize},timing=background`, 'q0 a0 [Summary q4 a4 q5 a5 q6'],
  [chat(6), `${summarize},placement=system`, 'q0 a0 q4 a4 q5'],
  [chat(6, { model: 'claude-opus-5' }), `${summarize},placement=system-message`, 'q0 a0 q4 [Summary a4 q5'],
  [chat(6), `${summarize},placement=system-message`, 'q0 a0 [Summary q4 a4 q5'],
  [chat(5), 'state-block:every=2', 'q0 a0 q1 a1 q2 [Task a2 q3 a3 q4 [Task'],
  [toolLoop(3), 'collapse-tool-results:keep=1', 'the call0 [search call1 [search call2 r2'],
  [toolLoop(4), 'collapse-tool-results:keep=1,step=2', 'the call0 [search call1 [search call2 r2 call3 r3'],
  [toolLoop(3), 'clear-tool-uses:trigger=3000,keep=1', 'the call0 [Tool call1 [Tool call2 r2'],
  [toolLoop(3), 'clear-tool-uses:trigger=9000,keep=1', 'the call0 r0 call1 r1 call2 r2'],
  [toolLoop(3), 'clear-tool-uses:trigger=2,triggerUnit=tool-uses,keep=2', 'the call0 [Tool call1 r1 call2 r2'],
  [toolLoop(3), 'clear-tool-uses:trigger=1,keep=1,clearAtLeast=2000', 'the call0 r0 call1 r1 call2 r2'],
  [toolLoop(3), 'clear-tool-uses:trigger=1,keep=1,exclude=read|search', 'the call0 r0 call1 r1 call2 r2'],
  [chat(4, { turnWords: 20_000 }), 'compact:trigger=50k', '[Summary a2 q3'],
  [chat(6), 'compact:mode=on-demand,trigger=3000,size=100', '[Summary q5'],
  [chat(2, { model: 'claude-opus-4-5' }), 'compact:mode=on-demand,trigger=1', 'q0 a0 q1'],
])('%#: what the model reads', (input, spec, expected) => expect(outline(input, spec)).toBe(expected));

test('a capped result fits, and capping never breaks the cache', () => {
  expect(lastOf(toolLoop(2), 'cap-tool-results:max=50').body.messages[2].content[0].content).toBe(
    `${words(49, 'r0')} \n[cut]`.replace(' \n', '\n'),
  );
  expect(run(toolLoop(6), 'cap-tool-results:max=50').steps.filter(({ miss }) => miss)).toEqual([]);
});

/** The first of three results, as the policy leaves it. */
function firstResultUnder(spec: string, content: unknown[]) {
  const input = toolLoop(3);
  input.messages[2] = user(result('call0', content));
  return lastOf(input, spec).body.messages[2].content[0].content;
}

test('capping cuts the text of a result and keeps its image', () => {
  const image = { type: 'image', source: { type: 'url', url: 'https://example.com/chart.png' } };
  expect(firstResultUnder('cap-tool-results:max=50', [text(words(500)), image])).toEqual([
    text(expect.stringMatching(/\[cut\]$/)),
    image,
  ]);
});

test('collapsing leaves a result that loads a tool', () => {
  const content = [text(words(500)), { type: 'tool_reference', tool_name: 'search' }];
  expect(firstResultUnder('collapse-tool-results:keep=1', content)).toEqual(content);
  expect(firstResultUnder('collapse-tool-results:keep=1', content.slice(0, 1))).toMatch(/^\[search → /);
});

test("a summary reads the conversation's cache only on the conversation's model", () => {
  const warm = `${summarize},cache=warm`;
  const [{ call: summary, usage }] = run(chat(6), warm).calls;
  expect(usage.cacheRead).toBeGreaterThan(2000);
  expect(run(chat(6), `${warm},model=claude-haiku-4-5`).calls[0].usage.cacheRead).toBe(0);

  const { recorded, engine } = trafficOf(chat(6));
  const billedOn = (model: string) =>
    billSideCall({ ...summary, model, inputTokens: 0 }, 5, recorded[5], { ...NO_USAGE, cacheRead: 4000 }, engine).usage;
  expect(billedOn('claude-sonnet-5')).toMatchObject({ input: 0, cacheRead: 4000 });
  expect(billedOn('claude-haiku-4-5')).toMatchObject({ input: 4000, cacheRead: 0 });
});

test('an asynchronous call is cut together with all its results', () => {
  const messages = [
    user('go'),
    assistant(call('slow')),
    user({ ...result('slow', 'started'), status: 'running' }),
    assistant(call('quick')),
    user(result('quick', 'fast'), result('slow', 'finished')),
  ];
  expect(outline(body({ messages }), 'sliding-window:turns=1,pin=0')).toBe('slow started quick fast finished');
});

test('a system message that a cut strands becomes a user message', () => {
  const messages = [
    user('go'),
    systemMessage('rule'),
    assistant(call('a')),
    user(result('a')),
    assistant('done'),
    user('next'),
  ];
  const rendered = lastOf(body({ model: 'claude-opus-5', messages }), 'sliding-window:turns=1');
  expect(rendered.body.messages).toEqual([user('go'), user('rule'), user('next')]);
});

describe('thinking', () => {
  const thinkingIn = (model: string, spec: string) =>
    outline(toolLoop(4, { model, thinks: true }), spec)
      .match(/t\d/g)
      ?.join() ?? '';

  test.each([
    ['claude-fable-5-2', 'sliding-window:turns=2,pin=2', 't0'],
    ['claude-opus-5-5', 'collapse-tool-results:keep=2', 't0'],
    ['claude-opus-5-5', 'state-block:update=rewrite,every=1', ''],
    ['claude-opus-5-5', 'cap-tool-results:max=10', 't0,t1,t2,t3'],
    ['claude-opus-5-5', 'clear-tool-uses:trigger=1', 't0,t1,t2,t3'],
    ['claude-sonnet-5', 'sliding-window:turns=2,pin=2', 't0,t2,t3'],
  ])('on %s under %s', (model, spec, kept) => expect(thinkingIn(model, spec)).toBe(kept));

  test('its removal is announced', () => {
    expect(run(toolLoop(4, { model: 'claude-opus-5-5', thinks: true }), 'sliding-window:turns=1').notes).toEqual([
      expect.stringContaining('thinking'),
    ]);
  });
});

describe('server-side policies', () => {
  test('render as parameters, with thinking first, and leave the messages alone', () => {
    const request = toolLoop(3, { thinking: { type: 'adaptive' } });
    const { body: rendered, layout } = lastOf(
      request,
      'clear-tool-uses:trigger=10,clearAtLeast=5,exclude=a|b,inputs=all+clear-thinking:keep=2',
    );
    expect(rendered.messages).toEqual(request.messages);
    expect(layout.request.betas).toEqual(['context-management-2025-06-27']);
    expect(rendered.context_management.edits).toEqual([
      { type: 'clear_thinking_20251015', keep: { type: 'thinking_turns', value: 2 } },
      {
        type: 'clear_tool_uses_20250919',
        trigger: { type: 'input_tokens', value: 10 },
        keep: { type: 'tool_uses', value: 3 },
        clear_at_least: { type: 'input_tokens', value: 5 },
        exclude_tools: ['a', 'b'],
        clear_tool_inputs: true,
      },
    ]);
  });

  test('clearing gives a range, because its pace is not published', () => {
    const { score } = scorePolicy(trafficOf(toolLoop(60)), parsePolicy('clear-tool-uses:trigger=12000'));
    expect(score.stepwiseCostUsd).toBeLessThan(score.costUsd!);
  });
});

describe('cost', () => {
  const long = chat(200);

  test('trimming 40 turns at a time costs less than one each turn', () => {
    expect(run(long, 'sliding-window:turns=40,step=40').costUsd).toBeLessThan(
      run(long, 'sliding-window:turns=40').costUsd! / 3,
    );
  });

  test('a summary in the system prompt costs more than one in the first message', () => {
    expect(run(long, 'summarize-middle:placement=system').costUsd).toBeGreaterThan(
      run(long, 'summarize-middle').costUsd!,
    );
  });

  test('each summary is billed once, at the chosen model', () => {
    const { calls, sideCostUsd, costUsd, cost } = run(chat(7), `${summarize},model=claude-haiku-4-5`);
    // Three turns of 604 tokens and the instructions at $1, and 100 tokens of output at $5.
    expect(calls.map(({ usage }) => usage)).toEqual([
      { input: 1932, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, output: 100 },
    ]);
    expect(sideCostUsd).toBeCloseTo(0.002432, 9);
    expect(costUsd).toBeCloseTo(cost!.input + 0.002432, 9);
  });

  test.each([
    ['', true],
    [',model=claude-haiku-4-5', false],
  ])('a warm summary reads the cache only on the same model', (model, reads) => {
    expect(run(chat(7), `${summarize},cache=warm${model}`).calls[0].usage.cacheRead > 0).toBe(reads);
  });

  test('a rolling summary reads less than one from the originals', () => {
    expect(run(long, 'summarize-middle:from=rolling').sideCostUsd).toBeLessThan(
      run(long, 'summarize-middle').sideCostUsd!,
    );
  });
});

test('a placeholder says what it is, and a written text replaces it', () => {
  const [{ call: summary }] = run(chat(6), summarize).calls;
  expect(JSON.stringify(lastOf(chat(6), summarize).body)).toContain('No model wrote this');
  expect(
    promptFor(summary, new Map())
      .match(/\b[qa]\d(?= |$)/gm)
      ?.filter((word, index, all) => word !== all[index - 1])
      .join(),
  ).toBe('q1,a1,q2,a2,q3,a3');
  const written = new Map([[summary.key, 'The facts.']]);
  expect(lastOf(chat(6), summarize, { written }).body.messages[2]).toEqual(
    user('[Summary of earlier turns]\nThe facts.'),
  );
});

test('unbounded puts back what the client trimmed, even when its turns repeat', () => {
  const turn = (index: number) => [user(`q${index}`), assistant(`a${index}`)];
  const windowed = [0, 1, 2, 3].map((last) =>
    at(last, body({ messages: [...(last > 0 ? turn(last - 1) : []), user(marked(`q${last}`))] })),
  );
  const wide = [0, 1, 2, 3, 4].map((last) =>
    at(
      last,
      body({
        messages: [...[last - 2, last - 1].filter((index) => index >= 0).flatMap(turn), user(marked(`q${last}`))],
      }),
    ),
  );
  expect(outline(wide, 'unbounded')).toBe('q0 a0 q1 a1 q2 a2 q3 a3 q4');
  expect(outline(windowed, 'unbounded')).toBe('q0 a0 q1 a1 q2 a2 q3');
  const repeated = body({ messages: [...Array.from({ length: 3 }, () => turn(0)).flat(), user('q0')] });
  expect(outline(repeated, 'unbounded')).toBe('q0 a0 q0 a0 q0 a0 q0');
});

test.each([
  ['window', /no policy "window". Allowed: as-recorded, unbounded/],
  ['token-window:size=3', /no key "size". Allowed: budget, pin, trimTo/],
  ['token-window:budget=lots', /budget must be a whole number from 1 .* not "lots"/],
  ['sliding-window:turns=0', /turns must be a whole number from 1/],
  ['token-window:budget=5,trimTo=6', /trimTo must be at most budget/],
  ['summarize-middle:placement=top', /placement must be one of first-message, system-message, system/],
  ['compact:trigger=9', /trigger must be at least 50000/],
  ['compact+sliding-window', /must be the last step/],
  ['loop', /in terms of itself/],
])('the spec %s is refused', (spec, message) =>
  expect(() => parsePolicy(spec, { loop: 'unbounded+loop' })).toThrow(message),
);

test('a spec may vary in case and spacing, and prints without its defaults', () => {
  const { steps } = parsePolicy(' Token-Window: BUDGET = 6k, pin=1 + mine', { mine: 'cap-tool-results' });
  expect(formatPolicy(steps.map(({ definition: { name }, values }) => ({ name, values })))).toBe(
    'token-window:budget=6000+cap-tool-results',
  );
});

import { describe, expect, test } from 'vitest';
import { createRenderer } from '../../../src/core/replay/render';
import { writeJob } from '../../../src/core/online/write';
import { parsePolicy } from '../../../src/core/policies/spec';
import { providerOf } from '../../../src/core/providers/registry';
import { unmetCachingText } from '../../../src/core/providers/unmet-caching';
import { generalRemedyOf } from '../../../src/core/stepper/judge/miss';
import { fixed, lintText, rulesOf } from '../support/lint';
import { conversation, LONG, part, responses, says } from '../support/openai';
import { analysisOf, logText, trafficOf, toolLoop, words } from '../support/requests';

function rendered(input, spec = 'as-recorded', options = {}) {
  const traffic = trafficOf(input);
  const { call, layout, draft } = createRenderer(traffic, parsePolicy(spec), options)(traffic.recorded.length - 1);
  return {
    body: JSON.parse(JSON.stringify(providerOf(layout.model).render(call.request))),
    notes: draft.notes,
    layout,
  };
}

const CHAT = {
  model: 'gpt-6.1-sol',
  temperature: 0,
  tools: [{ type: 'function', function: { name: 'find', parameters: { type: 'object' }, strict: true } }],
  messages: [
    says('developer', LONG),
    {
      ...says('user', { type: 'image_url', image_url: { url: 'https://example.com/a.png', detail: 'low' } }),
      name: 'ann',
    },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'call.1', type: 'function', function: { name: 'find', arguments: '{"a": 1}' } }],
    },
    { role: 'tool', tool_call_id: 'call.1', content: words(900) },
    says('system', 'Be brief.'),
    says('user', 'Well?'),
  ],
};
const RESPONSES = responses(
  [
    says('user', part('Look', '12h')),
    { type: 'reasoning', id: 'rs_1', encrypted_content: 'x', summary: [] },
    { type: 'web_search_call', id: 'ws_1', status: 'completed' },
    { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'find', arguments: '{}' },
    { type: 'function_call_output', call_id: 'c1', output: words(900) },
  ],
  {
    instructions: LONG,
    tools: [{ type: 'web_search' }, { type: 'function', name: 'find' }],
    reasoning: { effort: 'low' },
  },
);
const GEMINI = {
  generationConfig: { temperature: 0 },
  systemInstruction: { parts: [{ text: LONG }] },
  contents: [{ role: 'user', parts: [{ text: 'Hi' }] }],
};

describe('a rendered request', () => {
  test.each([[CHAT], [RESPONSES], [responses('Hi', { instructions: 'Be brief.' })], [GEMINI]])(
    'is the body that was read (%#)',
    (sent) => {
      expect(rendered(sent).body).toEqual(sent);
    },
  );

  test('keeps its format under a policy', () => {
    const { input } = rendered(RESPONSES, 'cap-tool-results:max=100').body;
    expect(input.slice(0, -1)).toEqual(RESPONSES.input.slice(0, -1));
    expect(input.at(-1)).toMatchObject({ type: 'function_call_output', call_id: 'c1' });
    expect(input.at(-1).output.length).toBeLessThan(1000);
  });

  test.each(['breakpoints:system=1h', 'breakpoints:system=5m,last=5m', 'lifetime:ttl=1h', 'lifetime:ttl=off'])(
    'has the breakpoints that %s was replayed with',
    (spec) => {
      const placesOf = ({ breakpoints }) => breakpoints.map(({ slot, ttl }) => [slot.endTokens, ttl]);
      for (const sent of [CHAT, RESPONSES]) {
        const { body, layout } = rendered(sent, spec);
        expect(placesOf(analysisOf(body).steps[0].layout)).toEqual(placesOf(layout));
        expect(JSON.stringify(body)).not.toContain('cache_control');
      }
    },
  );

  const clocked = `Current time: 09:00\n${LONG}`;
  test.each([
    [{ ...GEMINI, systemInstruction: { parts: [{ text: clocked }] } }],
    [responses([says('developer', part(clocked)), says('user', 'Hi')])],
    [responses('Hi', { tools: [{ type: 'function', name: 'find', description: clocked, strict: true }] })],
  ])('holds moved text only in its new place (%#)', (sent) => {
    const pattern = 'tools' in sent ? 'tools>Current time:*' : 'Current time:*';
    const text = JSON.stringify(rendered(sent, `move-volatile:perCall=${pattern}`).body);
    expect(text.split('Current time')).toHaveLength(2);
    expect(text.indexOf('Current time')).toBeGreaterThan(text.indexOf('Hi'));
    expect(text.includes('"strict":true')).toBe('tools' in sent);
  });

  test('has the keys of a schema sorted, and its tool as strict as it was', () => {
    const tool = { name: 'find', parameters: { type: 'object', properties: {} }, strict: true };
    const { tools } = rendered(
      { ...CHAT, tools: [{ type: 'function', function: tool }] },
      'stable-tools:keys=sorted',
    ).body;
    expect(JSON.stringify(tools[0].function)).toBe(
      '{"name":"find","parameters":{"properties":{},"type":"object"},"strict":true}',
    );
  });

  test("keeps Gemini's model, and the id of a response that is cut", () => {
    const contents = [
      ...GEMINI.contents,
      { role: 'model', parts: [{ functionCall: { id: 'c1', name: 'find', args: {} } }] },
      { role: 'user', parts: [{ functionResponse: { id: 'c1', name: 'find', response: { text: words(900) } } }] },
    ];
    const { body } = rendered({ model: 'gemini-2.5-pro', contents }, 'cap-tool-results:max=100');
    expect(body.model).toBe('gemini-2.5-pro');
    expect(body.contents[2].parts[0].functionResponse).toMatchObject({
      id: 'c1',
      response: { output: expect.any(String) },
    });
  });

  test.each([
    [CHAT, expect.stringContaining('no 12-hour lifetime')],
    [{ ...CHAT, model: 'gpt-4o' }, expect.stringContaining('takes no markers')],
    [RESPONSES, undefined],
  ])('says when it cannot have the longer lifetime (%#)', (sent, text) => {
    const { request, model } = rendered(sent).layout;
    expect(unmetCachingText({ mode: 'as-written', ttl: '1h' }, request, model)).toEqual(text);
  });

  test("leaves out a policy of Anthropic's server, and says so", () => {
    expect(rendered(CHAT, 'clear-tool-uses')).toMatchObject({
      body: CHAT,
      notes: [expect.stringContaining('left out on GPT-6.1 sol')],
    });
  });
});

describe("on another vendor's model", () => {
  test('Claude gets automatic caching, and what was lost is named', () => {
    const { body, notes } = rendered(RESPONSES, 'as-recorded', { model: 'claude-sonnet-5' });
    expect(body).toMatchObject({ cache_control: { type: 'ephemeral' }, tools: [{ name: 'find' }] });
    expect(notes.join(' ')).toMatch(/earlier reasoning.*web_search_call.*built-in tool web_search.*setting reasoning/);
  });

  test('a GPT model that does not reason gets neither the setting nor the items', () => {
    const { body, notes } = rendered(RESPONSES, 'as-recorded', { model: 'gpt-4o' });
    expect(JSON.stringify(body)).not.toContain('reasoning');
    expect(notes.join(' ')).toMatch(/earlier reasoning.*setting reasoning.*takes no markers/);
    expect(rendered(RESPONSES, 'as-recorded', { model: 'gpt-6-sol' })).toMatchObject({
      body: { ...RESPONSES, model: 'gpt-6-sol' },
      notes: [],
    });
  });

  test('the output limit and a forced tool go to Gemini, with a signature for each call', () => {
    const sent = { ...CHAT, max_completion_tokens: 70, tool_choice: { type: 'function', function: { name: 'find' } } };
    const { body } = rendered(sent, 'as-recorded', { model: 'gemini-3.5-flash' });
    expect(body.generationConfig).toEqual({ maxOutputTokens: 70 });
    expect(body.toolConfig.functionCallingConfig).toEqual({ mode: 'ANY', allowedFunctionNames: ['find'] });
    expect(body.contents[1].parts[0].thoughtSignature).toBe('skip_thought_signature_validator');
    expect(rendered(body, 'as-recorded', { model: 'claude-sonnet-5' }).body.max_tokens).toBe(70);
  });

  test('GPT gets a Responses body without the thinking', () => {
    const { body, notes } = rendered(toolLoop(1, { thinks: true }), 'as-recorded', { model: 'gpt-6-sol' });
    expect(body.input.map(({ type, role }) => type ?? role)).toEqual([
      'developer',
      'user',
      'function_call',
      'function_call_output',
    ]);
    expect(notes).toContain('Not carried over to GPT-6 sol: earlier reasoning.');
  });
});

describe('findings', () => {
  test("a remedy for many misses is in their vendor's terms, if they have one vendor", () => {
    expect(generalRemedyOf('tools-changed', [{ provider: 'openai' }, { provider: 'earlier-openai' }])).toContain(
      'tool_choice',
    );
    expect(generalRemedyOf('ttl-expired', [{ provider: 'gemini' }])).not.toContain('lifetime');
    expect(generalRemedyOf('tools-changed', [{ provider: 'openai' }, {}])).toContain('defer_loading');
  });

  test("Anthropic's rules for what is rejected stay quiet, and a short prompt is no fault", () => {
    for (const sent of [CHAT, responses('Hi')]) expect(lintText(JSON.stringify(sent))).toEqual([]);
  });

  test.each(['gpt-6.1-sol', 'gpt-5.4'])('a clock in the instructions of %s is moved in its own format', (model) => {
    const text = logText(conversation(4, (turn) => `The time is 2026-12-01T09:0${turn}:00Z.\n${LONG}`, { model }));
    expect(lintText(text)).toMatchObject([{ rule: 'volatile-value', pointer: '/instructions' }]);
    const mended = fixed(text, 'volatile-value');
    expect(JSON.parse(mended.split('\n')[0]).request.input).toMatchObject([
      { content: model === 'gpt-5.4' ? expect.anything() : [part(words(300, 'm0'), true)] },
      { role: 'developer', content: 'The time is 2026-12-01T09:00:00Z.' },
    ]);
    expect(lintText(mended)).toEqual([]);
  });

  test('a document before a changing question gets a marker', () => {
    const text = logText(
      ['one', 'two', 'three'].map((word) => responses([says('user', part(LONG), part(words(50, word)))])),
    );
    const mended = fixed(text, 'volatile-breakpoint');
    expect(analysisOf(mended).steps.map(({ predicted }) => predicted!.cacheRead)).toEqual([0, 2000, 2000]);
  });

  test('instructions that are shared with no marker are read, with advice to mark them', () => {
    const text = logText(['one', 'two'].map((word) => responses(word, { instructions: LONG })));
    expect(analysisOf(text).steps[1].predicted!.cacheRead).toBe(2000);
    expect(lintText(text)).toMatchObject([{ rule: 'no-breakpoint', severity: 'info' }]);
  });

  test('an edit loses the cache', () => {
    const [baseline, edited] = ['Be', 'Stay'].map((word) =>
      JSON.stringify(responses('Hi', { instructions: `${word} ${LONG}` })),
    );
    expect(rulesOf(lintText(edited, { baseline }))).toEqual(['edit-loses-cache']);
  });
});

test('a paid job says that it is for Claude only', () => {
  const subject = {
    traffic: trafficOf(conversation(8, () => LONG)),
    policy: parsePolicy('summarize-middle:trigger=1000,keep=1'),
    options: {},
    results: { texts: new Map(), latenciesMs: new Map(), save() {} },
  };
  expect(() => writeJob(subject)).toThrow('for Claude only');
});

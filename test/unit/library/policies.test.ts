import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { describe, expect, test, vi } from 'vitest';
import { lastMainIndex } from '../../../src/core/traffic/traffic';
import { createRenderer } from '../../../src/core/replay/render';
import { parsePolicy } from '../../../src/core/policies/spec';
import { renderBody } from '../../../src/core/transcript';
import { applyPolicy, createTrimmer } from '../../../src/library/policy';
import { body, chat, estimating, trafficOf, tool, toolLoop, user } from '../support/requests';

describe('policies', () => {
  test.each([
    'token-window:budget=3000,trimTo=1500',
    'cap-tool-results:max=50+sliding-window:turns=4',
    'clear-tool-uses:trigger=4000',
  ])('%s gives what the preview shows', (spec) => {
    const request = toolLoop(12, { temperature: 0 });
    const traffic = trafficOf(request, estimating());
    const { layout } = createRenderer(traffic, parsePolicy(spec))(lastMainIndex(traffic));
    expect(applyPolicy(request, spec)).toMatchObject({ body: renderBody(layout.request), betas: layout.request.betas });
    expect(applyPolicy(request, spec).body).not.toEqual(request);
    expect(request).toEqual(toolLoop(12, { temperature: 0 }));
  });

  const spec = 'summarize-middle:trigger=4000,keep=1,size=100';

  test('a placeholder is never returned', () => expect(() => applyPolicy(chat(9), spec)).toThrow('createTrimmer'));

  test('a trimmer writes each summary once', async () => {
    const write = vi.fn(async ({ prompt }) => (prompt.includes('q1 ') ? 'The gist' : 'Wrong material'));
    const trim = createTrimmer(spec, write);
    const [first, second] = await Promise.all([trim(chat(9)), trim(chat(9))]);
    expect([JSON.stringify(first.body).includes('The gist'), second, write.mock.calls.length]).toEqual([
      true,
      first,
      1,
    ]);
  });

  test('a background summary holds up no request until one needs it', async () => {
    let finish;
    const write = vi.fn((_job) => new Promise<string>((resolve) => (finish = resolve)));
    const trim = createTrimmer(`${spec},timing=background`, write);
    let turns = 0;
    while (write.mock.calls.length === 0) expect((await trim(chat(++turns))).body).toEqual(chat(turns));
    const next = trim(chat(turns + 1));
    finish('The gist');
    expect(JSON.stringify((await next).body)).toContain('The gist');
    expect(new Set(write.mock.calls.map(([{ prompt }]) => prompt)).size).toBe(write.mock.calls.length);
  });
});

describe('texts that a model writes', () => {
  test.each(['state-block', 'state-block:update=rewrite', 'state-block+summarize-middle:trigger=4000', 'all-trims'])(
    '%s on a chat that is already long sends no placeholder, to the model or to the writer',
    async (spec) => {
      const write = vi.fn(async (_request) => 'carrier: Northwind');
      const sent = JSON.stringify([(await createTrimmer(spec, write)(chat(16))).body, write.mock.calls]);
      expect(sent).toContain('carrier: Northwind');
      expect(sent).not.toContain('PLACEHOLDER');
    },
  );

  test('applyPolicy refuses while an earlier state is unwritten', async () => {
    const written = new Map();
    await createTrimmer('state-block', async () => 'state', { written })(chat(16));
    expect(written.size).toBe(3);
    written.delete([...written.keys()][0]);
    expect(() => applyPolicy(chat(16), 'state-block', { written })).toThrow('createTrimmer');
  });

  test.each([undefined, null, '', ' \n', { text: 'a' }])('a writer that returns %j is asked once', async (text) => {
    const write = vi.fn(async () => text);
    await expect(createTrimmer('state-block', write)(chat(16))).rejects.toThrow('returned no text');
    expect(write).toHaveBeenCalledOnce();
  });
});

test('a trimmer that has seen other requests gives what a fresh one gives', async () => {
  const spec = 'cap-tool-results:max=50+sliding-window:turns=3+breakpoints';
  const trim = createTrimmer(spec, async () => '');
  const renamed = JSON.parse(JSON.stringify(toolLoop(6)).replaceAll('call5', 'other5'));
  for (const request of [toolLoop(5), chat(6), toolLoop(6), renamed, toolLoop(2), toolLoop(7), toolLoop(7)]) {
    const trimmed = await trim(request);
    expect(trimmed).toEqual(applyPolicy(request, spec));
    trimmed.body.messages[1].content[0].input = { changed: 'by the caller' };
  }
});

test('repairs reach the tools and the automatic marker, and leave every other field as it was given', () => {
  const output_config = { format: { parse: () => 1 } };
  const mcp_servers = [{ name: 'n', authorization_token: 'secret' }];
  const request = body({ tools: [tool('b'), tool('a')], cache_control: { type: 'ephemeral' }, messages: [user('q')] });
  expect(applyPolicy({ ...request, output_config, mcp_servers }, 'stable-tools+breakpoints:tools=1h').body).toEqual({
    ...body({ messages: [user('q')], output_config, mcp_servers }),
    tools: [tool('a'), { ...tool('b'), cache_control: { type: 'ephemeral', ttl: '1h' } }],
  });
});

test.each([
  ['AI SDK calls', [{ role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'a', toolName: 'b' }] }]],
  ['AI SDK UI messages', [{ role: 'user', parts: [{ type: 'text', text: 'q' }] }]],
  ['OpenAI calls', [user('q'), { role: 'assistant', content: null, tool_calls: [] }]],
  ['OpenAI results', [user('q'), { role: 'tool', content: 'a', tool_call_id: 'a' }]],
  ['a system prompt among the messages', [{ role: 'system', content: 'Be brief.' }, user('q')]],
  ['LangChain messages', [new HumanMessage('q'), new AIMessage('a')]],
  ['no list', undefined],
])('%s: one clear error', (_, messages) => {
  expect(() => applyPolicy(body({ messages }), 'sliding-window')).toThrow(/Messages API, but .* wrapFetch/);
});

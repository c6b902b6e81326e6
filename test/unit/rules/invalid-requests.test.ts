// A row that expects no error is a valid look-alike.
import { describe, expect, test } from 'vitest';
import { ask, chat, check, converse, errorsOf, format, loop, on, textOf, times } from '../support/errors';
import { fixed, lintText, underlined } from '../support/lint';
import { assistant, at, call, marked, marker, result, text, tool, user, words } from '../support/requests';

describe('tool calls and results', () => {
  const wait = { type: 'wait_20261101', name: 'wait' };
  const failed = (content) => ({ ...result('a', content), is_error: true });
  test.each([
    ['an id with a colon', loop([call('f:0')], [result('f:0')]), 'invalid-tool-call /messages/1/content/0'],
    ['a foreign but legal id, and no tools', loop([call('call-7_X')], [result('call-7_X')]), ''],
    ['a string as input', loop([call('a', '{}')], [result('a')]), 'invalid-tool-call /messages/1/content/0'],
    ['a list as input', loop([call('a', [])], [result('a')]), 'invalid-tool-call /messages/1/content/0'],
    [
      'one id twice in a message',
      loop([call('a'), call('a')], [result('a')]),
      'invalid-tool-call /messages/1/content/1',
    ],
    ['one id in two turns', chat(user('Go'), ...times(2, () => [assistant(call('a')), user(result('a'))]).flat()), ''],
    [
      'a second result in the next message',
      chat(user('Go'), assistant(call('a')), user(result('a')), user(result('a'))),
      'invalid-tool-call /messages/3/content/0',
    ],
    [
      'two results with the wait tool',
      loop([call('a')], [{ ...result('a'), status: 'running' }, result('a')], { tools: [wait] }),
      '',
    ],
    ['an error with empty text', loop([call('a')], [failed('')]), 'empty-content /messages/2/content/0'],
    ['an error with an empty list', loop([call('a')], [failed([])]), 'empty-content /messages/2/content/0'],
    ['an empty result that is no error', loop([call('a')], [result('a', '')]), ''],
    ['a blank message', chat(user(' \n')), 'empty-content /messages/0/content/0'],
    ['a blank block beside a call', loop([' ', call('a')], [result('a')]), ''],
    ['a marker inside a result', loop([call('a')], [result('a', [marked('ok')])]), ''],
  ])('%s', check);
});

describe('server tools', () => {
  const server = (name: string) => ({ type: 'server_tool_use', id: 's', name, input: {} });
  const found = (fields) => ({
    type: 'web_search_tool_result',
    tool_use_id: 's',
    content: [{ type: 'web_search_result', url: 'u', title: 't', ...fields }],
  });
  const searched = (fields) => chat(user('Go'), assistant(server('web_search'), found(fields)), user('Thanks'));
  const fromCode = { ...call('a'), caller: { type: 'code_execution_20260120', tool_id: 's' } };
  const code = { tools: [{ type: 'code_execution_20260120', name: 'code_execution' }] };
  const web = { tools: [{ type: 'web_search_20250305', name: 'web_search' }] };
  const reply = {
    ...assistant(server('web_search'), found({ encrypted_content: 'whole' })),
    usage: { input_tokens: 9 },
  };
  test.each([
    ['a caller that is gone', loop([fromCode], [result('a')]), 'broken-server-tool /messages/1/content/0'],
    ['a direct caller', loop([{ ...call('a'), caller: { type: 'direct' } }], [result('a')]), ''],
    [
      'no result when the turn is over',
      loop([server('web_search')], ['And?'], web),
      'broken-server-tool /messages/1/content/0',
    ],
    ['pending in the open turn', loop([server('web_search'), call('a')], [result('a')], web), ''],
    [
      'pending, and its tool gone',
      loop([server('web_search'), call('a')], [result('a')]),
      'broken-server-tool /messages/1/content/0',
    ],
    [
      'pending under a name of code execution',
      loop([server('bash_code_execution'), call('a')], [result('a')], code),
      '',
    ],
    [
      'paused code with no container',
      loop([server('code_execution'), fromCode], [result('a')], code),
      'broken-server-tool /messages/2/content/0',
    ],
    [
      'paused code with its container',
      loop([server('code_execution'), fromCode], [result('a')], { ...code, container: 'c' }),
      '',
    ],
    [
      'a marker on the result for code',
      loop([server('code_execution'), fromCode], [marked(result('a'))], { ...code, container: 'c' }),
      'misplaced-breakpoint /messages/2/content/0',
    ],
    ['a search result without its content', searched({}), 'broken-server-tool /messages/1/content/1'],
    [
      'a search result that was cut',
      [at(0, chat(user('Go')), reply), at(9, searched({ encrypted_content: 'who' }))],
      'broken-server-tool /messages/1/content/1',
    ],
    [
      'a search result as it came',
      [at(0, chat(user('Go')), reply), at(9, searched({ encrypted_content: 'whole' }))],
      '',
    ],
  ])('%s', check);
});

describe('tool definitions', () => {
  const deferred = (name: string) => ({ ...tool(name), defer_loading: true });
  const refersTo = (tools) =>
    loop([call('a')], [result('a', [{ type: 'tool_reference', tool_name: 'tides' }])], { tools });
  const strict = (count: number, schema, isRequired: boolean) => {
    const names = times(count, (index) => `p${index}`);
    const properties = Object.fromEntries(names.map((name) => [name, schema]));
    return ask({
      tools: [
        { name: 'a', strict: true, input_schema: { type: 'object', properties, required: isRequired ? names : [] } },
      ],
    });
  };
  const strictTools = (count: number) =>
    ask({ tools: times(count, (index) => ({ ...tool(`t${index}`), strict: true })) });
  const search = { type: 'web_search_20250305', name: 'web_search' };
  const searchResult = {
    type: 'tool_search_tool_result',
    tool_use_id: 's',
    content: { tool_references: [{ type: 'tool_reference', tool_name: 'tides' }] },
  };
  const converseLoop = [
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'search', input: {} } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'ok' }] } }] },
  ];
  const toolConfig = { tools: [{ toolSpec: { name: 'search', inputSchema: { json: { type: 'object' } } } }] };
  test.each([
    ["the name of a server's tool", ask({ tools: [search, tool('web_search')] }), 'invalid-tools /tools/1'],
    ['a dot in a name', ask({ tools: [tool('files.read')] }), 'invalid-tools /tools/0'],
    ['a name of 65 letters', ask({ tools: [tool('a'.repeat(65))] }), 'invalid-tools /tools/0'],
    ['a name of 64 letters', ask({ tools: [tool('a'.repeat(64))] }), ''],
    ['all deferred', ask({ tools: [deferred('a')] }), 'invalid-tools /tools/0'],
    ['a schema with no type', ask({ tools: [{ name: 'a', input_schema: {} }] }), 'invalid-tools /tools/0'],
    [
      'both domain lists',
      ask({ tools: [{ ...search, allowed_domains: ['a'], blocked_domains: ['b'] }] }),
      'invalid-tools /tools/0',
    ],
    ['21 strict tools', strictTools(21), 'invalid-tools /tools'],
    ['20 strict tools', strictTools(20), ''],
    ['25 optional parameters', strict(25, { type: 'string' }, false), 'invalid-tools /tools'],
    ['24 optional parameters', strict(24, { type: 'string' }, false), ''],
    ['17 unions', strict(17, { type: ['string', 'null'] }, true), 'invalid-tools /tools'],
    ['16 unions', strict(16, { type: ['string', 'null'] }, true), ''],
    ['a reference to no tool', refersTo([tool('search')]), 'invalid-tools /messages/2/content/0'],
    [
      "a server's reference to no tool",
      loop([{ type: 'server_tool_use', id: 's', name: 'tool_search_tool_regex', input: {} }, searchResult], ['And?'], {
        tools: [tool('a')],
      }),
      'invalid-tools /messages/1/content/1',
    ],
    ['a reference to a deferred tool', refersTo([tool('search'), deferred('tides')]), ''],
    ['a reference beside a toolset', refersTo([{ type: 'mcp_toolset', mcp_server_name: 'sea' }]), ''],
    ['Converse without toolConfig', converse({ messages: converseLoop }), 'invalid-tools /messages/0/content/0'],
    ['Converse with it, opening with the assistant', converse({ messages: converseLoop, toolConfig }), ''],
  ])('%s', check);
});

describe('images', () => {
  function gif(width: number, { type = 'image/gif', bytes = 14 } = {}) {
    const data = Buffer.alloc(bytes);
    data.write('GIF89a');
    data.writeUInt16LE(width, 6);
    data.writeUInt16LE(10, 8);
    return { type: 'image', source: { type: 'base64', media_type: type, data: data.toString('base64') } };
  }
  const shown = (blocks, fields = {}) => ask({ messages: [user(...blocks)], ...fields });
  const small = (count: number) => times(count, () => gif(10));
  const document = { type: 'document', source: { type: 'text', media_type: 'text/plain', data: 'Notes' } };
  const bedrock = { model: 'us.anthropic.claude-sonnet-4-6' };
  const first = 'invalid-image /messages/0/content/0';
  test.each([
    ['8,001 px', shown([gif(8001)]), first],
    ['8,000 px among 20', shown([gif(8000), ...small(19)]), ''],
    [
      '2,001 px among 21',
      loop([call('a')], [result('a', small(20)), gif(2001)]),
      'invalid-image /messages/2/content/1',
    ],
    ['2,000 px among 21', shown([gif(2000), ...small(20)]), ''],
    ['a document as the 21st on Bedrock', shown([gif(2001), ...small(19), document], bedrock), first],
    ['a document as the 21st elsewhere', shown([gif(2001), ...small(19), document]), ''],
    ['101 in a 200K window', shown(small(101), { model: 'claude-haiku-4-5' }), 'invalid-image /messages/0/content/100'],
    ['101 in a 1M window', shown(small(101)), ''],
    ['over 5 MB on Bedrock', shown([gif(10, { bytes: 4e6 })], bedrock), first],
    ['over 5 MB elsewhere', shown([gif(10, { bytes: 4e6 })]), ''],
    ['a wrong type', shown([gif(10, { type: 'image/png' })]), first],
    [
      'an unsupported type',
      shown([{ type: 'image', source: { type: 'base64', media_type: 'image/svg+xml', data: '' } }]),
      first,
    ],
    [
      'redacted data',
      shown([{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: '<cut>' } }]),
      '',
    ],
  ])('%s', check);
});

describe('content and markers', () => {
  const document = (enabled: boolean) => ({
    type: 'document',
    source: { type: 'text', data: 'Notes' },
    citations: { enabled },
  });
  const named = (name: string) => ({
    role: 'user',
    content: [{ text: 'Read' }, { document: { name, format: 'txt' } }],
  });
  const gateway = (block) => ({
    model: 'anthropic/claude-sonnet-4.6',
    messages: [{ role: 'system', content: 'Hi' }, block],
  });
  const point = (cachePoint) => converse({ system: [{ text: 'Rules' }, { cachePoint }] });
  test.each([
    ['half an emoji in the system prompt', ask({ system: 'Hi \ud83d' }), 'invalid-content /system/0'],
    [
      'half an emoji in an input',
      loop([call('a', { q: ['\ud83d!'] })], [result('a')]),
      'invalid-content /messages/1/content/0',
    ],
    ['half an emoji in a parameter', ask({ metadata: { user_id: '\ud83d' } }), 'invalid-content /metadata/user_id'],
    ['a whole emoji', chat(user('Hi 😀')), ''],
    ['a field of its own', chat(user({ ...text('Hi'), seen: true })), 'invalid-content /messages/0/content/0'],
    ['a field of its own in a saved chat', { messages: [user({ ...text('Hi'), seen: true })] }, ''],
    [
      'a prefill that ends in a space',
      on('haiku-4-5', { messages: [user('Hi'), assistant('So ')] }),
      'invalid-content /messages/1/content/0',
    ],
    ['a trimmed prefill', on('haiku-4-5', { messages: [user('Hi'), assistant('So')] }), ''],
    ['mixed citations', chat(user(document(true), document(false))), 'invalid-content /messages/0/content/1'],
    ['citations on all', chat(user(document(true), document(true))), ''],
    [
      'citations with a format',
      ask({ messages: [user(document(true))], ...format() }),
      'invalid-content /messages/0/content/0',
    ],
    [
      'one document name twice',
      converse({ messages: [named('a'), named('a')] }),
      'invalid-content /messages/1/content/1',
    ],
    ['two document names', converse({ messages: [named('a'), named('b')] }), ''],
    ['a marker on a message', chat(marked(user('Hi'))), 'misplaced-breakpoint /messages/0/cache_control'],
    ['a marker on a message for a gateway', gateway(marked(user('Hi'))), ''],
    [
      'a wrong lifetime for a gateway',
      gateway(user({ ...text('Hi'), cache_control: { ...marker(), ttl: '60m' } })),
      'invalid-marker /messages/0/content/0',
    ],
    ['a cachePoint of the wrong type', point({ type: 'ephemeral' }), 'invalid-marker /system/0'],
    ['a valid cachePoint', point({ type: 'default', ttl: '1h' }), ''],
  ])('%s', check);

  test('half an emoji is underlined by itself', () => {
    const input = chat(user('Fine 😀, cut \ud83d'));
    expect(underlined(textOf(input), errorsOf(input)[0])).toBe('\\ud83d');
  });

  test("a message's marker moves to its last block", () => {
    const mended = fixed(textOf(chat(marked(user('Read', words(2000))))), 'misplaced-breakpoint');
    expect(JSON.parse(mended).messages).toEqual([user('Read', marked(words(2000)))]);
  });

  test('a cache_control on a Converse block is the one finding', () => {
    const findings = lintText(textOf(converse({ system: [{ text: words(2000), cache_control: marker() }] })));
    expect(findings).toMatchObject([
      { rule: 'ignored-marker', severity: 'warning', pointer: '/system/0/cache_control' },
    ]);
  });
});

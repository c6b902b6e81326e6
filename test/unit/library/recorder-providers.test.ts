// No call leaves the process: the API is a function.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { recorder, wrapFetch } from '../../../src/library';
import { sse } from '../support/replies';
import { sandbox } from '../support/sandbox';
import { linesIn } from './support';

const SECRETS = ['bearer', 'azure', 'query', 'session', 'access', 'signature'].map(
  (name) => `${name}0SECRET0123456789`,
);
const [BEARER, AZURE_KEY, QUERY_KEY, SESSION, ACCESS, SIGNATURE] = SECRETS;
const AWS_HEADERS = {
  authorization: `AWS4-HMAC-SHA256 Credential=${ACCESS}/20260101/us-east-1/bedrock/aws4_request, SignedHeaders=host, Signature=${SIGNATURE}`,
  'x-amz-security-token': SESSION,
};

/** A frame of AWS's event stream, with zeros for its checksums. */
function frame(name, payload, header = ':event-type') {
  const text = (key, value) => [key.length, ...Buffer.from(key), 7, 0, value.length, ...Buffer.from(value)];
  const headers = Buffer.from([
    1,
    120,
    4,
    0,
    0,
    0,
    9,
    ...text(header, name),
    ...text(':content-type', 'application/json'),
  ]);
  const bytes = Buffer.concat([Buffer.alloc(12), headers, Buffer.from(JSON.stringify(payload)), Buffer.alloc(4)]);
  bytes.writeUInt32BE(bytes.length, 0);
  bytes.writeUInt32BE(headers.length, 4);
  return bytes;
}
const chunk = (event) => frame('chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') });
const data = (...events) => `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')}data: [DONE]\n\n`;

const messages = [{ role: 'user', content: 'Héllo' }];
const CLAUDE = { anthropic_version: 'v', max_tokens: 9, messages };
const message = {
  id: 'm',
  type: 'message',
  role: 'assistant',
  content: [],
  usage: { input_tokens: 10, cache_read_input_tokens: 2048, output_tokens: 7 },
};
const events = [
  { type: 'message_start', message: { ...message, stop_reason: null, usage: { ...message.usage, output_tokens: 1 } } },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 7 } },
];
const completion = {
  id: 'c',
  model: 'gpt-5',
  choices: [],
  usage: { prompt_tokens: 2058, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 2048 } },
};
const chunks = data({ id: '', model: '', choices: [] }, { ...completion, usage: null }, completion);
const response = {
  id: 'r',
  model: 'gpt-5',
  usage: { input_tokens: 2058, output_tokens: 7, input_tokens_details: { cached_tokens: 2048 } },
};
const responseEvents = sse([
  { type: 'response.created', response: { ...response, usage: null } },
  { type: 'response.completed', response },
]);
const CONVERSE = { messages: [{ role: 'user', content: [{ text: 'Héllo' }] }] };
const usage = { inputTokens: 10, cacheReadInputTokens: 2048, outputTokens: 7 };
const delta = (contentBlockIndex, part) => frame('contentBlockDelta', { contentBlockIndex, delta: part });
const converseFrames = Buffer.concat([
  frame('messageStart', { role: 'assistant' }),
  ...[{ text: 'H' }, { text: 'm' }, { signature: 's' }].map((reasoningContent) => delta(0, { reasoningContent })),
  ...[SESSION.slice(0, 9), SESSION.slice(9)].map((text) => delta(1, { text })),
  frame('contentBlockStart', { contentBlockIndex: 2, start: { toolUse: { toolUseId: 't', name: 'n' } } }),
  ...['{"a"', ':1}'].map((input) => delta(2, { toolUse: { input } })),
  frame('messageStop', { stopReason: 'tool_use' }),
  frame('metadata', { usage }),
]);

const [VERTEX_MODEL, BEDROCK_MODEL] = ['claude-sonnet-4-5@20250929', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0'];
const OPENAI = 'https://api.openai.com/v1';
const AZURE = 'https://shop.openai.azure.com/openai';
const DEPLOYMENT = `${AZURE}/deployments/prod/chat/completions?api-version=1&api-key=${QUERY_KEY}`;
const VERTEX = 'https://aiplatform.googleapis.com/v1/projects/SECRET/locations/us-east5/publishers/anthropic/models';
const BEDROCK = `https://bedrock-runtime.us-east-1.amazonaws.com/model/${encodeURIComponent(BEDROCK_MODEL)}`;
const search = [{ type: 'azure_search', parameters: { authentication: { key: 'SECRET' } } }];

async function logOf(url, request, reply, send = (fetch, init) => fetch(url, init)) {
  const box = sandbox({ 'log.jsonl': '' });
  const record = recorder(box.path('log.jsonl'));
  const bytes = Buffer.from(typeof reply === 'string' || Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
  const headers = url.includes('bedrock') ? AWS_HEADERS : { authorization: `Bearer ${BEARER}`, 'api-key': AZURE_KEY };
  const fetch = wrapFetch([record], async () => new Response(bytes));
  const answer = await send(fetch, { method: 'POST', headers, body: JSON.stringify(request) });
  expect(Buffer.from(await answer.arrayBuffer())).toEqual(bytes);
  await record.flush();
  expect(record.dropped).toBe(0);
  return box.read('log.jsonl');
}

describe.each([
  [`${OPENAI}/chat/completions`, { model: 'gpt-5', messages }, completion, 'gpt-5'],
  [`${OPENAI}/chat/completions`, { model: 'gpt-5', messages, stream: true }, `: waiting\n\n${chunks}`, 'gpt-5'],
  [`${OPENAI}/responses`, { model: 'gpt-5', input: 'Héllo' }, response, 'gpt-5'],
  [`${OPENAI}/responses`, { model: 'gpt-5', input: messages, stream: true }, responseEvents, 'gpt-5'],
  [DEPLOYMENT, { messages, data_sources: search, user: `${QUERY_KEY} ${AZURE_KEY} ${BEARER}` }, completion, 'gpt-5'],
  [DEPLOYMENT, { model: 'prod', messages, stream: true }, chunks, 'gpt-5'],
  [DEPLOYMENT.replace('prod', 'gpt-5-mini'), { messages }, { ...completion, model: undefined }, 'gpt-5-mini'],
  [`${AZURE}/v1/responses`, { model: 'prod', input: 'Héllo' }, response, 'gpt-5'],
  [`${VERTEX}/${VERTEX_MODEL}:rawPredict`, CLAUDE, message, VERTEX_MODEL],
  [`${VERTEX}/${VERTEX_MODEL}:streamRawPredict?alt=sse`, CLAUDE, sse(events), VERTEX_MODEL],
  [`${BEDROCK}/invoke`, { ...CLAUDE, system: `${ACCESS} ${SIGNATURE}` }, message, BEDROCK_MODEL],
  [`${BEDROCK}/invoke-with-response-stream`, CLAUDE, Buffer.concat(events.map(chunk)), BEDROCK_MODEL],
  [`${BEDROCK}/converse`, CONVERSE, { output: { message: { content: [{ text: 'Yes.' }] } }, usage }, BEDROCK_MODEL],
  [`${BEDROCK}/converse-stream`, CONVERSE, converseFrames, BEDROCK_MODEL],
])('call %# to %s', (url, request, reply, model) => {
  test.each([
    ['text', undefined],
    ['a Request', (fetch, init) => fetch(new Request(url, init))],
    ['bytes', (fetch, init) => fetch(new URL(url), { ...init, body: Buffer.from(` ${init.body}`).subarray(1) })],
    ['a Blob', (fetch, init) => fetch(url, { ...init, body: new Blob([init.body]) })],
  ])('given as %s, is read back with its model and usage, and no secret', async (_, send) => {
    const log = await logOf(url, request, reply, send);
    expect(log).toContain('Héllo');
    expect(log).not.toContain('SECRET');
    expect(readTranscript(log).calls).toMatchObject([
      { request: { model }, reply: { bill: { usage: { input: 10, cacheRead: 2048, output: 7 } } } },
    ]);
  });
});

test('puts the blocks of ConverseStream together', async () => {
  const [line] = linesIn(await logOf(`${BEDROCK}/converse-stream`, CONVERSE, converseFrames));
  expect(line.response.output.message.content).toEqual([
    { reasoningContent: { reasoningText: { text: 'Hm', signature: 's' } } },
    { text: '[key removed]' },
    { toolUse: { toolUseId: 't', name: 'n', input: { a: 1 } } },
  ]);
});

test("reads a stream of Bedrock's that is cut off, or fails at once", async () => {
  const callsOf = async (bytes) =>
    readTranscript(await logOf(`${BEDROCK}/invoke-with-response-stream`, CLAUDE, bytes)).calls;
  expect(await callsOf(Buffer.concat(events.map(chunk)).subarray(0, -9))).toMatchObject([
    { reply: { bill: { isOutputPartial: true, usage: { cacheRead: 2048 } } } },
  ]);
  expect(await callsOf(frame('throttlingException', { message: 'Slow' }, ':exception-type'))).toEqual([]);
});

test('a packed Request keeps its bytes, and is recorded unpacked', async () => {
  const [box, body] = [sandbox(), gzipSync(JSON.stringify(CLAUDE))];
  const record = recorder(box.path('log.jsonl'));
  const fetch = wrapFetch([record], async (_, init) => new Response(init.body));
  const init = { method: 'POST', headers: { 'content-encoding': 'gzip' }, body };
  const echo = await fetch(new Request('http://127.0.0.1/v1/messages', init));
  expect(Buffer.from(await echo.arrayBuffer())).toEqual(body);
  await record.flush();
  expect(linesIn(box.read('log.jsonl'))[0].request).toEqual(CLAUDE);
});

test.each([
  [`${VERTEX}/count-tokens:rawPredict`, CLAUDE],
  [`${BEDROCK}/invoke`, { inputText: 'Embed this.' }],
  [`${OPENAI}/responses/input_tokens`, { model: 'gpt-5', input: 'Héllo' }],
])('passes over %s', async (url, request) => {
  expect(await logOf(url, request, {})).toBe('');
});

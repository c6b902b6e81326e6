// Varieties of other programs' records whose figures are easy to misread.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { caveatsText } from '../../../src/core/report/sentences';
import { sumUsage, writtenTokens } from '../../../src/core/transcript';
import { nodeFiles } from '../../../src/node/files';
import { reportOn } from '../../../src/service/report';
import { IMPORTS } from '../support/imports';
import { lintText } from '../support/lint';
import { sandbox, workspaceOf } from '../support/sandbox';
import { body, COUNTS, iso, json, lines, model, ms, reply, TOTAL, two, usage } from '../support/two-calls';

function totalOf(text: string) {
  const sum = sumUsage(readTranscript(text).calls.flatMap((call) => call.reply?.bill?.usage ?? []));
  return { input: sum.input, written: writtenTokens(sum), read: sum.cacheRead, output: sum.output };
}
const timesOf = (text: string) => readTranscript(text).calls.map(({ timeMs }) => timeMs);

describe('OpenTelemetry', () => {
  const listed = (attributes) =>
    Object.entries(attributes).map(([key, value]) => ({ key, value: { stringValue: String(value) } }));
  const spans = (attributesOf) => ({
    resourceSpans: [
      { scopeSpans: [{ spans: two((n) => ({ spanId: `s${n}`, attributes: listed(attributesOf(n)) })) }] },
    ],
  });
  const ofClaudeCode = (n: number) => ({
    model,
    input_tokens: COUNTS[n].input,
    output_tokens: COUNTS[n].output,
    cache_read_tokens: COUNTS[n].read,
    cache_creation_tokens: COUNTS[n].written,
  });
  const claudeSpans = spans((n) => ({ 'span.type': 'llm_request', ...ofClaudeCode(n) }));
  const logRecords = two((n) => ({
    timeUnixNano: `${ms(n + 2)}000000`,
    attributes: listed({ 'event.name': 'api_request', duration_ms: 2000, cost_usd: 0.25, ...ofClaudeCode(n) }),
  }));
  const claudeEvents = { resourceLogs: [{ scopeLogs: [{ logRecords }] }] };

  test.each([
    ['spans', [claudeSpans]],
    ['events', [claudeEvents]],
    ['spans and events of the same calls', [claudeEvents, claudeSpans]],
  ])("Claude Code's %s", (_, records) => expect(totalOf(lines(records))).toEqual(TOTAL));

  test("Claude Code's events give when each call began, and a total", () => {
    expect(timesOf(json(claudeEvents))).toEqual(two(ms));
    expect(readTranscript(json(claudeEvents)).statedTotal).toEqual({ costUsd: 0.5 });
  });

  test('a report says that it cannot judge calls that have no messages and read nothing', async () => {
    const unread = spans((n) => ({
      'span.type': 'llm_request',
      ...ofClaudeCode(n),
      cache_read_tokens: 0,
      cache_creation_tokens: 9000,
    }));
    const report = await reportOn(workspaceOf(), [sandbox({ 'trace.json': json(unread) }).root]);
    expect(caveatsText(report)).toEqual([expect.stringContaining('cannot be judged in 2 of 2 requests')]);
  });

  test.each([
    ['4', 'input', (n) => ({ cacheCreationInputTokens: COUNTS[n].written, cacheReadInputTokens: COUNTS[n].read })],
    ['5', 'input', (n) => ({ usage: { ...usage[n], output_tokens: 1 } })],
    ['6', 'whole', (n) => ({ usage: usage[n] })],
  ])('AI SDK %s, with cache writes only in the metadata', (_, meaning, metadataOf) => {
    const trace = spans((n) => ({
      'gen_ai.usage.input_tokens': COUNTS[n][meaning],
      'gen_ai.usage.output_tokens': COUNTS[n].output,
      'ai.response.providerMetadata': JSON.stringify({ anthropic: metadataOf(n) }),
    }));
    expect(totalOf(json(trace))).toEqual(TOTAL);
  });
});

test("Roo's tokensIn holds the cache only where the file shows that it does", () => {
  const inputsOf = (...entries) =>
    readTranscript(
      json(
        entries.map((entry, n) => {
          const details = { apiProtocol: 'anthropic', tokensOut: 20, cacheWrites: 60, cacheReads: 3000, ...entry };
          return { ts: ms(n), type: 'say', say: 'api_req_started', text: JSON.stringify(details) };
        }),
      ),
    ).calls.map((call) => call.reply.bill.usage.input);
  const costAt = (input: number) => (input * 3 + 60 * 3.75 + 3000 * 0.3 + 20 * 15) / 1e6;
  expect(inputsOf({ tokensIn: 3067, cost: costAt(7) })).toEqual([7]);
  expect(inputsOf({ tokensIn: 3067, cost: costAt(3067) })).toEqual([3067]);
  expect(inputsOf({ tokensIn: 3069 }, { tokensIn: 3067, cost: costAt(7) })).toEqual([9, 7]);
  expect(inputsOf({ tokensIn: 3067 }, { tokensIn: 7 })).toEqual([3067, 7]);
  expect(inputsOf({ tokensIn: 3067, cost: 0 })).toEqual([3067]);
});

test("Bedrock's log as Logs Insights returns it", () => {
  const results = two((n) => {
    const [input, output] = [{ inputBodyJson: body(n) }, { outputBodyJson: reply(n) }];
    const record = { schemaType: 'ModelInvocationLog', timestamp: iso(n), modelId: model, input, output };
    return [
      { field: '@timestamp', value: iso(n) },
      { field: '@message', value: JSON.stringify(record) },
    ];
  });
  expect(totalOf(json({ results, status: 'Complete' }))).toEqual(TOTAL);
});

test("a gateway's log may call its time startTime", () => {
  expect(timesOf(lines(two((n) => ({ ...body(n), model, startTime: ms(n) / 1000 }))))).toEqual(two(ms));
});

test.each([
  ['atif', '"agent"'],
  ['opencode', '"assistant"'],
  ['pi', '"assistant"'],
  ['pydantic-ai', '"response"'],
])('%s: %s may be in capitals', (format, keyword) => {
  const { text } = IMPORTS[format];
  const altered = text.replace(new RegExp(`(?<=: ?)${keyword}`, 'g'), keyword.toUpperCase());
  expect(altered).not.toBe(text);
  expect(totalOf(altered)).toEqual(totalOf(text));
});

const LOG = lines(two((n) => ({ request: body(n), response: reply(n) })));
test('a folder report reads rotated logs, and the output of aws logs tail', async () => {
  const [first, second] = LOG.split('\n');
  const tail = `2026-12-01T09:00:01.000000+00:00 aws/bedrock/modelinvocations ${second}\n`;
  const { root } = sandbox({ 'calls.jsonl.1': first, 'calls.jsonl-20261201': tail });
  expect(await reportOn(workspaceOf(), [root])).toMatchObject({ requests: 2, brokenLines: 0 });
});

test('a code fence is no broken line in a report', async () => {
  const { root } = sandbox({ 'calls.jsonl': `\`\`\`json\n${LOG}\`\`\`\n` });
  expect(await reportOn(workspaceOf(), [root])).toMatchObject({ requests: 2, brokenLines: 0 });
});

test("an agent's user is not told to place a breakpoint", async () => {
  const turn = (n: number) => [
    { ts: ms(n), type: 'say', say: 'user_feedback', text: `Go ${n}` },
    {
      ts: ms(n),
      type: 'say',
      say: 'api_req_started',
      text: JSON.stringify({ tokensIn: 9000 + n, tokensOut: 1, cacheReads: 0, cacheWrites: 0 }),
    },
  ];
  const { waste } = await reportOn(workspaceOf(), [
    sandbox({ 'ui_messages.json': json([0, 1, 2].flatMap(turn)) }).root,
  ]);
  expect(lintText(json([0, 1, 2].flatMap(turn))).filter(({ rule }) => rule === 'no-breakpoint')).toMatchObject([
    { severity: 'warning', costUsd: waste[0].costUsd, message: expect.stringContaining("the agent's settings") },
  ]);
  expect(waste).toMatchObject([{ cause: 'not-cached', remedy: expect.stringContaining("the agent's settings") }]);
});

test.each([
  ['a zip archive', `PK\x03\x04\n${LOG}`],
  ['a SQLite database', `SQLite format 3\0\n${LOG}`],
  ['a tar archive', gzipSync(`${'a.jsonl'.padEnd(257, '\0')}ustar\0${LOG}`)],
])('%s is refused by name, and not half read', async (name, content) => {
  const file = sandbox({ logs: content }).path('logs');
  await expect(nodeFiles.readText(file)).rejects.toThrow(name);
  await expect(nodeFiles.stream(file)).rejects.toThrow(name);
});

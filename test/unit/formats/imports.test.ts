// The logs and traces of other programs.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { readDocument } from '../../../src/core/readers/read-document';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { looksLikeTranscript } from '../../../src/core/readers/sniff';
import { lint } from '../../../src/core/rules/lint';
import { shapeText } from '../../../src/core/report/sentences';
import { assumptionsOf } from '../../../src/core/stepper/totals';
import { aboutOf, messagesOf, rangeOf, sumUsage, textOf, writtenTokens } from '../../../src/core/transcript';
import { nodeFiles } from '../../../src/node/files';
import { reportOn } from '../../../src/service/report';
import { lines } from '../support/formats';
import { IMPORTS, streamLine } from '../support/imports';
import { analysisOf } from '../support/requests';
import { workspaceOf } from '../support/sandbox';
import { CASSETTE_KEY, YAML_CASSETTE } from '../support/traces';
import { TOTAL } from '../support/two-calls';
import { unlessUnreadable } from '../../../src/service/files/file-error';

const countsOf = (usage) => ({
  input: usage.input,
  written: writtenTokens(usage),
  read: usage.cacheRead,
  output: usage.output,
});
const billsOf = (text: string) => readTranscript(text).calls.flatMap(({ reply }) => reply?.bill ?? []);
const totalOf = (text: string) => countsOf(sumUsage(billsOf(text).map(({ usage }) => usage)));
const textsOf = ({ request }) => messagesOf(request.history).flatMap(({ blocks }) => blocks.map(textOf));
const recordsOf = (name: string) =>
  IMPORTS[name].text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const ALL = Object.entries({ ...IMPORTS, 'vcr in YAML, gzipped': { text: YAML_CASSETTE } }) as [
  string,
  (typeof IMPORTS)[string],
][];

describe.each(ALL)('%s', (name, { text, total = TOTAL, calls = 2, lacksTools }) => {
  const [format] = name.split(' ');

  test('is recognised and adds up', () => {
    expect([looksLikeTranscript(text), readDocument(text, 'saved.txt', true).format]).toEqual([true, format]);
    expect([billsOf(text).length, totalOf(text), readTranscript(text).problems]).toEqual([calls, total, []]);
  });

  test('holds the conversation, and leads back to it in the file', () => {
    const last = readTranscript(text).calls.at(-1);
    const blocks = messagesOf(last.request.history).flatMap((message) => message.blocks);
    const { start, end } = rangeOf(blocks.findLast((block) => textOf(block).includes('4 degrees')).source);
    expect(text.slice(start.offset, end.offset)).toMatch(/4\s+degrees/);
    expect(blocks.filter(({ type }) => type.startsWith('tool_')).map(({ type }) => type)).toEqual(
      lacksTools ? [] : ['tool_use', 'tool_result'],
    );
    expect(last.reply.message.blocks.map(textOf)).toEqual(['Yes.']);
    expect(last.known).toBe(/^(vcr|bedrock)/.test(format) ? 'body' : 'messages');
  });

  test('gets no error and no miss', () => {
    const analysis = analysisOf(text);
    expect(lint(analysis).filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(analysis.steps.filter(({ miss }) => miss)).toEqual([]);
  });
});

test('a read that falls away in a trace is a miss', () => {
  const text = IMPORTS.langfuse.text
    .replace('"input_cache_read": 3000', '"input_cache_read": 0')
    .replace('"input_cache_creation": 60', '"input_cache_creation": 3060');
  expect(analysisOf(text).steps.map(({ miss }) => miss?.missedTokens)).toEqual([undefined, 3000]);
});

test('a trace that records no cache use says so, and shows no waste', () => {
  const text = IMPORTS.langfuse.text.replace(
    /"input": \d,\s+"input_cache_read": \d+,\s+"input_cache_creation": \d+/g,
    '"input": 3100',
  );
  const analysis = analysisOf(text);
  expect(analysis.steps.map(({ recorded, uncachedRepeat }) => [recorded.input, uncachedRepeat])).toEqual([
    [3100, undefined],
    [3100, undefined],
  ]);
  expect(assumptionsOf(analysis)).toContainEqual(expect.stringContaining('Cache use is not recorded'));
});

test("a file's own total is held against its calls", () => {
  expect(assumptionsOf(analysisOf(IMPORTS['claude-stream-json'].text)).at(-1)).toMatch(
    'The file states a total of 6,672 prompt tokens and 60 output tokens. Its calls add up to 6,072 prompt tokens (600 or 9.0% less) and 60 output tokens. Claude Code prints no line',
  );
  expect(assumptionsOf(analysisOf(IMPORTS.atif.text)).at(-1)).toMatch('add up to the same');
});

describe('stream-json', () => {
  const records = recordsOf('claude-stream-json');

  test("a subagent's calls are a conversation of their own, outside the turn's usage", () => {
    const nested = { ...records[4], parent_tool_use_id: 'c1', message: { ...records[4].message, id: 'msg_sub' } };
    const { calls } = readTranscript(lines(records.toSpliced(3, 0, nested)));
    expect(calls.map(({ thread, reply }) => [thread, Boolean(reply.bill.isOutputPartial)])).toEqual([
      ['main', false],
      ['agent c1', true],
      ['main', false],
    ]);
    expect(calls[0].reply.bill.usage.output + calls[2].reply.bill.usage.output).toBe(60);
  });

  test('partial messages give each call its own output', () => {
    const delta = (output: number) =>
      streamLine('stream_event', {
        event: { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: output } },
      });
    const text = lines([...records.slice(0, 3), delta(11), ...records.slice(3, 5), delta(49), records[5]]);
    expect(billsOf(text).map(({ usage }) => usage.output)).toEqual([11, 49]);
  });

  test('is found among the stamped lines of a CI log', () => {
    const text = `Run claude\n${lines(records)}Done [0]\n`.replace(/^(?=.)/gm, '2026-12-01T09:00:00.1234567Z ');
    const { calls, problems } = readDocument(text, 'job.log', true);
    expect([calls.length, problems, rangeOf(calls[0].request.source).start]).toMatchObject([
      2,
      [],
      { line: 3, column: 30 },
    ]);
  });

  test('the stand-in for the prompt is not taken for a title', () => {
    expect(aboutOf(readTranscript(lines(records)))).toMatchObject({ title: undefined, project: 'shop' });
  });

  test('a result by itself is billed in as many parts as it had turns', () => {
    const text = JSON.stringify(records[5]);
    expect([totalOf(text), billsOf(text)[0].calls.length]).toEqual([TOTAL, 2]);
  });
});

test('in pi, a branch leaves out what it abandons, and a compaction keeps what it names', () => {
  const records = recordsOf('pi').slice(0, 5);
  const { message } = records[4];
  const { calls } = readTranscript(
    lines([
      ...records,
      { type: 'message', id: 'b0', parentId: 'm0', message: { role: 'user', content: 'In Rome' } },
      { type: 'message', id: 'b1', parentId: 'b0', message },
      { type: 'compaction', id: 'b2', parentId: 'b1', summary: 'Weather.', firstKeptEntryId: 'b0' },
      { type: 'message', id: 'b3', parentId: 'b2', message: { role: 'user', content: 'Sure?' } },
      { type: 'message', id: 'b4', parentId: 'b3', message },
    ]),
  );
  expect(calls.slice(2).map((call) => [textsOf(call), call.followsCompaction])).toEqual([
    [['Cold?', 'In Rome'], undefined],
    [['Weather.', 'In Rome', 'Yes.', 'Sure?'], true],
  ]);
});

test('what was rewound or cut is no part of the conversation', () => {
  for (const name of ['gemini-cli', 'copilot-chat'])
    expect(textsOf(readTranscript(IMPORTS[name].text).calls[0])).toEqual(['Cold?']);
});

test('a trajectory with only a total is billed by it', () => {
  const trajectory = JSON.parse(IMPORTS.atif.text);
  const text = JSON.stringify({
    ...trajectory,
    steps: trajectory.steps.map((step) => ({ ...step, metrics: undefined })),
  });
  expect(totalOf(text)).toEqual({ ...TOTAL, input: 3072, written: 0 });
});

test('Bedrock records are read inside CloudWatch events', () => {
  const events = recordsOf('bedrock-invocation-log').map((record) => ({
    timestamp: 1,
    message: JSON.stringify(record),
  }));
  expect([totalOf(JSON.stringify({ events })), totalOf(lines(events))]).toEqual([TOTAL, TOTAL]);
});

test('a cassette gives the times of its calls, and none of its credentials', () => {
  const { calls } = readTranscript(YAML_CASSETTE);
  expect(calls[1].timeMs - calls[0].timeMs).toBe(1000);
  expect(JSON.stringify(calls, (key, value) => (key === 'source' ? undefined : value))).not.toContain(CASSETTE_KEY);
});

test('an unknown log is not half read for the messages among its events', () => {
  const text = lines([{ type: 'boot' }, { role: 'user', content: 'Cold?' }, { type: 'tool_ran', output: '4' }]);
  expect(() => readTranscript(text)).toThrow('events such as "boot", in a format that Prefix Lens does not read');
});

describe('on disk', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'imports-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const save = (name: string, bytes: Buffer | string) => (
    writeFileSync(path.join(folder, name), bytes),
    path.join(folder, name)
  );
  const reportOf = (file: string) => reportOn(workspaceOf(), [file]);

  test.each(ALL)('report finds %s, gzipped, in a folder', async (_, { text, total = TOTAL }) => {
    save('log.json.gz', gzipSync(text));
    expect(countsOf((await reportOf(folder)).usage)).toEqual(total);
  });

  test("report gives the difference from a file's own total", async () => {
    const report = await reportOf(save('run.txt', IMPORTS['claude-stream-json'].text));
    expect(shapeText(report).at(-1)).toMatch(/run\.txt: The file states .* \(600 or 9\.0% less\)/);
  });

  test('a gzip file is followed whole, never written back, and refused if it is cut off', async () => {
    const file = save('whole.gz', gzipSync(IMPORTS.pi.text));
    for await (const { text } of nodeFiles.follow(file).readOn()) expect(text).toBe(IMPORTS.pi.text);
    await expect(nodeFiles.rewrite(file, '')).rejects.toThrow('Unpack it first');
    await expect(nodeFiles.readText(save('cut.gz', gzipSync(IMPORTS.pi.text).subarray(0, 90)))).rejects.toThrow(
      'damaged or cut off',
    );
  });
});

test.each(Object.keys(IMPORTS))('a record of %s that changes its type is not billed twice', (format) => {
  const { text } = IMPORTS[format];
  const billedIn = (log: string) =>
    unlessUnreadable(() => readTranscript(log))?.calls.filter((call) => call.reply?.bill).length ?? 0;
  const renamed = [...text.matchAll(/(?<="type": ?")/g)].map(
    ({ index }) => `${text.slice(0, index)}new_${text.slice(index)}`,
  );
  expect(Math.max(0, ...renamed.map(billedIn))).toBeLessThanOrEqual(billedIn(text));
});

import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fidelityOf } from '../../../src/core/replay/compare/views';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { lint } from '../../../src/core/rules/lint';
import { messagesOf, promptTokens, renderBody, textOf } from '../../../src/core/transcript';
import { finish } from '../../../src/core/work';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import {
  analysisOf,
  assistant,
  call,
  marked,
  marker,
  trafficOf,
  result,
  text,
  tool,
  user,
  words,
} from '../support/requests';
import { reportOf } from '../support/traffic';

const callsOf = (log: SessionLog) => readTranscript(log.text).calls;
const textsOf = ({ request: { history } }) => messagesOf(history).flatMap(({ blocks }) => blocks.map(textOf));
const any = usage(0, 100);

test("a reply's lines are one request, with the last line's usage", () => {
  const log = new SessionLog()
    .user('Hi')
    .reply('m', 'One', usage(0, 100, 1))
    .reply('m', call('a'), usage(0, 100, 250));
  expect(callsOf(log).map(({ reply }) => [reply!.bill!.usage.output, reply!.message!.blocks.length])).toEqual([
    [250, 2],
  ]);
});

test('output is a lower bound where the reply had not ended', () => {
  expect(
    callsOf(new SessionLog().user('Hi').reply('m', 'A', any, {}, { stop_reason: null }))[0].reply!.bill!
      .isOutputPartial,
  ).toBe(true);
});

test('after a rewind the abandoned reply is billed, but is in no later context', () => {
  const log = new SessionLog().user('Hi').reply('m0', 'Hello', any);
  const fork = log.last;
  log.user('Wrong').reply('m1', 'Oops', any).user('Right', { parentUuid: fork }).reply('m2', 'Good', any);
  expect(callsOf(log).map(textsOf)).toEqual([['Hi'], ['Hi', 'Hello', 'Wrong'], ['Hi', 'Hello', 'Right']]);
});

test('parallel calls keep all their results, though they fork the tree', () => {
  const log = new SessionLog().user('Hi').reply('m0', call('a'), any);
  const first = log.last;
  log
    .reply('m0', call('b'), any)
    .user([result('b', 'B')])
    .user([result('a', 'A')], { parentUuid: first })
    .add({ type: 'attachment' })
    .reply('m1', 'Done', any);
  expect(textsOf(callsOf(log)[1])).toEqual(['Hi', '{}', '{}', 'B', 'A']);
});

test('a compaction restarts the context, and its miss is labelled as intended', () => {
  const log = idleSession().add({
    type: 'system',
    subtype: 'compact_boundary',
    parentUuid: null,
    logicalParentUuid: 'missing',
  });
  log.user('Summary', { isCompactSummary: true }).reply('m4', 'Next', usage(18_000, 4000));
  const analysis = analysisOf(log.text);
  expect([textsOf(analysis.steps[4].call), analysis.steps[4].miss!.cause]).toEqual([['Summary'], 'compaction']);
  expect(lint(analysis).map(({ rule }) => rule)).toEqual(['ttl-expired']);
});

test('without the compaction, what came with it is not sent either, and the cache holds', () => {
  const log = idleSession().add({ type: 'system', subtype: 'compact_boundary', parentUuid: null });
  log.user('Summary', { isCompactSummary: true }).user('Go').reply('m4', 'Next', usage(18_000, 4000));
  const { steps } = replay(trafficOf(log.text), parsePolicy('unbounded'));
  expect([steps[4].miss, steps[4].usage.cacheRead]).toEqual([undefined, steps[3].totalTokens - steps[3].usage.input]);
});

test('results that a microcompaction lists are no longer sent', () => {
  const log = new SessionLog()
    .user('Hi')
    .reply('m0', call('a'), any)
    .user([result('a', 'long')]);
  log
    .add({ type: 'system', subtype: 'microcompact_boundary', microcompactMetadata: { compactedToolIds: ['a'] } })
    .reply('m1', 'Done', any);
  expect(textsOf(callsOf(log)[1])).toEqual(['Hi', '{}', '[cleared]']);
});

test('subagents have histories of their own, inline or nested in progress lines', () => {
  const log = new SessionLog().user('Hi').reply('m0', 'Delegating', any);
  const main = log.last;
  log.user('Subtask', { isSidechain: true, parentUuid: null }).reply('s0', 'Did it', any, { isSidechain: true });
  log.add({
    type: 'progress',
    parentUuid: main,
    data: {
      type: 'agent_progress',
      agentId: 'x',
      message: { type: 'assistant', message: { id: 'n0', model: 'claude-haiku-4-5', content: [], usage: any } },
    },
  });
  log.user('And?').reply('m1', 'Done', any);
  expect(callsOf(log).map((request) => [request.thread === 'main', request.isNested, textsOf(request)])).toEqual([
    [true, undefined, ['Hi']],
    [false, undefined, ['Subtask']],
    [false, true, []],
    [true, undefined, ['Hi', 'Delegating', 'And?']],
  ]);
});

test('a made-up reply is no request, and unknown lines stay in the chain', () => {
  const log = new SessionLog()
    .user('Hi')
    .reply('x', 'No response.', usage(0, 0), {}, { model: '<synthetic>' })
    .add({ type: 'from-the-future' })
    .user('More')
    .reply('m', 'Ok', any);
  expect(callsOf(log).map(textsOf)).toEqual([['Hi', 'No response.', 'More']]);
});

test('what the log lacks is sized from usage, so that each request adds up to its bill', () => {
  const { steps: requests } = analysisOf(idleSession().text);
  expect(requests.map(({ layout }) => layout.totalTokens)).toEqual(
    requests.map(({ recorded }) => promptTokens(recorded!)),
  );
  expect(requests[0].layout.breakpoints[0]).toMatchObject({ ttl: '1h', slot: { endTokens: 18_000 } });
});

test('an idle miss is found and priced at the one-hour rate', () => {
  const misses = analysisOf(idleSession().text).steps.map(({ miss }) => miss);
  // Opus 4.7 writes for an hour at $10 a million, and reads at $0.50.
  expect(misses).toMatchObject([
    undefined,
    undefined,
    { cause: 'ttl-expired', missedTokens: 12_500, costUsd: expect.closeTo(0.11875, 9) },
    undefined,
  ]);
});

test("a miss that the log does not explain takes the server's reason, and is replayed as an outside event", () => {
  const missed = (type: string) =>
    idleSession()
      .user('More')
      .reply('m4', 'Ok', usage(0, 31_200), {}, { diagnostics: { cache_miss_reason: { type } } }).text;
  expect(analysisOf(missed('tools_changed')).steps[4].miss).toMatchObject({
    cause: 'tools-changed',
    serverReason: 'tools_changed',
  });
  expect(analysisOf(missed('unavailable')).steps[4].miss!.cause).toBe('unexplained');
  const { recordedUsd, simulatedUsd, withoutOutsideUsd } = finish(fidelityOf(trafficOf(missed('unavailable'))))!;
  expect(simulatedUsd / recordedUsd).toBeCloseTo(1, 2);
  expect(withoutOutsideUsd).toBeLessThan(recordedUsd * 0.9);
});

describe('api-request lines', () => {
  const sorted = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const digest = (value) => createHash('sha256').update(JSON.stringify(value, sorted)).digest('hex');
  const params = { betas: ['b'], max_tokens: 100, model: 'claude-opus-4-7', thinking: { type: 'adaptive' } };
  const system = [text(words(3000))];
  const [opening, reply, next] = [user('<reminder>', 'Hi'), assistant('One', 'Two'), user('More')];
  const bodyWith = (tools, messages) => ({
    ...params,
    system,
    tools,
    messages: messages.with(-1, user(...messages.at(-1).content.with(-1, marked(messages.at(-1).content.at(-1))))),
  });

  function session({ isIntact = true, laterTools = [tool('a')] } = {}) {
    const log = new SessionLog().user('Hi');
    const request = (id: string, tools, messages, fields) => {
      const path = ['messages', messages.length - 1, 'content', messages.at(-1).content.length - 1];
      log.lines.push(
        { type: 'api-request-shape', shapeHash: digest(tools), shape: { system, tools } },
        {
          type: 'api-request',
          id,
          shapeHash: digest(tools),
          params,
          cacheControl: [{ path, value: marker() }],
          requestDigest: isIntact ? digest(bodyWith(tools, messages)) : '00',
          ...fields,
        },
      );
    };
    log.lines.push({ type: 'api-request-blob', uuid: 'b', hash: digest(opening), message: opening });
    request('r0', [tool('a')], [opening], { keep: 0, tail: [digest(opening)] });
    log.reply('m0', 'One', usage(0, 3700), { requestRef: 'r0' }).reply('m0', 'Two', usage(0, 3700)).user('More');
    request('r1', laterTools, [opening, reply, next], { base: 'r0', keep: 1, tail: [reply, next].map(digest) });
    return log.reply('m1', 'Three', laterTools.length === 1 ? usage(3700, 20) : usage(0, 3730), { requestRef: 'r1' });
  }

  test('are no turns, and rebuild the request where the digest holds', () => {
    const requests = callsOf(session());
    const { betas, ...expected } = bodyWith([tool('a')], [opening, reply, next]);
    expect(requests.map(({ known }) => known)).toEqual(['body', 'body']);
    expect([renderBody(requests[1].request), requests[1].request.betas]).toEqual([expected, betas]);
  });

  test('give the tools and the system prompt even where it does not', () => {
    const [, call] = callsOf(session({ isIntact: false }));
    expect([call.known, call.request.tools.length, call.request.system.length, textsOf(call)]).toEqual([
      'messages',
      1,
      1,
      ['Hi', 'One', 'Two', 'More'],
    ]);
  });

  test.each([true, false])('explain a miss by a new shape (digest intact: %s)', (isIntact) => {
    expect(analysisOf(session({ isIntact, laterTools: [tool('a'), tool('b')] }).text).steps[1].miss!.cause).toBe(
      'tools-changed',
    );
  });

  test.each([String, gzipSync])('explain it in a report too, packed or not', async (pack) => {
    const { waste } = await reportOf({ 'a.jsonl.gz': pack(session({ laterTools: [tool('a'), tool('b')] }).text) });
    expect(waste.map(({ cause }) => cause)).toEqual(['tools-changed']);
  });
});

test('a drop to somewhere inside what the log lacks is replayed as deep as it was', () => {
  const log = idleSession().user('More').reply('m4', 'Here', usage(24_000, 7200));
  expect(replay(trafficOf(log.text), parsePolicy('as-recorded')).steps[4].usage.cacheRead).toBe(24_000);
});

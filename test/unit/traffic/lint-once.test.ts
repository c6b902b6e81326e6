// A miss that several logs show is one finding, at the price that the report gives it.
import { expect, test } from 'vitest';
import { RECENT_CALLS } from '../../../src/core/stepper/judge/relatives';
import { lintPaths } from '../../../src/service/lint';
import { SessionLog, usage } from '../support/claude-code';
import { assistant, at, body, logText, marked, marker, user, words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { claudeCodeLogOf, requestLogOf } from '../support/traffic';

async function expiriesIn(written: Record<string, string>) {
  const { files } = await lintPaths(workspaceOf(), { paths: [sandbox(written).path('.')] });
  const counts = files.map(({ findings }) => findings.find(({ rule }) => rule === 'ttl-expired')?.count ?? 0);
  return counts.sort((a, b) => a - b);
}

test("a fork has its own misses, and not its parent's", async () => {
  const log = new SessionLog();
  const turn = (nth: number, sessionId: string) => {
    log.seconds += 6000;
    log.user(`Step ${nth}`).reply(`m${nth}`, 'Done', usage(0, 20_000 + nth * 100), { sessionId });
  };
  [0, 1, 2].forEach((nth) => turn(nth, 'parent'));
  const parent = log.text;
  turn(3, 'fork');
  expect(await expiriesIn({ 'parent.jsonl': parent, 'fork.jsonl': log.text })).toEqual([1, 2]);
  expect(await expiriesIn({ 'fork.jsonl': log.text })).toEqual([3]);
});

test('a rotated log goes on from every log before it', async () => {
  const turn = (seconds: number, name: string, turns: number) => {
    const messages = [user(words(3000, name)), assistant(`Yes, ${name}`), user(`On with the ${name}`)].slice(
      0,
      2 * turns - 1,
    );
    return at(seconds, body({ messages, cache_control: marker() }));
  };
  const logs = [[turn(0, 'first', 1)], [turn(10, 'second', 1)], [turn(900, 'second', 2), turn(910, 'first', 2)]];
  expect(await expiriesIn(Object.fromEntries(logs.map((log, nth) => [`${nth}.jsonl`, logText(log)])))).toEqual([
    0, 0, 2,
  ]);
});

test('a new conversation in a rotated log is held against the log before', async () => {
  const chat = (seconds: number) =>
    logText([at(seconds, body({ system: [marked(words(3000))], messages: [user(`Hello at ${seconds}`)] }))]);
  expect(await expiriesIn({ '0.jsonl': chat(0), '1.jsonl': chat(900) })).toEqual([0, 1]);
});

/** One chat, with a turn at each of these times. */
const chatAt = (seconds: number[]) =>
  seconds.map((second, turn) => {
    const earlier = Array.from({ length: turn }, (_, nth) => [
      assistant(`Reply ${nth}`),
      user(words(300, `turn ${nth}`)),
    ]);
    return at(second, body({ messages: [user(words(3000)), ...earlier.flat()], cache_control: marker() }));
  });

test.each([2, 3])('a conversation that passes between the logs of %i workers has its own misses', async (workers) => {
  const calls = chatAt([0, 200, 400, 600, 1600, 1800, 2000, 2200]);
  const logs = Array.from({ length: workers }, (_, nth) => calls.filter((_, turn) => turn % workers === nth));
  const expiries = await expiriesIn(Object.fromEntries(logs.map((log, nth) => [`${nth}.jsonl`, logText(log)])));
  expect(expiries.filter(Boolean)).toEqual([1]);
});

test("a history that is never marked has report's count in lint, however its logs are dealt out or backed up", async () => {
  const calls = chatAt([0, 10, 20, 30, 40, 50, 60, 70]).map((call) => ({
    ...call,
    request: { ...call.request, cache_control: undefined, system: [marked(words(3000, 'rules'))] },
  }));
  const worker = (nth: number, most = 8) => logText(calls.slice(0, most).filter((_, turn) => turn % 2 === nth));
  const dealt = { '0.jsonl': worker(0), '1.jsonl': worker(1) };
  const backedUp = { ...dealt, '0-old.jsonl': worker(0, 4), '1-old.jsonl': worker(1, 4) };
  for (const logs of [{ 'all.jsonl': logText(calls) }, dealt, backedUp]) {
    const box = sandbox(logs);
    const findings = (await box.json('lint .')).files.flatMap((file) => file.findings);
    const { wasteUsd, causes } = await box.json('check . --max-cost 99');
    expect(findings.every(({ rule }) => rule === 'history-never-cached')).toBe(true);
    expect(findings.reduce((sum, { count }) => sum + count, 0)).toBe(causes[0].requests);
    expect(findings.reduce((sum, { costUsd }) => sum + costUsd, 0) / wasteUsd).toBeCloseTo(1, 0.7);
  }
});

test('a copy of a rotated log does not stand in the way of the log before it', async () => {
  const chat = (seconds: number, topic: string) =>
    at(seconds, body({ system: [marked(words(3000, topic))], messages: [user(`Hello at ${seconds}`)] }));
  const other = logText(Array.from({ length: RECENT_CALLS / 2 }, (_, nth) => chat(10 + nth, 'other')));
  const logs = { '0.jsonl': logText([chat(0, 'own')]), '1.jsonl': other, '2.jsonl': logText([chat(900, 'own')]) };
  expect(await expiriesIn({ ...logs, 'copy.jsonl': other })).toEqual([0, 0, 0, 1]);
});

test('another run of the same chat at the same time keeps nothing warm', async () => {
  const logs = { 'slow.jsonl': logText(chatAt([0, 400])), 'quick.jsonl': logText(chatAt([1, 200, 390])) };
  expect(await expiriesIn(logs)).toEqual([0, 1]);
});

test("a recording and the agent's own log show a miss once", async () => {
  const events = [5, 5, 1000].map((pauseSeconds) => ({ kind: 'turn', size: 400, pauseSeconds }));
  const script = { ttls: ['5m', '5m'], events };
  const own = { 'own.jsonl': claudeCodeLogOf(script) };
  expect(await expiriesIn(own)).toEqual([1]);
  expect(await expiriesIn({ ...own, 'recording.jsonl': requestLogOf(script) })).toEqual([0, 1]);
});

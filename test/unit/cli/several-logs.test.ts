import { expect, test } from 'vitest';
import { loadSamples } from '../../../src/service/samples';
import { at, body, chat, logText, user } from '../support/requests';
import { messageWith, sandbox, workspaceOf } from '../support/sandbox';

const records = [0, 60, 120, 1200, 1260].map((seconds, index) => at(seconds, chat(index + 1)));
const answered = records.map((record, index) => ({ ...record, response: messageWith('Ok', { id: `msg_${index}` }) }));

test.each([
  ['rotated', records, '3-5 0-3'],
  ['rotated twice', records, '0-1 3-5 1-3'],
  ['copied', answered, '0-5 0-5'],
  ['copied while it grew', answered, '0-2 0-5'],
  ['cut into overlapping pieces', answered, '0-4 2-5'],
])('a log that was %s is replayed as the whole log is', async (_, all, ranges) => {
  const pieces = ranges
    .split(' ')
    .map((range, index) => [`logs/${index}.jsonl`, logText(all.slice(...range.split('-').map(Number)))]);
  const { json } = sandbox({ 'whole.jsonl': logText(all), ...Object.fromEntries(pieces) });
  const flags = '--policy as-recorded --policy sliding-window:turns=2';
  const [whole, pieced] = await Promise.all([json(`compare whole.jsonl ${flags}`), json(`compare logs ${flags}`)]);
  expect(whole.requests).toBe(5);
  expect(pieced).toEqual(whole);
});

test('timed logs are one traffic, in which a probe keeps its request', async () => {
  const { path, json } = sandbox({
    'a.jsonl': logText(records.slice(0, 3)),
    'b.jsonl': logText(records.slice(3)),
    'b.probes.json': { version: 1, probes: [{ question: 'Which?', evidence: 'q0', answer: 'q0', request: 0 }] },
    'c.jsonl': logText([at(30, body({ messages: [user('Something else')] }))]),
  });
  const { samples } = await loadSamples(workspaceOf(), [path('')], {});
  expect(samples.map(({ traffic }) => traffic.recorded.length)).toEqual([6]);
  expect(samples[0].bench.probes.filter(({ isDerived }) => !isDerived)).toMatchObject([{ request: 4 }]);
  expect(samples[0].traffic.recorded[4].origin).toEqual({ file: path('b.jsonl'), request: 0 });
  const { files } = await json('recall . --policy sliding-window:turns=1,pin=0');
  expect(files[1]).toMatchObject({
    path: 'b.jsonl',
    probes: [{ probe: { request: 0 }, state: 'lost', fromPath: 'a.jsonl' }],
  });
});

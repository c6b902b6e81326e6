import { expect, test } from 'vitest';
import { fixed, lintText, rulesOf } from '../support/lint';
import { analysisOf, at, body, marked, user, words } from '../support/requests';
import { expand, lintCode, typescript } from '../support/source';

const request = (...system: string[]) =>
  JSON.stringify(body({ system: system.map((each) => marked(each)), messages: [user(marked('Hello'))] }), null, 2);
const STAMPED = `Now: 2026-12-01T09:10:11Z\n${words(2000)}`;

test('the fix for a clock loses nothing, as what came after the clock was never read', () => {
  const baseline = request(STAMPED);
  expect(rulesOf(lintText(fixed(baseline, 'volatile-value'), { baseline }))).toEqual([]);
});

test('an edit before the clock still loses its breakpoint', () => {
  const baseline = request(words(2000, 'old'), STAMPED);
  expect(rulesOf(lintText(request(words(2000, 'new'), words(2000)), { baseline }))).toEqual(['edit-loses-cache']);
});

test('in source, taking a clock out loses nothing', () => {
  const code = (opening: string) => expand(typescript(`const system = \`${opening}\${RULES}\`;`));
  expect(rulesOf(lintCode('app.ts', code(''), code('Now: ${Date.now()} ')))).toEqual([]);
});

test('a conversation that opens later than any lifetime lasts has no miss', () => {
  const opening = (question: string) => body({ system: [marked(words(2000))], messages: [user(marked(question))] });
  const missAfter = (seconds: number) =>
    analysisOf([at(0, opening('One')), at(seconds, opening('Two'))]).steps[1].miss?.cause;
  expect([missAfter(1800), missAfter(86_400)]).toEqual(['ttl-expired', undefined]);
});

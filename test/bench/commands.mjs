// Whole commands, against each other and against themselves on a tenth of the input.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { chatBody, writeRequestLog, writeSessionLog } from './generate.mjs';
import { cli, home, race, say, show, times } from './measure.mjs';

export const MOST_GROWTH = 12;

function generated(name, write) {
  const file = path.join(home, name);
  if (!existsSync(file)) write(file);
  return file;
}

export const sessionLog = (requests) =>
  generated(`session-${requests}.jsonl`, (file) => writeSessionLog(file, { requests }));
export const requestLog = (requests) =>
  generated(`requests-${requests}.jsonl`, (file) => writeRequestLog(file, requests));

/** Runs a command on a tenth of the requests and on all of them. Returns the larger run. */
function grow(name, requests, argsOf) {
  const [small, large] = [requests / 10, requests].map((count) => cli(argsOf(count)));
  const [time, memory] = [large.ms / small.ms, large.peakMb / small.peakMb];
  say(
    time <= MOST_GROWTH && memory <= MOST_GROWTH,
    `${name}, ten times the requests (${requests.toLocaleString('en-US')}): ${times(time)} the time (${show(large.ms)}), ${times(memory)} the memory (${large.peakMb.toFixed(0)} MB)`,
  );
  return large;
}

export function benchCompare() {
  const [analyzed, compared] = ['analyze', 'compare'].map((command) =>
    grow(command, 10_000, (count) => [command, sessionLog(count)]),
  );
  // The recipe has a row too.
  assert.equal(compared.result.policies.length, 12);
  say(
    compared.ms <= analyzed.ms * 2.5,
    `compare of 11 policies and the recipe, against analyze: ${times(compared.ms / analyzed.ms)}`,
  );
  const named = compared.result.policies.slice(0, 11).flatMap(({ spec }) => ['--policy', spec]);
  const { ms } = cli(['compare', sessionLog(10_000), ...named]);
  say(ms <= analyzed.ms * 2.5, `compare of those 11 alone, against analyze: ${times(ms / analyzed.ms)} (${show(ms)})`);
  say(compared.peakMb <= 700, `compare of 11 policies, memory: ${compared.peakMb.toFixed(0)} MB`);
}

/** `givenLog` takes the place of the generated Claude Code log. */
export function benchRecommend(givenLog) {
  const logs = {
    [givenLog ? path.basename(givenLog) : 'a Claude Code log']: givenLog ?? sessionLog(500),
    "an application's log": requestLog(400),
  };
  for (const [name, file] of Object.entries(logs)) {
    const [compared, recommended] = ['compare', 'recommend'].map((command) => cli([command, file]).ms);
    say(
      recommended <= compared * 3,
      `recommend on ${name}, against compare: ${times(recommended / compared)} (${show(recommended)} and ${show(compared)})`,
    );
  }
}

export function benchGrowth() {
  grow('context', 3000, (count) => ['context', sessionLog(count)]);
  const recipe = path.join(home, 'recipe.json');
  grow('recommend', 500, (count) => ['recommend', requestLog(count), '--save', recipe]);
  grow('compare with that recipe', 3000, (count) => ['compare', requestLog(count), '--recipe', recipe]);
}

/** `dist` is the build of another version. */
export async function benchAgainst(dist) {
  const body = generated('body.json', (file) => writeFileSync(file, JSON.stringify(chatBody(20))));
  const runs = {
    'report on 200 MB': ['report', generated('200.jsonl', (file) => writeSessionLog(file, { bytes: 200e6 }))],
    'analyze of 2,000 requests': ['analyze', sessionLog(2000)],
    'compare of 1,000 requests': ['compare', sessionLog(1000)],
    'analyze of one request': ['analyze', body],
  };
  for (const [name, args] of Object.entries(runs)) {
    const [ours, other] = await race(
      3,
      () => cli(args),
      () => cli(args, { dist }),
    );
    say(
      ours <= other * 1.1,
      `${name}, against the other build: ${times(ours / other)} (${show(ours)} and ${show(other)})`,
    );
  }
}

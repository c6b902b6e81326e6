import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox';
import { released } from './release';
import { longConversation } from './traffic.mjs';

const { keys, presets } = released('policies');

/** By spec, what a replay comes to. */
async function replay(specs: string[]) {
  const project = sandbox({ 'long.json': longConversation(), 'state.md': 'carrier: Northwind' });
  const flags = [...new Set(specs)].map((spec) => `--policy ${spec}`).join(' ');
  const { status, stdout, stderr } = await project.run(`compare long.json --json ${flags}`);
  expect(status, stderr).toBe(0);
  const scores = JSON.parse(stdout).policies.map(({ spec, usage, costUsd, peakTokens, blockingSummaries }) => [
    spec,
    { usage, costUsd, peakTokens, blockingSummaries },
  ]);
  expect(scores.map(([spec]) => spec)).toEqual(expect.arrayContaining(specs));
  return Object.fromEntries(scores);
}

test.each(Object.entries(keys))('%s keeps its keys, their choices and their defaults', async (name, options) => {
  const specOf = (...settings) => [name, settings.filter(Boolean).join(',')].filter(Boolean).join(':');
  const trials = Object.entries(options).map(([key, { default: preset, choices = [], other, needs }]) => ({
    unset: specOf(needs),
    spelledOut: specOf(needs, `${key}=${preset}`),
    changed: specOf(needs, `${key}=${other}`),
    choices: choices.map((choice) => specOf(`${key}=${choice}`)),
  }));
  const scores = await replay([name, ...trials.flatMap((trial) => Object.values(trial).flat())]);
  for (const { unset, spelledOut, changed } of trials) {
    expect.soft(scores[spelledOut], spelledOut).toEqual(scores[unset]);
    expect.soft(scores[changed], changed).not.toEqual(scores[unset]);
  }
});

test.each([
  ...Object.entries(presets),
  ['token-window:budget=20k', 'token-window:budget=20000'],
  ['Token-Window:BUDGET=20_000', 'token-window:budget=20000'],
  ['clear-tool-uses:exclude=search|track', 'clear-tool-uses:trigger=100000k'],
])('%s still means %s', async (spec, meaning) => {
  const scores = await replay([spec, meaning]);
  expect(scores[spec]).toEqual(scores[meaning]);
});

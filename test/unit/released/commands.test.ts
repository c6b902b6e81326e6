import { expect, test } from 'vitest';
import { loopbackApi, sandbox } from '../support/sandbox';
import { released, releasedProject } from './release';
import { commandOf } from './surface.mjs';

test.each(Object.entries(released('commands')))('%s keeps its operands and flags', async (name, before) => {
  const { operands, flags } = commandOf((await sandbox().run(`${name} --help`)).stdout);
  for (const [flag, { choices, ...others }] of Object.entries(before.flags)) {
    expect.soft(flags[flag], flag).toMatchObject(others);
    if (choices) expect.soft(flags[flag]?.choices, flag).toEqual(expect.arrayContaining(choices));
  }
  const required = (list) => list.filter(({ isRequired }) => isRequired).length;
  const most = (list) => (list.some(({ isList }) => isList) ? Infinity : list.length);
  expect(required(operands)).toBeLessThanOrEqual(required(before.operands));
  expect(most(operands)).toBeGreaterThanOrEqual(most(before.operands));
});

test.each(Object.entries(released('statuses')))('%s exits with %i', async (args, status) => {
  const api = await loopbackApi(() => ({ input_tokens: 7 }));
  const result = await releasedProject().run(args, api.env);
  expect(result.status, result.stderr).toBe(status);
  expect(api.calls).toEqual([]);
});

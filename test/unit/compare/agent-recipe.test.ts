import { describe, expect, test } from 'vitest';
import { SessionLog, usage } from '../support/claude-code';
import { recipeFor } from '../support/recipes';
import { words } from '../support/requests';

describe('for Claude Code', () => {
  /** Eight turns of 20,000 tokens, each after a pause in which the cache expired. */
  function session(pauseSeconds: number, ttl: string) {
    const log = new SessionLog();
    for (let turn = 1; turn <= 8; turn++) {
      log.seconds += pauseSeconds;
      log.user(words(20_000, `q${turn}`)).reply(`m${turn}`, 'Done', usage(0, 5000 + turn * 20_020, 10, ttl));
    }
    return log.text;
  }

  test('the advice is a setting or a habit, never a breakpoint', () => {
    const { steps } = recipeFor(session(900, '5m'));
    expect(steps).toMatchObject([{ appliedBy: 'user', detail: expect.stringContaining('"promptCacheTtl": "1h"') }]);
  });

  test('the size at which to compact is a setting, which counts the whole prompt and the reserve', () => {
    const log = new SessionLog();
    for (let turn = 1; turn <= 60; turn++)
      log
        .user(words(4000, `q${turn}`))
        .reply(`m${turn}`, 'Done', usage(turn > 1 ? 16_000 + turn * 4000 : 0, turn > 1 ? 4000 : 24_000));
    const { steps } = recipeFor(log.text, { recallFloor: 0 });
    const { spec, detail } = steps.at(-1)!;
    const [trigger, value] = [/trigger=(\d+)/.exec(spec)![1], /"autoCompactWindow": (\d+)/.exec(detail)![1]].map(
      Number,
    );
    expect(value - trigger).toBe(20_000 + 33_000);
  });

  test('compacting and starting afresh before a pause are priced', () => {
    const { further } = recipeFor(session(7200, '1h'), { isLossless: true });
    expect(further.map(({ title }) => title)).toEqual(
      expect.arrayContaining(['Compact', 'Start afresh'].map((verb) => `${verb} before a pause of 60 minutes or more`)),
    );
  });

  test('a change of model is priced, but is no part of a lossless recipe', () => {
    const log = new SessionLog().user('Hello').reply('m0', 'Hi', usage(0, 30_000));
    log.user('Go on').reply('m1', 'Done', usage(0, 30_100), {}, { model: 'claude-opus-4-8' });
    const specsFor = (isLossless: boolean) => recipeFor(log.text, { isLossless }).steps.map(({ spec }) => spec);
    expect(specsFor(false)).toContain('keep-model');
    expect(specsFor(true)).not.toContain('keep-model');
  });
});

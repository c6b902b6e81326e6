import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox';
import { examples, leases } from '../support/test-run';

test.each([{ ttl: '' }, { isNamed: true }, { isRotated: true }])(
  'examples that are lost by %o have their whole size',
  async (change) => {
    const box = sandbox({ 'now.jsonl': examples(change), 'before.jsonl': examples() });
    const { usage } = JSON.parse((await box.run('check before.jsonl --max-cost 9 --json')).stdout);
    const [reason] = JSON.parse((await box.run('check now.jsonl --baseline before.jsonl --json')).stdout).reasons;
    expect(Number.parseInt(reason.text.replace(',', '')) / (usage.cacheRead / 4)).toBeCloseTo(1, 1);
  },
);

test.each([
  ['a document', leases({ ttl: '' }), leases()],
  ['examples', examples({ ttl: '' }), examples()],
  [
    'examples after a cached prompt',
    examples({ ttl: '', rules: 100, systemTtl: '5m' }),
    examples({ rules: 100, systemTtl: '5m' }),
  ],
])('lint gives the saving of a breakpoint on %s', async (_, unmarked, marked) => {
  const box = sandbox({ 'unmarked.jsonl': unmarked, 'marked.jsonl': marked });
  const usdOf = async (log: string) => JSON.parse((await box.run(`check ${log} --max-cost 9 --json`)).stdout).costUsd;
  const [, saving] =
    /adding the breakpoints saves \$([\d.]*\d)/.exec((await box.run('lint unmarked.jsonl')).stdout) ?? [];
  expect(Number(saving)).toBeCloseTo((await usdOf('unmarked.jsonl')) - (await usdOf('marked.jsonl')), 2);
});

test('a recipe puts a document before the questions about it', async () => {
  const box = sandbox({ 'run.jsonl': leases({ isQuestionFirst: true }), 'good.jsonl': leases() });
  const { recipe } = JSON.parse((await box.run('recommend run.jsonl --lossless --json')).stdout);
  const { costUsd } = JSON.parse((await box.run('check good.jsonl --max-cost 9 --json')).stdout);
  expect(recipe.costAfterUsd / costUsd).toBeCloseTo(1, 1);
});

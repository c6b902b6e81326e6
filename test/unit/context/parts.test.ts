import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { slotsOf } from '../../../src/core/providers/layout';
import { accountFor } from '../../../src/core/context/account';
import { promptTokensOf } from '../../../src/core/stepper/step';
import { entryOf, partsOfEntries } from '../../../src/core/context/parts';
import { PromptStack } from '../../../src/core/context/prompt-stack';
import { totalsOf } from '../../../src/core/stepper/totals';
import { textOf } from '../../../src/core/transcript';
import { finish } from '../../../src/core/work';
import { SessionLog, usage } from '../support/claude-code';
import { SEEDED } from '../support/generate';
import {
  assistant,
  at,
  body,
  call,
  chat,
  marked,
  trafficOf,
  result,
  thinking,
  tool,
  toolLoop,
  user,
  words,
} from '../support/requests';
import { claudeCodeLogOf, claudeCodeScript, requestLogOf, requestScript } from '../support/traffic';

const sum = (values) => values.reduce((all, value) => all + value, 0);

function contextOf(input) {
  const { analysis } = trafficOf(input);
  const account = finish(accountFor(analysis));
  const tokens = account.tokensIn(analysis.steps.length - 1);
  const parts = partsOfEntries(
    account.items.map((item) => entryOf(item, tokens.get(item))),
    account.callsByTool,
  );
  const part = (kind, name?) => parts.find((one) => one.kind === kind && (!name || one.name === name));
  return { steps: analysis.steps, account, parts, part };
}

describe('the parts add up to every prompt and to the input bill', () => {
  const logs = {
    'a request log': requestScript.map((script) => requestLogOf(script)),
    'a request log without usage': requestScript.map((script) => requestLogOf(script, false)),
    'a Claude Code log': claudeCodeScript.map(claudeCodeLogOf),
  };
  test.each(Object.entries(logs))('of %s', (_, texts) => {
    const addsUp = (text) => {
      const { steps, account, parts } = contextOf(text);
      for (const step of steps) {
        expect(sum([...account.tokensIn(step.index).values()])).toBe(promptTokensOf(step));
        expect(sum(account.makeUp[step.index])).toBe(promptTokensOf(step));
      }
      expect(sum(parts.map(({ sentTokens }) => sentTokens))).toBe(sum(steps.map(promptTokensOf)));
      expect(sum(parts.map(({ costUsd }) => costUsd))).toBeCloseTo(totalsOf(steps).cost.input, 9);
    };
    fc.assert(
      fc.property(
        texts.filter((text) => /usage|"request"/.test(text) && trafficOf(text).recorded.length > 0),
        addsUp,
      ),
      { ...SEEDED, numRuns: 40 },
    );
  });

  test.each([1000, 5000])('when %i tokens are billed for a request that we count otherwise', (billed) => {
    const { parts, part } = contextOf([at(0, chat(1), { usage: { input_tokens: billed, output_tokens: 1 } })]);
    expect(sum(parts.map(({ tokens }) => tokens))).toBe(billed);
    expect(part('user').tokens).toBeLessThan(320);
    expect(part('not-in-log') !== undefined).toBe(billed === 5000);
  });
});

test('a block pays for one write and then for reads, at the lifetime of its own place', () => {
  const request = chat(3, { model: 'claude-opus-4-7', system: [marked(words(10_000), '1h')] });
  const { tokens, costUsd, timesSent } = contextOf(request).part('system');
  expect(timesSent).toBe(3);
  // Dollars for a million tokens: 10 to write for an hour, and 0.50 to read.
  expect(costUsd).toBeCloseTo((tokens * (10 + 0.5 + 0.5)) / 1e6, 9);
});

test('a part has no cost if it was sent to a model without a price', () => {
  const { part } = contextOf(chat(2, { model: 'claude-unheard-of' }));
  expect(part('system')).toMatchObject({ costUsd: null, timesSent: 2 });
});

test('results go by tool and file, and definitions say how often they were called', () => {
  const read = (id, file) => [assistant(call(id, { file_path: file }, 'Read')), user(result(id, words(100, id)))];
  const messages = [user('go'), ...read('a', 'a.ts'), ...read('b', 'b.ts'), ...read('c', 'a.ts')];
  const { part } = contextOf(body({ tools: [tool('Read'), tool('mcp__tracker__list')], messages }));
  expect(part('tool-result', 'Read').subjects.map(({ name, blocks }) => [name, blocks])).toEqual([
    ['a.ts', 2],
    ['b.ts', 1],
  ]);
  expect(part('tool-definition', 'Read').calls).toBe(3);
  expect(part('tool-definition', 'mcp__tracker__list').calls).toBe(0);
});

test('instruction files, skills and reminders are told from what the user and the tools wrote', () => {
  const instructions = `<system-reminder>\nSome context:\nContents of /p/CLAUDE.md (project instructions):\n${words(300)}\n</system-reminder>\nFix it`;
  const output = `${words(50)} "<system-reminder>" in code\n<system-reminder>\nMind the list. ${words(40)}\n</system-reminder>`;
  const skill = `Base directory for this skill: /skills/debugging\n\n${words(200)}`;
  const { part } = contextOf(
    body({ messages: [user(instructions), assistant(call('a')), user(result('a', output), skill)] }),
  );
  const subjects = (name) => part('injected', name).subjects.map((subject) => [subject.name, subject.tokens]);
  expect(subjects('Instruction files')).toEqual([['/p/CLAUDE.md', 306]]);
  expect(subjects('Reminders')).toContainEqual(['Mind the list', 45]);
  expect(subjects('Skills')).toEqual([['debugging', expect.any(Number)]]);
  expect(part('user').tokens).toBeLessThan(15);
  expect(part('tool-result').tokens).toBeLessThan(70);
});

describe('what the log lacks', () => {
  const log = () => new SessionLog().user('Start').reply('m0', 'Fine', usage(0, 20_000));

  test('is a block of its own, beside a message that keeps its size', () => {
    const { steps, part } = contextOf(log().user('Now run the tests').reply('m1', 'Done', usage(20_000, 5000)).text);
    const [gap, message] = slotsOf(steps[1].layout).slice(-3);
    expect([textOf(message.block), message.tokens < 20]).toEqual(['Now run the tests', true]);
    expect([gap.block.type, gap.tokens > 4950]).toEqual(['opaque', true]);
    expect(steps[1].layout.breakpoints.at(-1).slot).toBe(message);
    expect(part('user').tokens).toBeLessThan(30);
  });

  test('is not added to the summary of thinking', () => {
    const session = log()
      .user('Think')
      .reply('m1', thinking('a short summary'), usage(20_000, 20, 3000));
    const { steps, part } = contextOf(
      session
        .reply('m1', 'So', usage(20_000, 20, 3000))
        .user('Go')
        .reply('m2', 'Done', usage(20_020, 3010)).text,
    );
    expect(slotsOf(steps[2].layout).find(({ block }) => block.type === 'thinking').tokens).toBeLessThan(30);
    expect(part('thinking').tokens).toBeGreaterThan(2900);
  });
});

test('the work grows with the conversation, not with its square', () => {
  const entered = (calls) => {
    let count = 0;
    const stack = new PromptStack({ enter: () => count++, leave: () => undefined });
    for (const { layout } of trafficOf(toolLoop(calls, { resultWords: 5 })).analysis.steps) stack.moveTo(layout);
    return count;
  };
  expect(entered(400) / entered(100)).toBeLessThan(4.2);
});

import { describe, expect, test } from 'vitest';
import { applyEdits } from '../../../src/core/rules/fixes/json-edits';
import { finish } from '../../../src/core/work';
import { planBreakpoints } from '../../../src/service/editor/breakpoint-plan';
import { applySafeFixes } from '../../../src/core/rules/lint';
import { fixed, lintText, loud, rulesOf, underlined } from '../support/lint';
import {
  analysisOf,
  assistant,
  at,
  body,
  call,
  chat,
  logText,
  marked,
  marker,
  result,
  text,
  tool,
  user,
  words,
} from '../support/requests';

const request = body({
  tools: [tool('search', 'Finds orders.')],
  system: [marked(`Be "polite".\n${words(3000)}`, '1h')],
  messages: [user('Hi'), assistant('Hello'), user(marked('Where is it?'), 'Thanks')],
});
const baseline = JSON.stringify(request, null, 2);
const after = (edited: string) => lintText(edited, { baseline });

describe('an edit', () => {
  test('is underlined at the changed characters, with the breakpoints lost and the price', () => {
    const edited = baseline.replace('polite\\".\\nword', 'polite\\".\\nNEW word');
    const [finding, ...others] = after(edited);
    expect(others).toEqual([]);
    expect(underlined(edited, finding)).toBe('NEW ');
    expect(finding).toMatchObject({ rule: 'edit-loses-cache', severity: 'warning', pointer: '/system/0' });
    const [first, second] = analysisOf(baseline).steps[0].layout.breakpoints.map(({ slot }) => slot.endTokens);
    expect(finding.message).toContain(`loses breakpoints 1 and 2: ${second.toLocaleString('en-US')} tokens`);
    // Sonnet 5 reads at $0.20 a million, and writes at $4 for an hour or $2.50 for five minutes. The added token is written too.
    expect(finding.costUsd).toBeCloseTo(((first + 1) * 3.8 + (second - first - 1) * 2.3 + 2.5) / 1e6, 9);
  });

  test('between two breakpoints loses only the later', () => {
    expect(after(baseline.replace('Hello', 'Hey'))[0].message).toContain('loses breakpoint 2:');
  });

  test('that deletes still has a squiggle', () => {
    const edited = baseline.replace('Finds orders', 'Finds order');
    expect(underlined(edited, after(edited)[0])).toBe('.');
  });

  test.each([
    ['after the last breakpoint', baseline.replace('Thanks', 'Thank you')],
    ['that re-indents', JSON.stringify(request, null, '\t').replaceAll('\n', '\r\n')],
    ['that spells a character another way', baseline.replace('Hello', 'H\\u0065llo')],
    ['that adds a comment', `// draft\n${baseline}`],
    ['of max_tokens', baseline.replace('1024', '2048')],
    [
      'that moves a marker forward',
      JSON.stringify({
        ...request,
        messages: [user('Hi'), assistant('Hello'), user('Where is it?', marked('Thanks'))],
      }),
    ],
    [
      'that adds a turn',
      JSON.stringify({ ...request, messages: [...request.messages, assistant('Soon'), user(marked('When?'))] }),
    ],
  ])('%s raises nothing', (_, edited) => expect(after(edited)).toEqual([]));

  test('of the model says by how much a breakpoint is now under the minimum', () => {
    const findings = after(baseline.replace('claude-sonnet-5', 'claude-haiku-4-5'));
    const { endTokens } = analysisOf({ ...request, model: 'claude-haiku-4-5' }).steps[0].layout.breakpoints[0].slot;
    expect(findings.find(({ rule }) => rule === 'below-minimum')!.message).toContain(
      `is ${4096 - endTokens} tokens under the minimum of 4,096`,
    );
  });
});

test.each([
  ['😀', '😁'],
  ['😀', '🈀'],
])('changing %s to %s quotes and underlines whole characters', (old, current) => {
  const written = JSON.stringify(body({ system: [marked(`Smile ${old}! ${words(2000)}`)], messages: [user('Hi')] }));
  const edited = written.replace(old, current);
  const [finding] = lintText(edited, { baseline: written });
  expect(finding.message).toContain(`"${old}" became "${current}"`);
  expect([finding.range.start.column, underlined(edited, finding)]).toEqual([edited.indexOf(current) + 1, current]);
});

test('nothing is lost against a baseline that the API would reject', () => {
  const rejected = JSON.stringify({ ...request, messages: [user(result('gone')), ...request.messages] });
  expect(lintText(baseline.replace('polite', 'kind'), { baseline: rejected })).toEqual([]);
});

describe('the minimum', () => {
  test('marks each breakpoint that is under it', () => {
    const written = JSON.stringify(
      body({ system: [marked('a'), marked('b')], messages: [user(marked('c'), marked('d'))] }),
    );
    expect(lintText(written).map(({ pointer }) => pointer)).toEqual([
      '/system/0',
      '/system/1',
      '/messages/0/content/0',
      '/messages/0/content/1',
    ]);
  });

  const sized = (count: number, options?) =>
    lintText(JSON.stringify(body({ system: [marked(words(count))], messages: [user('Hi')] })), options);

  test('a 3,000-token prefix caches on Sonnet 5, and is flagged for a fallback to Haiku 4.5', () => {
    expect(sized(3000)).toEqual([]);
    expect(sized(3000, { fallbackModels: ['claude-haiku-4-5'] })[0].message).toMatch(
      /^If this request falls back: .* on Haiku 4.5/,
    );
  });

  test("within the counter's error it says may be", () => {
    expect(sized(1020)[0].message).toContain('may be 3 tokens under');
    expect(sized(900)[0].message).toContain('is 123 tokens under');
  });
});

describe('a finding', () => {
  const clocked = (minute: number) =>
    body({ system: [marked(`${words(2000)}\nCurrent time: 2026-01-05T09:0${minute}:00`)], messages: [user('Hi')] });
  const log = logText([0, 1, 2, 3].map(clocked));

  test('that repeats is one, with a count and the whole price', () => {
    const findings = loud(lintText(log));
    expect(findings).toMatchObject([{ rule: 'volatile-value', severity: 'warning', request: 1, count: 3 }]);
    expect(findings[0].message).toContain('Seen in 3 requests');
    expect(findings[0].range.start.line).toBe(2);
  });

  test('takes the configured severity, or is off', () => {
    expect(lintText(log, { severities: { 'volatile-value': 'error' } })[0].severity).toBe('error');
    expect(lintText(log, { severities: { 'volatile-value': 'off' } })).toEqual([]);
  });

  test('is no error where the log shows that the API took the request', () => {
    const broken = body({ messages: [user(result('gone'))] });
    expect(rulesOf(lintText(logText([broken])))).toEqual(['broken-tool-pair']);
    expect(lintText(logText([at(0, broken, { usage: { input_tokens: 9 } })]))).toEqual([]);
  });

  test("is not raised for another vendor's model", () => {
    expect(lintText(JSON.stringify({ model: 'gpt-5', messages: [user(marked('Hi')), user()] }))).toEqual([]);
  });

  test('does not take a new conversation that opens like an old one for a miss', () => {
    const opening = text(words(2000, 'notes'));
    const turns = (topic: string) => [
      body({ messages: [user(opening, marked(words(3000, topic)))] }),
      body({ messages: [user(opening, words(3000, topic)), assistant('ok'), user(marked('more'))] }),
    ];
    expect(loud(lintText(logText([...turns('cats'), ...turns('dogs')])))).toEqual([]);
  });
});

describe('fixes', () => {
  test('keep comments, indentation and line endings', () => {
    const written = [
      '{',
      '\t// rules',
      `\t"system": [{`,
      `\t\t"type": "text",`,
      `\t\t"text": "${words(2000)}"`,
      '\t}],',
      '\t"messages": [{ "role": "user", "content": "Hi" }]',
      '}',
    ].join('\r\n');
    expect(fixed(written, 'no-breakpoint')).toBe(
      written.replace('word"', 'word",\r\n\t\t"cache_control": {\r\n\t\t\t"type": "ephemeral"\r\n\t\t}'),
    );
  });

  test('answer a call that has no result', () => {
    const written = JSON.stringify(
      body({ messages: [user('Hi'), assistant(call('a')), { role: 'user', content: 'Stop' }] }),
    );
    const mended = fixed(written, 'broken-tool-pair');
    expect(JSON.parse(mended).messages[2].content).toMatchObject([
      { tool_use_id: 'a', is_error: true },
      { text: 'Stop' },
    ]);
    expect(lintText(mended)).toEqual([]);
  });

  test('in bulk never change what the model reads', () => {
    const faulty = body({ system: [marked(words(2000))], messages: [user(result('gone'), marked('Hi', '1h'))] });
    const { text: mended, titles } = applySafeFixes(JSON.stringify(faulty), lintText);
    expect(titles).toEqual(['Make the earlier breakpoints one hour']);
    expect(JSON.parse(mended)).toEqual({ ...faulty, system: [marked(words(2000), '1h')] });
    expect(rulesOf(lintText(mended))).toEqual(['broken-tool-pair']);
  });
});

describe('Place Breakpoints', () => {
  const unmarked = (turns: number) =>
    JSON.parse(JSON.stringify(chat(turns), (key, value) => (key === 'cache_control' ? undefined : value)));
  const place = (written: string) => {
    const placement = finish(planBreakpoints(analysisOf(written), written));
    return { ...placement, text: applyEdits(written, placement.fix!.edits) };
  };

  test('marks the system prompt and the last message of a chat, and then has nothing to add', () => {
    const placed = place(JSON.stringify(unmarked(8)));
    expect(JSON.parse(placed.text)).toEqual(chat(8));
    expect(placed.afterUsd).toBeLessThan(placed.beforeUsd / 2);
    expect(finish(planBreakpoints(analysisOf(placed.text), placed.text)).fix).toBeUndefined();
  });

  test('takes the hour where the pauses call for it, and the log then costs what it said', () => {
    const placed = place(logText([1, 2, 3, 4, 5, 6].map((turns) => at(turns * 900, unmarked(turns)))));
    expect(placed.ttl).toBe('1h');
    expect(analysisOf(placed.text).steps.reduce((sum, { cost }) => sum + cost!.input, 0)).toBeCloseTo(
      placed.afterUsd,
      9,
    );
  });

  test('takes the marker off what is never sent again', () => {
    const log = logText(
      Array.from('abcdefghij', (word) => body({ cache_control: marker(), messages: [user(words(2000, word))] })),
    );
    expect(place(log).text).not.toContain('cache_control');
  });
});

test('an edit is quoted in whole words', () => {
  const textOf = (ending: string) =>
    JSON.stringify(body({ system: [marked(`${words(2000)} ${ending}`)], messages: [user('Hi')] }));
  const [{ message }] = lintText(textOf('Plan: basin.'), { baseline: textOf('Plan: basic.') });
  expect(message).toContain('"basic" became "basin"');
});

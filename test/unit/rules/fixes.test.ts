import { describe, expect, test } from 'vitest';
import { contextOf } from '../../../src/core/rules/context';
import { applyEdits } from '../../../src/core/rules/fixes/json-edits';
import { finish } from '../../../src/core/work';
import { planBreakpoints } from '../../../src/service/editor/breakpoint-plan';
import { objectionTo } from '../../../src/core/rules/fixes/verify';
import { RULES } from '../../../src/core/rules/registry';
import { fixed, lintText, loud, rulesOf } from '../support/lint';
import {
  analysisOf,
  assistant,
  at,
  body,
  logText,
  marked,
  marker,
  text,
  thinking,
  tool,
  user,
  words,
} from '../support/requests';

const rules = `${words(2000, 'Rule')}.`;
const json = (fields) => JSON.stringify(body(fields));
const titlesFor = (written: string) =>
  lintText(written).flatMap(({ fixes }) => fixes(written).map(({ title }) => title));

describe('a proposed fix is turned down', () => {
  const written = json({ system: [marked(`Be kind. ${rules}`)], messages: [user('Hi'), assistant('Hello'), user('')] });
  const emptyContent = { rule: RULES.find(({ id }) => id === 'empty-content')!, reportCount: 1 };
  const marking = ',"cache_control":{"type":"ephemeral"}';

  test.each([
    ['unreadable', '"Hi"', '"Hi', {}, {}],
    ['finding-stays', '1024', '2048', {}, { finding: emptyContent }],
    ['new-error', `,${JSON.stringify(user(''))}`, '', {}, { finding: emptyContent }],
    ['prompt-changed', 'Hello', 'Hey', {}, {}],
    ['prompt-changed', 'Be kind. ', '', { changesPrompt: true }, {}],
    ['prompt-changed', 'Be kind. ', '', { changesPrompt: true, movedTexts: ['Be kind.'] }, {}],
    ['cache-lost', marking, '', {}, { mendsError: true }],
    ['costs-more', marking, '', {}, {}],
    [undefined, '1024', '2048', {}, {}],
  ])('as %s for changing %s', (objection, old, replacement, claims, aim) => {
    const startOffset = written.indexOf(old);
    const edits = [{ startOffset, endOffset: startOffset + old.length, text: replacement }];
    const fix = { title: '', changesPrompt: false, edits, ...claims };
    expect(objectionTo(fix, { mendsError: false, ...aim }, written, contextOf(analysisOf(written)))).toBe(objection);
  });
});

describe('moving text out of the system prompt', () => {
  const sent = (system: string, model: string) =>
    json({ model, system: [marked(system)], messages: [user(marked('Hi'))] });
  const moved = (system: string, rule: string, model = 'claude-opus-5') => JSON.parse(fixed(sent(system, model), rule));
  const said = (content: string) => [user(marked('Hi')), { role: 'system', content }];

  test.each([
    ['## Conversation summary\nIt is late.\n\n### Details\nVery.', '\n\n', '## Rules\n'],
    ['## Conversation summary\n\nIt is late.\n\n- Very.', '\n\n', ''],
    ['<conversation_summary>\nIt is late.\n\nVery.\n</conversation_summary>', '\n', ''],
    ['Conversation summary: it is late.', '\n', ''],
    ['**Conversation summary:**\nIt is late.', '\n\n', ''],
  ])('takes the summary %j and leaves the rules', (summary, gap, heading) => {
    const { system, messages } = moved(`You are a bot.\n\n${summary}${gap}${heading}${rules}`, 'summary-in-system');
    expect([system[0].text, messages]).toEqual([`You are a bot.\n\n${heading}${rules}`, said(summary)]);
  });

  test.each([
    ['A bot. Today is 2026-01-05. Be kind.\n', 'A bot. Be kind.\n', 'Today is 2026-01-05.'],
    ['A bot! Today is Jan. 5, 2026.\n', 'A bot!\n', 'Today is Jan. 5, 2026.'],
    ['Timestamp: 17\nBe kind.\nSession id: 42\n', 'Be kind.\n', 'Timestamp: 17\nSession id: 42'],
  ])('takes from %j only the sentences that change', (opening, kept, taken) => {
    const { system, messages } = moved(opening + rules, 'volatile-value');
    expect([system[0].text, messages]).toEqual([kept + rules, said(taken)]);
  });

  test("puts a bare clock in the user's turn on a model without system messages", () => {
    const { messages } = moved(`Today is 2026-01-05.\n${rules}`, 'volatile-value', 'claude-sonnet-5');
    expect(messages).toEqual([user(marked('Hi'), 'Today is 2026-01-05.')]);
  });

  test.each([
    ['volatile-value', 'Refuse all refunds after 2026-01-05T09:00 unless a manager agrees.'],
    ['summary-in-system', 'Task state: flagged for fraud'],
  ])("never gives the operator's words to the user: %s", (rule, line) => {
    const written = sent(`${line}\n${rules}`, 'claude-sonnet-5');
    expect([rulesOf(lintText(written)), titlesFor(written)]).toEqual([[rule], []]);
    expect(moved(`${line}\n${rules}`, rule).messages).toEqual(said(line));
  });

  test.each([
    ['claude-sonnet-5', [user(marked('Hi'), 'Today is 2026-01-05.')]],
    ['claude-opus-5', said('Today is 2026-01-05.')],
  ])('keeps a top-level marker off the moved text on %s', (model, messages) => {
    const written = json({
      model,
      cache_control: marker(),
      system: `Today is 2026-01-05.\n${rules}`,
      messages: [{ role: 'user', content: 'Hi' }],
    });
    expect(JSON.parse(fixed(written, 'volatile-value'))).toEqual(body({ model, system: rules, messages }));
  });
});

describe('empty content', () => {
  test('in the last message is filled, since removing it would leave a prefill', () => {
    const written = json({ messages: [user('Hi'), assistant('Hello'), { role: 'user', content: '' }] });
    expect(titlesFor(written)).toEqual(['Write "Continue." in it']);
    expect(lintText(fixed(written, 'empty-content'))).toEqual([]);
  });

  test('in the only message has no fix', () => expect(titlesFor(json({ messages: [user('')] }))).toEqual([]));

  test('hands its marker to the block before', () => {
    const written = json({ system: [text(rules), marked('')], messages: [user('Hi')] });
    expect(JSON.parse(fixed(written, 'empty-content')).system).toEqual([marked(rules)]);
  });
});

describe('a fix leaves no warning, even against the text before it', () => {
  const [search, send] = [tool('search', rules), tool('send', rules)];
  const withTools = (...tools) => body({ cache_control: marker(), tools, messages: [user('Hi')] });
  const asking = (question: string) => body({ messages: [user(rules, marked(question))] });
  const billed = { usage: { input_tokens: 3, cache_creation_input_tokens: 4400, cache_read_input_tokens: 0 } };

  test.each([
    [
      'misplaced-breakpoint',
      json({ system: rules, messages: [user('Hi'), assistant(marked(thinking('hm')), 'x'), user('go')] }),
    ],
    ['volatile-breakpoint', logText(['Sunny?', 'Who won?', 'Why?'].map(asking))],
    ['tool-order-changed', logText([withTools(search, send), withTools(send, search)])],
    ['tool-order-changed', logText([withTools(search, send), withTools(send, search), withTools(search, send)])],
    ['tool-order-changed', logText([withTools(search, send), withTools(send, search), withTools(send, search)])],
  ])('%s', (rule, baseline) => expect(loud(lintText(fixed(baseline, rule), { baseline }))).toEqual([]));

  test('and is offered where the log has usage, which no edit can change', () => {
    const log = logText([at(0, withTools(search, send), billed), at(9, withTools(send, search), billed)]);
    expect(rulesOf(lintText(fixed(log, 'tool-order-changed')))).not.toContain('tool-order-changed');
  });
});

describe('Place Breakpoints', () => {
  const turns = [user(rules), assistant('ok'), user('next'), assistant('ok'), user('last')];
  const planFor = (written: string) => finish(planBreakpoints(analysisOf(written), written));

  test.each([{}, { system: 'Be brief.' }])('names only what it marks in %j', (fields) => {
    const written = json({ ...fields, messages: turns });
    const { places, fix } = planFor(written);
    expect(places).toEqual(['the last message']);
    expect(applyEdits(written, fix!.edits).match(/cache_control/g)).toHaveLength(1);
  });

  test('replaces five markers, though they seem to cost no more', () => {
    const written = json({
      system: [marked(rules), marked('b')],
      messages: [user(marked('a')), assistant(marked('b')), user(marked('c'))],
    });
    const { fix, beforeUsd } = planFor(written);
    expect([beforeUsd, lintText(applyEdits(written, fix!.edits))]).toEqual([null, []]);
  });
});

test.each([0, 2, 4, '\t'])('inserted JSON follows an indentation of %j', (indent) => {
  const unanswered = { type: 'tool_use', id: 'a', name: 'search', input: {} };
  for (const [rule, fields] of [
    ['no-breakpoint', { system: rules, messages: [user('Hi')] }],
    ['broken-tool-pair', { messages: [user('Hi'), assistant(unanswered), { role: 'user', content: 'Stop' }] }],
    [
      'summary-in-system',
      { model: 'claude-opus-5', system: [marked(`${rules}\nTask state: open`)], messages: [user('Hi')] },
    ],
    ['ttl-order', { system: [marked(rules)], messages: [user(marked('Hi', '1h'))] }],
  ] as const) {
    const mended = fixed(JSON.stringify(body(fields), null, indent).replaceAll('\n', '\r\n'), rule);
    expect(mended).toBe(JSON.stringify(JSON.parse(mended), null, indent).replaceAll('\n', '\r\n'));
  }
});

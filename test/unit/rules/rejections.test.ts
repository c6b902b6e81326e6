import { describe, expect, test } from 'vitest';
import { fixed, lintText, underlined } from '../support/lint';
import { assistant, at, body, logText, marker, systemMessage, text, tool, user, words } from '../support/requests';

const ask = (fields) => body({ max_tokens: 4000, messages: [user('Hi')], ...fields });
const severitiesOf = (rule: string, input) =>
  lintText(Array.isArray(input) ? logText(input) : JSON.stringify(input))
    .filter((finding) => finding.rule === rule)
    .map(({ severity }) => severity)
    .join();

test.each([
  ['opus-4-7', 'enabled', {}, 'error'],
  ['opus-4-6', 'enabled', {}, ''],
  ['haiku-4-5', 'adaptive', {}, 'error'],
  ['opus-5-6', 'disabled', {}, 'error'],
  ['sonnet-5-6', 'disabled', {}, 'error'],
  ['haiku-5-5', 'disabled', {}, ''],
  ['opus-5', 'disabled', { output_config: { effort: 'high' } }, ''],
  ['opus-5', 'disabled', { output_config: { effort: 'xhigh' } }, 'error'],
  ['opus-5', 'adaptive', { output_config: { effort: 'max' } }, ''],
  ['sonnet-5-5', 'between_tools', {}, ''],
  ['sonnet-5-5', 'between_tools', { output_config: { effort: 'max' } }, 'error'],
  ['sonnet-5-6', 'between_tools', {}, 'error'],
  ['opus-4-6', 'enabled', { tool_choice: { type: 'any' } }, 'error'],
  ['opus-4-6', 'adaptive', { tool_choice: { type: 'any' } }, ''],
  ['opus-4-8', 'adaptive', { tool_choice: { type: 'any' } }, 'error'],
  ['sonnet-5', undefined, { tool_choice: { type: 'any' } }, ''],
  ['haiku-5-5', undefined, { tool_choice: { type: 'any' } }, ''],
  ['sonnet-5-6', undefined, { tool_choice: { type: 'any' } }, 'error'],
  ['opus-9', 'disabled', {}, ''],
])('%s with thinking %s and %j: %j', (name, type, fields, severity) => {
  const thinking = type && { type, ...(type === 'enabled' && { budget_tokens: 2000 }) };
  expect(severitiesOf('thinking-settings', ask({ model: `claude-${name}`, thinking, ...fields }))).toBe(severity);
});

test.each([
  ['claude-sonnet-5', ''],
  ['claude-opus-4-8', 'error'],
])('clear_thinking on %s, with thinking left to its default: %j', (model, severity) => {
  const edits = [{ type: 'clear_thinking_20251015' }];
  expect(severitiesOf('invalid-context-management', ask({ model, context_management: { edits } }))).toBe(severity);
});

test.each([
  ['claude-opus-4-7', 'error'],
  ['claude-sonnet-5', 'info'],
  ['claude-opus-5-6', ''],
])('a system message on %s: %j', (model, severity) => {
  const messages = [user('Hi'), systemMessage('Be brief.')];
  expect(severitiesOf('unsupported-system-message', ask({ model, messages }))).toBe(severity);
});

describe('a last message by the assistant', () => {
  const messages = [user('Hi'), assistant('So far')];

  test.each([
    [{}, 'error'],
    [{ model: 'claude-haiku-4-5' }, ''],
    [{ fallback_credit_token: 'token' }, ''],
    [{ resumption: { token: 'token' } }, ''],
    [{ messages: [user('Hi'), assistant({ type: 'server_tool_use', id: 'a', input: {} }), assistant('So far')] }, ''],
  ])('with %j: %j', (fields, severity) => expect(severitiesOf('prefill', ask({ messages, ...fields }))).toBe(severity));

  test.each([
    ['pause_turn', 'So far', ''],
    ['pause_turn', 'Something else', 'error'],
    ['max_tokens', 'So far', 'error'],
  ])('after a reply that stopped with %s, saying %j: %j', (reason, said, severity) => {
    const log = [at(0, ask({}), { stop_reason: reason, content: [text(said)] }), at(5, ask({ messages }))];
    expect(severitiesOf('prefill', log)).toBe(severity);
  });
});

describe('markers', () => {
  const placesOf = (value) => [
    ask({ cache_control: value }),
    ask({ tools: [{ ...tool('search'), cache_control: value }] }),
    ask({ system: [{ ...text(words(2000)), cache_control: value }] }),
    ask({ messages: [user({ ...text(words(2000)), cache_control: value })] }),
  ];

  test.each([
    [{ type: 'ephemeral', ttl: '60m' }, 'lifetime', marker('1h')],
    [{ type: 'ephemeral', ttl: 300 }, 'lifetime', marker()],
    [{ type: 'ephemeral', ttl: '1H' }, 'lifetime', marker('1h')],
    [{ type: 'persistent', ttl: '1h' }, 'type', marker('1h')],
    [{}, 'type', marker()],
    ['ephemeral', 'object', marker()],
    [false, 'object', undefined],
  ])('%j is an error about its %s wherever it is, and is repaired', (value, fault, repaired) => {
    for (const [index, request] of placesOf(value).entries()) {
      const written = JSON.stringify(request);
      const finding = lintText(written).find(({ rule }) => rule === 'invalid-marker')!;
      expect(finding).toMatchObject({ severity: 'error', message: expect.stringContaining(fault) });
      expect(underlined(written, finding)).toContain(JSON.stringify(value));
      expect(JSON.parse(fixed(written, 'invalid-marker'))).toEqual(placesOf(repaired)[index]);
    }
  });

  test.each([marker(), marker('5m'), marker('1h'), null])('%j is valid', (value) =>
    expect(placesOf(value).map((request) => severitiesOf('invalid-marker', request))).toEqual(['', '', '', '']),
  );
});

test.each([
  ['claude-sonnet-5', {}, undefined, ''],
  ['anthropic.claude-sonnet-5', {}, undefined, 'warning'],
  ['anthropic.claude-sonnet-5', {}, 'https://bedrock-mantle.example.com/anthropic/v1/messages', ''],
  [undefined, {}, 'https://example.com/model/anthropic.claude-sonnet-5/invoke', 'error'],
  [undefined, { anthropic_version: 'bedrock-2023-05-31' }, undefined, 'error'],
])('automatic caching on %s with %j at %s: %j', (model, fields, url, severity) => {
  const request = ask({ model, cache_control: marker(), ...fields });
  expect(severitiesOf('automatic-caching-on-bedrock', [{ url, request }])).toBe(severity);
});

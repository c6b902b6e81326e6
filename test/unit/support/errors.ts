// For tables whose rows are a name, a request and the errors that it must get, as "rule pointer".
import { expect } from 'vitest';
import { lintText } from './lint';
import { assistant, body, logText, user } from './requests';

export const ask = (fields) => body({ messages: [user('Hi')], ...fields });
export const on = (name: string, fields) => ask({ model: `claude-${name}`, ...fields });
export const chat = (...messages) => ask({ messages });
export const loop = (calls, results, fields = {}) =>
  ask({ messages: [user('Go'), assistant(...calls), user(...results)], ...fields });
export const converse = (fields) => ({
  modelId: 'us.anthropic.claude-sonnet-4-6',
  messages: [{ role: 'user', content: [{ text: 'Hi' }] }],
  ...fields,
});
export const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

export const textOf = (input) => (Array.isArray(input) ? logText(input) : JSON.stringify(input));
export const errorsOf = (input) => lintText(textOf(input)).filter(({ severity }) => severity === 'error');
export const check = (_: string, input, expected: string) =>
  expect(
    errorsOf(input)
      .map(({ rule, pointer }) => `${rule} ${pointer}`)
      .join(', '),
  ).toBe(expected);

export const format = (schema = { type: 'object', additionalProperties: false }) => ({
  output_config: { format: { type: 'json_schema', schema } },
});

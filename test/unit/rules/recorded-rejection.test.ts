import { describe, expect, test } from 'vitest';
import { errorsOf, on } from '../support/errors';
import { lines } from '../support/formats';
import { lintText } from '../support/lint';
import { assistant, at, systemMessage, tool, user } from '../support/requests';

describe('a recorded rejection', () => {
  const request = on('opus-4-8', {
    tools: [tool('search')],
    service_tier: 'best',
    messages: [user('Hi'), user('There'), systemMessage('Be brief.'), assistant('So', 'Well'), user('Go')],
  });
  const refusal = (message: string) => ({ type: 'error', error: { type: 'invalid_request_error', message } });

  test("in Claude Code's log is told once, and an overload is not told", () => {
    const line = (uuid: string, text: string) => ({
      type: 'assistant',
      uuid,
      parentUuid: null,
      isApiErrorMessage: true,
      message: { model: '<synthetic>', content: [{ type: 'text', text }] },
    });
    const rejected = `API Error: 400 ${JSON.stringify(refusal('tools.3: bad name'))}`;
    expect(
      lintText(lines([line('a', 'API Error: 529 Overloaded'), line('b', rejected), line('c', rejected)])),
    ).toMatchObject([{ rule: 'recorded-rejection', message: expect.stringContaining('said: "tools.3: bad name"') }]);
  });

  test.each([
    ['messages.1.content.1: Invalid `signature`', '/messages/3/content/1'],
    ['messages.0.content.1: unexpected', '/messages/1/content/0'],
    ['messages.1.content.0.text.seen: Extra inputs are not permitted', '/messages/1/content/0'],
    ['messages.2: something is missing', '/messages/4'],
    ['tools.0.custom.input_schema: JSON schema is invalid', '/tools/0/input_schema'],
    ['`service_tier` is not available', '/service_tier'],
    ['Your credit balance is too low', ''],
  ])('"%s" is passed on at %j', (said, pointer) => {
    expect(errorsOf([at(0, request, refusal(said))])).toMatchObject([
      { rule: 'recorded-rejection', pointer, message: expect.stringContaining(said) },
    ]);
  });

  test.each([
    ['from Bedrock', { response: { status: 400, body: { message: 'No good' } } }, 'No good'],
    ['as the SDK throws it', { error: { status: 400, error: refusal('No good') } }, 'No good'],
    ['as a status alone', { status: 400 }, 'does not hold its reason'],
  ])('is read %s', (_, fields, said) => {
    expect(errorsOf([{ request, ...fields }])).toMatchObject([{ message: expect.stringContaining(said) }]);
  });
});

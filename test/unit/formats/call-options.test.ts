// What SDKs and gateways let a caller say beside the messages.
import { describe, expect, test } from 'vitest';
import { textOf } from '../../../src/core/transcript';
import { analysisOf, marker, words } from '../support/requests';

const model = 'anthropic/claude-sonnet-5';
const rules = words(2000);
const question = { role: 'user', content: 'Cold?' };
const layoutOf = (body) => analysisOf(body).steps[0].layout;
const breakpointsOf = (body) => layoutOf(body).breakpoints.map(({ slot, ttl }) => `${slot.section} ${ttl}`);

describe('the AI SDK', () => {
  const system = { role: 'system', content: rules };

  test.each([
    { instructions: rules, messages: [question] },
    { instructions: [system], prompt: 'Cold?' },
    { system, messages: [question] },
    { system: rules, prompt: [question], maxOutputTokens: 100 },
  ])('finds the system prompt and the question, case %#', (fields) => {
    const { request } = layoutOf({ model, ...fields });
    expect([request.system.map(textOf), request.history!.message.blocks.map(textOf)]).toEqual([[rules], ['Cold?']]);
  });

  test.each([
    { anthropic: { cacheControl: marker('1h') } },
    { openrouter: { cacheControl: marker('1h') } },
    { openrouter: { cache_control: marker('1h') } },
    { bedrock: { cachePoint: { type: 'default', ttl: '1h' } } },
  ])('%j is a breakpoint on a system prompt, a message or a tool', (providerOptions) => {
    const tool = { description: rules, inputSchema: { type: 'object' }, providerOptions };
    expect(
      breakpointsOf({
        model,
        tools: { weather: tool },
        system: { ...system, providerOptions },
        messages: [{ ...question, providerOptions }],
      }),
    ).toEqual(['tools 1h', 'system 1h', 'messages 1h']);
  });

  test('on the call, cacheControl is automatic caching and cachePoint is nothing', () => {
    const call = (providerOptions) => ({ model, system: rules, prompt: 'Cold?', providerOptions });
    expect(breakpointsOf(call({ anthropic: { cacheControl: marker() } }))).toEqual(['messages 5m']);
    expect(breakpointsOf(call({ bedrock: { cachePoint: { type: 'default' } } }))).toEqual([]);
  });

  test('thinking and effort are read, and the budget is added to the output limit', () => {
    const providerOptions = { anthropic: { thinking: { type: 'enabled', budgetTokens: 2000 }, effort: 'low' } };
    expect(layoutOf({ model, prompt: 'Cold?', maxOutputTokens: 500, providerOptions }).request.params).toEqual({
      max_tokens: 2500,
      thinking: { type: 'enabled', budget_tokens: 2000 },
      output_config: { effort: 'low' },
    });
  });
});

test.each([
  ['Chat Completions', { messages: [{ role: 'system', content: rules }, question] }],
  ['the Messages API', { system: rules, messages: [question] }],
])('extra_body is part of a body for %s', (_, fields) =>
  expect(breakpointsOf({ model, ...fields, extra_body: { cache_control: marker() } })).toEqual(['messages 5m']),
);

test("Converse carries betas and Claude's own fields in additionalModelRequestFields", () => {
  const fields = { thinking: { type: 'adaptive' }, context_management: { edits: [] } };
  const { request } = layoutOf({
    modelId: 'global.anthropic.claude-sonnet-5',
    messages: [{ role: 'user', content: [{ text: 'Cold?' }] }],
    additionalModelRequestFields: { ...fields, anthropic_beta: ['context-1m-2025-08-07'] },
  });
  expect([request.betas, request.params]).toEqual([['context-1m-2025-08-07'], fields]);
});

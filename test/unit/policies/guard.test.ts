import { describe, expect, test } from 'vitest';
import { replay } from '../../../src/core/replay/replay';
import { createGuard } from '../../../src/core/policies/guard';
import { draftOf } from '../../../src/core/policies/policy';
import { createPolicyRun } from '../../../src/core/policies/run';
import { parsePolicy } from '../../../src/core/policies/spec';
import { readBody } from '../../../src/core/readers/dialects/messages-body';
import { lint } from '../../../src/core/rules/lint';
import { renderBody, unsentCall } from '../../../src/core/transcript';
import {
  analysisOf,
  assistant,
  body,
  call,
  exact,
  marked,
  marker,
  trafficOf,
  result,
  systemMessage,
  text,
  tool,
  toolLoop,
  user,
  words,
} from '../support/requests';

const BOUND = 'claude-opus-5-6';
const engine = exact();
const callOf = (request) => unsentCall(readBody(request));
const run = (spec: string, request) => createPolicyRun(parsePolicy(spec), engine)(callOf(request));
const errorsIn = (requests) => lint(analysisOf(requests)).filter(({ severity }) => severity === 'error');

/** The guard's verdict on a policy that turns one body into another. */
function guarded(given, changed) {
  const policy = () => (draft) => ({ ...draft, request: readBody(changed) });
  return createGuard(engine.catalogue.resolve(given.model), policy)(draftOf(callOf(given)));
}

describe('a change that the API would reject', () => {
  const given = body({ model: BOUND, tools: [tool('search')], messages: [user('q')] });
  const code = { type: 'server_tool_use', id: 'code', name: 'code_execution', input: {} };
  const fromCode = { ...call('a'), caller: { type: 'code_execution_20260120', tool_id: 'code' } };
  const signed = { type: 'compaction', content: 'so far', signature: 's' };
  const reference = { type: 'tool_reference', tool_name: 'gone' };
  const paused = {
    container: 'c',
    tools: [tool('search'), { type: 'code_execution_20260120', name: 'code_execution' }],
  };

  test.each([
    ['has no call', { messages: [user(result('a'))] }],
    ['has no result', { messages: [user('q'), assistant(call('a')), user('q')] }],
    ['follows other content', { messages: [user('q'), assistant(call('a')), user('q'), user(result('a'))] }],
    ['is empty', { messages: [user(' ')] }],
    ['cannot be the first', { messages: [systemMessage('s'), user('q')] }],
    ['no prefill', { messages: [user('q'), assistant('a')] }],
    ['more than 4', { cache_control: marker(), system: ['a', 'b', 'c', 'd'].map((each) => marked(each)) }],
    ['follows a five-minute', { system: [marked('a'), marked('b', '1h')] }],
    ['another lifetime', { cache_control: marker(), messages: [user(marked('q', '1h'))] }],
    ['cannot carry', { ...paused, messages: [user('q'), assistant(code, fromCode), user(marked(result('a')))] }],
    ['lost the call', { messages: [user('q'), assistant(fromCode), user(result('a'))] }],
    ['turn is over', { ...paused, messages: [user('q'), assistant(code), user('q')] }],
    ['is pending', { container: 'c', messages: [user('q'), assistant(code, fromCode), user(result('a'))] }],
    ['defer_loading', { tools: [{ ...tool('search'), defer_loading: true }] }],
    ['not defined', { messages: [user('q'), assistant(call('a')), user(result('a', [reference]))] }],
    ['not the first', { messages: [user('q'), assistant(signed), user('q')] }],
    [
      'Threshold',
      { messages: [assistant(signed), user('q')], context_management: { edits: [{ type: 'compact_20260112' }] } },
    ],
    ['cannot be combined', { compaction: { type: 'summarize' }, context_management: { edits: [] } }],
  ])('is refused, and lint agrees: %s', (says, fields) => {
    const changed = { ...given, ...fields };
    const draft = guarded(given, changed);
    expect(draft.refusal).toContain(says);
    expect(renderBody(draft.request)).toEqual(given);
    expect(errorsIn(changed)).not.toEqual([]);
  });

  test('is not blamed for a fault that the request came with', () => {
    const broken = { ...given, messages: [user(result('a'))] };
    expect(guarded(broken, { ...broken, system: 'new' }).refusal).toBeUndefined();
  });

  test("is judged by the call's own vendor", () => {
    const forOpenAi = { ...given, model: 'gpt-5.6' };
    const system = ['a', 'b', 'c', 'd', 'e'].map((each) => marked(each));
    expect(guarded(forOpenAi, { ...forOpenAi, system }).refusal).toBeUndefined();
    expect(guarded(forOpenAi, { ...forOpenAi, messages: [user(result('a'))] }).refusal).toContain('has no call');
  });

  test('is priced as it came by a replay, which counts it', () => {
    const tools = [tool('search', words(3000)), { ...tool('rare'), defer_loading: true }];
    const traffic = trafficOf([1, 2].map((calls) => toolLoop(calls, { tools })));
    const refused = replay(traffic, parsePolicy('as-recorded+leave-out:tools=search'));
    expect(refused.refusedRequests).toBe(2);
    expect(refused.notes).toEqual([expect.stringMatching(/not applied to 2 of 2 requests.*defer_loading/)]);
    expect(refused.costUsd).toBe(replay(traffic, parsePolicy('as-recorded')).costUsd);
  });
});

describe('signed thinking', () => {
  const system = [text('Today: 2026-12-04'), marked(words(2000))];
  const loop = (fields = {}) =>
    [0, 1, 2, 3, 4, 5].map((calls) =>
      toolLoop(calls, { model: BOUND, thinks: true, system, tools: [tool('search'), tool('a')], ...fields }),
    );
  const thinkingIn = ({ messages }) =>
    messages.flatMap(({ content }) => content).filter(({ type }) => type === 'thinking');

  /** Each request goes through a new run, as after a restart. Lint sees what each thinking block was written for. */
  function send(spec: string, requests) {
    const drafts = requests.map((request) => run(spec, request));
    const bodies = drafts.map(({ request }) => renderBody(request));
    const same = createPolicyRun(parsePolicy(spec), engine);
    expect(requests.map((request) => renderBody(same(callOf(request)).request))).toEqual(bodies);
    const log = bodies.map((request, index) => {
      const reply = requests[index + 1]?.messages.at(-2);
      return { request, response: reply && { type: 'message', ...reply } };
    });
    expect(errorsIn(log)).toEqual([]);
    return { refused: drafts.map(({ refusal }) => refusal !== undefined), last: bodies.at(-1) };
  }

  test.each([
    'stable-tools',
    'breakpoints',
    'cap-tool-results:max=50',
    'leave-out:tools=a',
    'move-volatile:perConversation=Today:*',
  ])('survives what is done alike to every request: %s', (spec) => {
    const { refused, last } = send(spec, loop());
    expect(refused).not.toContain(true);
    expect(thinkingIn(last)).toHaveLength(5);
  });

  test('stops text from moving to the end, and loses only the thinking that was signed for the move', () => {
    const requests = loop();
    const { refused, last } = send('move-volatile:perCall=Today:*', requests);
    expect(refused).toEqual([false, true, true, true, true, true]);
    expect(last.system).toEqual(system);
    expect(thinkingIn(last)).toEqual(thinkingIn(requests[5]).slice(1));
  });

  test('stops nothing on a model that does not check it', () => {
    expect(send('move-volatile:perCall=Today:*', loop({ model: 'claude-opus-4-8' })).refused).not.toContain(true);
  });

  test('is not kept after a text that a model writes, which may be written anew', () => {
    const { refused, last } = send('state-block:every=3', loop());
    expect(refused).not.toContain(true);
    expect(thinkingIn(last).length).toBeLessThan(5);
  });

  test('costs a request only its new messages', () => {
    let applied = 0;
    const policy = () => (draft) => (applied++, { ...draft, request: { ...draft.request, system: [] } });
    const guard = createGuard(engine.catalogue.resolve(BOUND), policy);
    const { recorded } = trafficOf(toolLoop(200, { model: BOUND, thinks: true, resultWords: 1 }));
    expect(recorded.filter((each) => guard(draftOf(each)).refusal)).toEqual([]);
    expect(applied).toBe(2 * recorded.length - 1);
  });
});

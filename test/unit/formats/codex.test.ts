// What Codex writes beyond plain turns.
import { describe, expect, test } from 'vitest';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { renderOpenAiBody } from '../../../src/core/providers/openai/render';
import { aboutOf, textOf } from '../../../src/core/transcript';
import { conversationTitle } from '../../../src/core/report/conversations';
import { lintPaths } from '../../../src/service/lint';
import { recipeFor } from '../support/recipes';
import { words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { at, causesOf, linesOf, stepsOf } from '../support/agent-logs';
import { reportOf } from '../support/traffic';

describe('Codex', () => {
  const line = (type, payload, seconds = 0) => ({ timestamp: at(seconds), ordinal: seconds, type, payload });
  const meta = (id, more = {}) => line('session_meta', { id, base_instructions: { text: `Be ${id}.` }, ...more });
  const said = (role, text) => ({ type: 'message', role, content: [{ type: 'input_text', text }] });
  const counts = (input, read, written = input - read) => ({
    input_tokens: input,
    cached_input_tokens: read,
    cache_write_input_tokens: written,
    output_tokens: 0,
  });
  const turn = (nth, usage, { effort = 'low', isRecorded = false, model = 'gpt-6.1-sol' } = {}) => [
    line('turn_context', { turn_id: `t${nth}`, model, effort }, nth),
    line('response_item', said('user', `Step ${nth}`), nth),
    line('response_item', said('assistant', 'Done'), nth),
    ...(isRecorded ? [line('token_usage_record', { response_id: `r${nth}`, usage }, nth)] : []),
    line('event_msg', { type: 'token_count', info: { total_token_usage: { nth }, last_token_usage: usage } }, nth),
  ];

  test('a call with both kinds of usage line counts once, and a compaction with one counts too', () => {
    const compaction = line('token_usage_record', { response_id: 'c', usage: counts(21_000, 20_000) }, 2);
    const steps = stepsOf(meta('a'), turn(1, counts(20_000, 0), { isRecorded: true }), compaction);
    expect(steps.map(({ call }) => call.reply?.id)).toEqual(['r1', 'c']);
  });

  test('a tier holds until another is set', () => {
    const set = (settings) => line('event_msg', { type: 'thread_settings_applied', thread_settings: settings });
    const usage = counts(100_000, 100_000);
    const steps = stepsOf(
      meta('a'),
      set({ service_tier: 'fast' }),
      set({}),
      turn(1, usage),
      set({ service_tier: 'default' }),
      turn(2, usage),
    );
    expect(steps.map(({ cost }) => cost?.input)).toEqual([0.02, 0.01]);
  });

  test.each(['gpt-6.1-sol', 'gpt-5.4'])('a change of effort is the cause of a miss on %s', (model) => {
    const second = turn(2, counts(21_000, 0), { effort: 'high', model });
    expect(causesOf(meta('a'), turn(1, counts(20_000, 0), { model }), second)).toEqual([undefined, 'effort-changed']);
  });

  test('a miss is found where writes are logged as zero', () => {
    const steps = stepsOf(meta('a'), turn(1, counts(50_000, 48_000, 0)), turn(2, counts(51_000, 8000, 0)));
    expect(steps[1].miss?.missedTokens).toBe(40_000);
  });

  test("a fork's copies count in its parent, even if that ends later", async () => {
    const { byFile } = await reportOf({
      'a.jsonl': linesOf(
        meta('b', { forked_from_id: 'a' }),
        turn(1, counts(20_000, 0)),
        turn(2, counts(21_000, 20_000)),
      ),
      'b.jsonl': linesOf(meta('a'), turn(1, counts(20_000, 0), { isRecorded: true }), turn(9, counts(22_000, 20_000))),
    });
    expect(Object.fromEntries(byFile.map(({ name, requests }) => [name.slice(-7), requests]))).toEqual({
      'a.jsonl': 1,
      'b.jsonl': 2,
    });
  });

  const isRecorded = true;
  const forked = {
    'a.jsonl': linesOf(
      meta('a', { cwd: '/shop' }),
      turn(1, counts(20_000, 0), { isRecorded }),
      turn(3, counts(30_000, 20_000), { isRecorded }),
    ),
    'b.jsonl': linesOf(
      meta('b', { cwd: '/shop', history_base: { thread_id: 'a', end_ordinal_exclusive: 2 } }),
      turn(5, counts(25_000, 0)),
    ),
  };
  const rowOf = ({ byConversation }, name) => byConversation.find(({ file }) => file.endsWith(name));

  test('a fork that points at its parent is judged against the call that it goes on from', async () => {
    const report = await reportOf(forked);
    const remedy = expect.stringContaining('instead of forking');
    expect(report.waste).toMatchObject([{ cause: 'parameter-changed', missedTokens: 20_000, remedy }]);
    expect(rowOf(report, 'b.jsonl').inherits).toMatchObject({ title: 'Step 1', tokens: 20_000, isRepeated: false });
    expect(rowOf(report, 'a.jsonl').inherits).toBeUndefined();
  });

  test.each(['0.jsonl', 'z.jsonl'])('an older copy named %s takes nothing from its log or a fork', async (name) => {
    const copy = linesOf(meta('a', { cwd: '/shop' }), turn(1, counts(20_000, 0), { isRecorded }));
    const report = await reportOf({ ...forked, [name]: copy });
    expect(report.copiedFiles).toEqual([expect.stringContaining(name)]);
    expect(rowOf(report, 'a.jsonl')).toMatchObject({ requests: 2, inherits: undefined });
    expect(rowOf(report, 'b.jsonl').inherits.file).toContain('a.jsonl');
  });

  test("lint finds a fork's miss too, and names its cache key", async () => {
    const { files } = await lintPaths(workspaceOf(), { paths: [sandbox(forked).path('.')] });
    const misses = files.flatMap(({ findings }) => findings.filter(({ rule }) => rule === 'parameter-changed'));
    expect(misses.map(({ message }) => message)).toEqual([
      expect.stringMatching(/20,000 tokens.*own prompt_cache_key/),
    ]);
  });

  test('a subagent goes by the name of its task, under its parent', async () => {
    const spawn = { cwd: '/shop', parent_thread_id: 'a', agent_path: '/root/audit' };
    const report = await reportOf({ ...forked, 'c.jsonl': linesOf(meta('c', spawn), turn(7, counts(9000, 0))) });
    expect(conversationTitle(rowOf(report, 'c.jsonl'))).toBe('Subagent: audit');
    expect(rowOf(report, 'c.jsonl').parentFile).toBe(rowOf(report, 'a.jsonl').file);
  });

  test('the compaction before a switch of model goes to the old model, with the new effort', () => {
    const thread_settings = { collaboration_mode: { settings: { reasoning_effort: null } } };
    const steps = stepsOf(
      meta('a'),
      turn(1, counts(20_000, 0)),
      line('event_msg', { type: 'thread_settings_applied', thread_settings }, 2),
      line('event_msg', { type: 'task_started', turn_id: 't2' }, 2),
      line('token_usage_record', { response_id: 'c', model: 'gpt-5.5', usage: counts(21_000, 0) }, 2),
      line('compacted', { message: 'In short' }, 2),
      turn(2, counts(5000, 0), { model: 'gpt-5.5' }),
    );
    expect(steps.map(({ model }) => model.id)).toEqual(['gpt-6.1-sol', 'gpt-6.1-sol', 'gpt-5.5']);
    expect(steps[1].miss?.cause).toBe('effort-changed');
  });

  test('advice names a costly miss that no step prevents', () => {
    const log = linesOf(meta('a'), turn(1, counts(20_000, 0)), turn(2, counts(21_000, 0), { effort: 'high' }));
    expect(recipeFor(log).reasons).toContainEqual(expect.stringContaining('(effort changed). Choose the effort at'));
  });

  test('a recording of the same calls counts once, and an equal id with other usage counts', async () => {
    const recorded = (id, nth, input_tokens) => ({
      timestamp: at(nth),
      request: { model: 'gpt-6.1-sol', input: [said('user', words(input_tokens, `q${nth}`))] },
      response: { id, object: 'response', output: [], usage: { input_tokens, output_tokens: 5 } },
    });
    const { requests } = await reportOf({
      'log.jsonl': linesOf(
        meta('a'),
        turn(1, counts(2000, 0), { isRecorded }),
        turn(2, counts(3000, 0), { isRecorded }),
      ),
      'recording.jsonl': linesOf(recorded('r1', 1, 2000), recorded('r2', 2, 3500)),
    });
    expect(requests).toBe(3);
  });

  test("the report has the log's share of each limit", async () => {
    const limit = (percent, minutes) => ({
      used_percent: percent,
      window_minutes: minutes,
      resets_at: Date.parse(at(3600)) / 1000,
    });
    const stated = {
      type: 'token_count',
      info: null,
      rate_limits: { primary: limit(80, 300), secondary: limit(25, 10_080) },
    };
    const { windows } = await reportOf({
      'a.jsonl': linesOf(meta('a'), turn(1, counts(2000, 0)), line('event_msg', stated)),
    });
    expect(windows.map(({ span, usedShare }) => [span, usedShare])).toEqual([
      ['five hours', 0.8],
      ['week', 0.25],
    ]);
  });

  test('the size at which to compact is a setting, which counts the whole prompt', () => {
    const turns = Array.from({ length: 60 }, (_, nth) => [
      line('response_item', said('user', words(3000, `q${nth}`)), nth),
      ...turn(nth, counts(24_000 + nth * 4000, nth && 20_000 + nth * 4000)),
    ]);
    const { spec, detail } = recipeFor(linesOf(meta('a'), ...turns), { recallFloor: 0 }).steps.at(-1);
    const [trigger, value] = [/trigger=(\d+)/.exec(spec), /model_auto_compact_token_limit = (\d+)/.exec(detail)];
    expect(value[1] - trigger[1]).toBeCloseTo(20_000, -4);
  });

  const tools = {
    type: 'additional_tools',
    role: 'developer',
    tools: [
      { type: 'namespace', name: 'own', tools: [{ type: 'function', name: 'wait', parameters: { type: 'object' } }] },
    ],
  };

  test('the opening items are tools and instructions, and no title', () => {
    const opening = [tools, said('developer', 'Be a.')].map((item) => line('response_item', item));
    const transcript = readTranscript(linesOf(meta('a'), opening, turn(1, counts(2000, 0))));
    const { request } = transcript.calls[0];
    expect([request.tools.map(({ data }) => data.name), request.system.map(textOf)]).toEqual([['wait'], ['Be a.']]);
    expect(aboutOf(transcript).title).toBe('Step 1');
  });

  test('a body that opens with its tools is written back as it came', () => {
    const body = { model: 'gpt-6.1-sol', input: [tools, said('developer', 'Be a.'), said('user', 'Hello')] };
    expect(renderOpenAiBody(readTranscript(JSON.stringify(body)).calls[0].request, false)).toEqual(body);
  });

  test('usage in a record of an unknown type is counted and reported', () => {
    const unknown = [line('review_call', { usage: counts(5000, 1000, 0) }), line('note', { text: 'No usage' })];
    const { calls, problems } = readTranscript(linesOf(meta('a'), turn(1, counts(2000, 0)), unknown));
    expect(calls.slice(1)).toMatchObject([
      { request: { model: 'gpt-6.1-sol' }, reply: { bill: { usage: { input: 4000, cacheRead: 1000 } } } },
    ]);
    expect(problems.map(({ message }) => message)).toEqual([expect.stringContaining('"review_call"')]);
  });
});

import path from 'node:path';
import { expect, test } from 'vitest';
import { loopbackApi, messageWith, sandbox } from '../support/sandbox';
import { clock, customer, prose, run, tenantLast } from '../support/test-run';

const second = { topic: 'sorting', rules: 90, tests: [1, 1, 1] };

test('only the terminal quotes the prompt, and both name the template, the place and the price', async () => {
  const edit = (system: string, call: number) => `Zebra ${call % 2 ? 'zebras' : 'zebroid'}\n${system}`;
  const box = sandbox({
    'before.jsonl': run(),
    'now.jsonl': run({ edit, rules: 260 }),
    'clock.jsonl': run({ edit: clock }),
  });
  await box.run('check before.jsonl --save-baseline baseline.json');
  const { stdout } = await box.run('check now.jsonl --baseline baseline.json --summary summary.md');
  await box.run('check clock.jsonl --max-waste 0 --summary summary.md');
  const [{ id }] = JSON.parse(box.read('baseline.json')).templates;
  expect(stdout).toMatch(/zebr/i);
  expect(box.read('summary.md')).toMatch(
    new RegExp(`Template ${id}: The fixed text of the system prompt grew.*\\$\\d`),
  );
  expect(box.read('summary.md')).toMatch(/at \/system\/0[^]*now\.jsonl:2/);
  expect(box.read('summary.md') + box.read('baseline.json')).not.toMatch(/zebr/i);
});

test('a prompt that each chat writes again is waste, however long the chats are', async () => {
  const wasted = async (turns: number) => {
    const box = sandbox({ 'run.jsonl': run({ edit: customer, rules: 80, tests: [turns, turns, turns] }) });
    return JSON.parse((await box.run('check run.jsonl --max-cost 99 --json')).stdout).wasteUsd;
  };
  const short = await wasted(1);
  expect(short).toBeGreaterThan(0);
  expect(await wasted(30)).toBeCloseTo(short, 4);
});

test.each([
  ['chats that follow one another', 100, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]],
  ['chats that take turns', 100, [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11]],
  ['a prompt that is idle too', 600, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]],
])('no lifetime is advised against a clock, in %s', async (_, seconds, order) => {
  const lines = run({ edit: clock, blocks: tenantLast(3), ttl: '5m', tests: [2, 2, 2, 2, 2, 2] }).split('\n');
  const timed = order.map((line, at) =>
    JSON.stringify({ ...JSON.parse(lines[line]), timestamp: new Date(Date.UTC(2026, 9, 1, 9, 0, at * seconds)) }),
  );
  const box = sandbox({ 'run.jsonl': timed.join('\n') });
  const { causes } = JSON.parse((await box.run('check run.jsonl --max-cost 99 --json')).stdout);
  const requestsWith = (cause: string) => causes.find((each) => each.cause === cause)?.requests ?? 0;
  expect(causes[0].cause).toBe('volatile-value');
  expect(requestsWith('volatile-value')).toBe(11);
  // A pause loses nothing that the clock would have left.
  expect(requestsWith('ttl-expired')).toBe(0);
  expect((await box.run('lint run.jsonl')).stdout).not.toContain('one-hour');
});

test('a failure gives no reason that cost nothing, and says what its share is', async () => {
  const box = sandbox({
    'good.jsonl': run({ blocks: tenantLast(4) }),
    'clock.jsonl': run({ blocks: tenantLast(4), edit: clock }),
    'unmarked.jsonl': run({ ttl: '' }),
  });
  for (const limit of ['--baseline good.jsonl', '--max-waste 0']) {
    const { status, stdout } = await box.run(`check clock.jsonl ${limit}`);
    expect([status, stdout.includes(' 0 tokens')]).toEqual([1, false]);
  }
  expect((await box.run('check unmarked.jsonl --max-waste 5%')).stdout).toMatch(/repairs would save +[\d.]+%.*FAILED/);
});

test('a summary names no folder above the working one', async () => {
  const [box, other] = [
    sandbox({ 'clock.jsonl': run({ edit: clock }) }),
    sandbox({ 'far.jsonl': run({ edit: clock }) }),
  ];
  for (const [folder, name] of [
    [box, 'clock.jsonl'],
    [other, 'far.jsonl'],
  ] as const) {
    const { stdout } = await box.run(`check ${path.join(folder.root, 'work', name)} --max-waste 0 --format markdown`);
    expect(stdout).toContain(`Where: ${name}:`);
  }
});

test('saving again replaces the baseline, but never a log, and never after a failed check', async () => {
  const box = sandbox({ 'both.jsonl': run() + run(second), 'one.jsonl': run(), 'clock.jsonl': run({ edit: clock }) });
  await box.run('check both.jsonl --save-baseline again.json');
  await box.run('check one.jsonl --save-baseline again.json');
  await box.run('check one.jsonl --save-baseline fresh.json');
  expect(await box.run('check clock.jsonl --baseline again.json --save-baseline again.json')).toMatchObject({
    status: 1,
  });
  expect(box.read('again.json')).toBe(box.read('fresh.json'));
  expect(await box.run('check both.jsonl --save-baseline one.jsonl')).toMatchObject({ status: 2 });
  expect(box.read('one.jsonl')).toBe(run());
});

test('what could not be compared is said, and is never a pass by itself', async () => {
  const other = run({ ...second, model: 'claude-haiku-4-5' });
  const box = sandbox({ 'one.jsonl': run(), 'other.jsonl': other, 'both.jsonl': run() + other });
  box.write({ 'newer.json': '{"version": 2, "templates": []}' });
  expect((await box.run('check both.jsonl --baseline one.jsonl')).stdout).toContain(
    '1 template that only this run has',
  );
  for (const [args, message] of [
    ['one.jsonl', 'Nothing was judged'],
    ['other.jsonl --baseline one.jsonl', 'nothing could be compared'],
    ['one.jsonl --baseline newer.json', 'reads up to version 1'],
  ])
    expect(await box.run(`check ${args}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('a log that was recorded into twice is never a baseline', async () => {
  const api = await loopbackApi(() => messageWith('Done.'));
  const { request } = JSON.parse(run({ tests: [1] }));
  const box = sandbox({
    'app.mjs': `await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: ${JSON.stringify(JSON.stringify(request))} });`,
  });
  const record = (log: string) => box.run(`record --out ${log} -- node app.mjs`, api.env);
  expect((await record('run.jsonl')).stderr).not.toContain('already');
  await record('other.jsonl');
  expect(await box.run('check run.jsonl other.jsonl --save-baseline baseline.json')).toMatchObject({ status: 0 });
  const saved = box.read('baseline.json');
  expect((await record('run.jsonl')).stderr).toContain('after those that it holds already');
  for (const args of ['run.jsonl --save-baseline baseline.json', 'other.jsonl --baseline run.jsonl'])
    expect(await box.run(`check ${args}`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('run.jsonl holds several runs'),
    });
  expect(box.read('baseline.json')).toBe(saved);
  for (const format of ['text', 'markdown']) {
    const { stdout } = await box.run(`check run.jsonl --baseline other.jsonl --format ${format}`);
    expect(stdout.split('\n')[0]).toContain('run.jsonl holds several runs');
  }
});

test('a damaged baseline is named with its fault and what to do, and is left as it is', async () => {
  const box = sandbox({ 'run.jsonl': run({ tests: [2] }) });
  await box.run('check run.jsonl --save-baseline good.json');
  const good = box.read('good.json');
  for (const [damaged, fault] of [
    ['', 'it is empty'],
    [good.slice(0, 20), 'Nor is it a saved baseline'],
    [good.slice(0, 400), 'Not valid JSON'],
    [good.replace(/.*"requests".*/, '<<<<<<< HEAD\n$&\n=======\n$&\n>>>>>>> other'), ':11:1: Not valid JSON'],
    [good.replace('"templates"', '"template"'), 'templates: must be a list'],
    [good.replace('"models"', '"model"'), 'templates.0.models: must be a list'],
    [good.replace('"requests": 2', '"requests": 2.5'), 'requests: must be a whole number'],
    [good.replace('"repeatedRequests": 0', '"repeatedRequests": 3'), 'cannot be more than requests'],
    [good.replace('"wastedShare": 0', '"wastedShare": 50'), 'wastedShare: must be at most 1'],
    ['{"version": 1, "templates": []}', 'templates: must not be empty'],
  ]) {
    box.write({ 'bad.json': damaged });
    const { status, stderr } = await box.run('check run.jsonl --baseline bad.json');
    expect(stderr).toContain(fault);
    expect(stderr).toMatch(/bad\.json.*delete it and write it again/);
    expect(status).toBe(2);
  }
  expect(await box.run('check run.jsonl --save-baseline bad.json')).toMatchObject({ status: 2 });
  expect(box.read('bad.json')).toBe('{"version": 1, "templates": []}');
  box.write({ 'windows.json': `\uFEFF${good.replaceAll('\n', '\r\n')}` });
  expect(await box.run('check run.jsonl --baseline windows.json')).toMatchObject({ status: 0 });
}, 60_000);

test('no word of a tool, a setting, a message or an error reaches the baseline or the summary', async () => {
  const tool = (name: string) => ({
    name,
    description: prose(name, 20),
    input_schema: { type: 'object', properties: { zebra_key: { type: 'string', enum: ['zebra'] } } },
  });
  const tools = [tool('zebra_find'), tool('zebra_send')];
  const planted = (change: (request, call: number) => object) =>
    run({ tests: [3, 3] })
      .trim()
      .split('\n')
      .map((line, call) => {
        const { timestamp, request } = JSON.parse(line);
        request.messages.unshift(
          { role: 'user', content: 'Zebra opening' },
          {
            role: 'assistant',
            content: [{ type: 'tool_use', id: 'zebra_id', name: 'zebra_find', input: { zebra_key: 'zebra' } }],
          },
          { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'zebra_id', content: 'Zebra result' }] },
          { role: 'assistant', content: 'Zebra answer' },
        );
        Object.assign(request, { tools, metadata: { user_id: 'zebra' }, stop_sequences: ['zebra'] });
        return JSON.stringify({ timestamp, request, ...change(request, call) });
      })
      .join('\n');
  const setting = (fields: (call: number) => object) =>
    planted((request, call) => ({ request: { ...request, ...fields(call) } }));
  const replacing = (word: string) =>
    planted((request, call) => ({
      request: JSON.parse(JSON.stringify(request).replaceAll(word, word + 'x'.repeat(call))),
    }));
  const logs = {
    'order.jsonl': setting((call) => ({ tools: call % 2 ? tools : [...tools].reverse() })),
    'added.jsonl': setting((call) => ({ tools: [...tools, tool(`zebra_${call}`)] })),
    'choice.jsonl': setting((call) => ({
      tool_choice: call % 2 ? { type: 'tool', name: 'zebra_find' } : { type: 'auto' },
    })),
    'key.jsonl': replacing('zebra_key'),
    'id.jsonl': replacing('zebra_id'),
    'result.jsonl': replacing('Zebra result'),
    'rejected.jsonl': planted((_, call) =>
      call % 2 ? { status: 400, response: { error: { message: 'Zebra' } } } : {},
    ),
  };
  const box = sandbox({ 'good.jsonl': planted(() => ({})), ...logs });
  await box.run('check good.jsonl --save-baseline good.json');
  for (const log of Object.keys(logs)) {
    const { status, stdout } = await box.run(`check ${log} --baseline good.json --max-waste 0 --format markdown`);
    expect([log, status]).toEqual([log, 1]);
    await box.run(`check ${log} --save-baseline saved.json`);
    expect(stdout + box.read('saved.json')).not.toMatch(/zebr/i);
  }
}, 60_000);

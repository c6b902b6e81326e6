import { expect, test } from 'vitest';
import { loopbackApi, messageWith, sandbox } from '../support/sandbox';
import { released, releasedProject } from './release';
import { fieldsOf } from './surface.mjs';
import { missLogs } from './traffic.mjs';

const known = (types: string[] = []) => types.filter((type) => type !== 'null').sort();

test.each(Object.entries(released('fields')))('%s keeps every field, with its type', async (_, before) => {
  const project = releasedProject();
  const api = await loopbackApi(({ url }) =>
    url.includes('count_tokens') ? { input_tokens: 7 } : messageWith('Yes.'),
  );
  const results = await Promise.all(before.runs.map((args) => project.run(args, api.env)));
  for (const { status, stderr } of results) expect(status, stderr).toBeLessThan(2);
  const { types, values } = fieldsOf(results.map(({ stdout }) => stdout));
  for (const [path, allowed] of Object.entries(before.types)) {
    // A value that was unknown may become known, but a field that always had one may not turn null.
    expect.soft(types[path], path).toBeDefined();
    if (known(allowed).length > 0) expect.soft(known(types[path]), path).toEqual(known(allowed));
    if (!allowed.includes('null')) expect.soft(types[path] ?? [], path).not.toContain('null');
  }
  for (const [path, words] of Object.entries(before.values))
    expect.soft(values[path], path).toEqual(expect.arrayContaining(words));
});

test.each(Object.entries(released('tables')))(
  'the %s export keeps its columns in their places',
  async (format, heading) => {
    const { stdout } = await releasedProject().run(`compare chat.json --export ${format}`);
    expect(stdout.slice(0, heading.length)).toBe(heading);
  },
);

test('every rule keeps its id, in SARIF and in a configuration', async () => {
  const project = releasedProject();
  const rules = Object.fromEntries(released('rules').map((id) => [id, 'info']));
  project.write({ 'prefix-lens.config.json': { version: 1, rules, ignore: { 'other.json': released('rules') } } });
  const { status, stdout, stderr } = await project.run('lint short.json --format sarif');
  expect(status, stderr).toBe(0);
  const ids = JSON.parse(stdout).runs[0].tool.driver.rules.map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(released('rules')));
});

test('every cause of a miss keeps its name', async () => {
  const project = sandbox(missLogs());
  const causes = released('miss-causes');
  const { files } = await project.json(`analyze ${causes.join(' ')}`);
  expect(files.map(({ requests }) => requests.find(({ miss }) => miss)?.miss.cause)).toEqual(causes);
});

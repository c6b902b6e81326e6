// Makes ../fixtures with a built checkout of the release, commit cf0e20a:
//   node test/unit/released/make/main.mjs CHECKOUT
// Run it to pin more of that release, never to make a failing test pass.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { buildSync } from 'esbuild';
import { removeFolder, temporaryFolder, writeFiles } from '../../../support/profile.mjs';
import { commandOf, fieldsOf, manifestOf, paidPartOf } from '../surface.mjs';
import { marked, missLogs, prose } from '../traffic.mjs';
import { chat, inputs } from './inputs.mjs';
import { jsonRuns, otherValues, paidRuns, statusRuns } from './runs.mjs';
import { startApi } from './server.mjs';

assert(process.argv[2], 'Name a built checkout of the release.');
const checkout = path.resolve(process.argv[2]);
const fixtures = path.join(import.meta.dirname, '..', 'fixtures');
const home = temporaryFolder();
const work = path.join(home, 'work');
const store = path.join(home, '.cache', 'prefix-lens', 'results.jsonl');
const api = await startApi();
const load = (name) => createRequire(import.meta.url)(path.join(home, name));
const asText = (value, indent) => (typeof value === 'string' ? value : `${JSON.stringify(value, null, indent)}\n`);
// A list of words stays on one line.
const compact = (json) => json.replace(/\[\n[^[\]{}]*?\n *\]/g, (list) => JSON.stringify(JSON.parse(list)));
const pin = (name, value) => writeFiles(fixtures, { [`${name}.json`]: compact(asText(value, 2)) });

// Away from their vocabularies, these count as `--counter estimate` does, and as the unit tests' build does.
for (const name of ['cli.js', 'api.js', 'index.js']) cpSync(path.join(checkout, 'dist', name), path.join(home, name));
const library = load('index.js');
// The build prints no list of these, so they come from the release's own source.
const contents = "export { MISS_CAUSES } from './analysis'; export * from './policies/registry';";
buildSync({
  stdin: { contents, resolveDir: path.join(checkout, 'src', 'core') },
  outfile: path.join(home, 'lists.js'),
  bundle: true,
  platform: 'node',
  mainFields: ['module', 'main'],
});
const { MISS_CAUSES, POLICIES, PRESETS } = load('lists.js');

function run(args) {
  const env = { HOME: home, USERPROFILE: home, ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: api.baseUrl };
  const options = { cwd: work, env, maxBuffer: 1e9 };
  return new Promise((resolve) =>
    execFile(process.execPath, [path.join(home, 'cli.js'), ...args.split(' ')], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

async function outputOf(args) {
  const { status, stdout, stderr } = await run(args);
  assert(status < 2, `${args}: ${stderr}`);
  return stdout;
}

const jsonOf = async (args) => JSON.parse(await outputOf(`${args} --json`));

async function mapValues(object, map) {
  const mapped = {};
  for (const [key, value] of Object.entries(object)) mapped[key] = await map(value, key);
  return mapped;
}

const byName = (names, map) => mapValues(Object.fromEntries(names.map((name) => [name, name])), map);

/** A plain call, a rejected one, and a streamed one with a beta and another system prompt. */
async function recordLog() {
  const recorder = library.recorder(path.join(work, 'recorded.jsonl'));
  const client = new Anthropic({ apiKey: 'dummy', baseURL: api.baseUrl, middleware: [recorder] });
  const body = (length, name) => ({
    ...chat,
    cache_control: { type: 'ephemeral' },
    system: [marked(prose(name, 100))],
    messages: chat.messages.slice(0, length),
  });
  await client.messages.create(body(1, 'Rules'));
  await client.messages.create(body(3, 'Rules'));
  await client.beta.messages.stream({ ...body(5, 'New rules'), betas: ['context-management-2025-06-27'] }).done();
  await assert.rejects(client.messages.create({ ...body(5, 'New rules'), max_tokens: -1 }));
  await recorder.flush();
}

function keysOf({ name, options }) {
  return mapValues(options, ({ kind, values, default: preset }, key) => {
    const usual = kind === 'choice' ? values.find((value) => value !== preset) : preset * 2;
    const [other, needs] = otherValues[name]?.[key] ?? [usual];
    return { default: preset, choices: values, other, needs };
  });
}

async function trimmerResult(spec) {
  const written = new Map();
  const { body } = await library.createTrimmer(spec, async () => `Stored text ${written.size}.`, { written })(chat);
  return { written: [...written], body };
}

removeFolder(fixtures);
writeFiles(work, await mapValues(inputs, (value) => asText(value)));
await recordLog();
cpSync(work, path.join(fixtures, 'project'), { recursive: true });

pin(
  'paid-results',
  await byName(paidRuns, async (args) => {
    const before = api.calls();
    const paid = paidPartOf(await jsonOf(`${args} --counter estimate --yes`));
    assert(api.calls() > before, `${args} adds nothing to the store.`);
    return paid;
  }),
);
cpSync(store, path.join(fixtures, 'results.jsonl'));
rmSync(store);

const commands = [...(await outputOf('--help')).matchAll(/^ {2}(\w+) \[options\]/gm)].map(([, name]) => name);
pin('commands', await byName(commands, async (name) => commandOf(await outputOf(`${name} --help`))));
pin('statuses', await byName(statusRuns, async (args) => (await run(args)).status));
pin(
  'fields',
  await mapValues(jsonRuns, async (runs) => {
    cpSync(path.join(fixtures, 'results.jsonl'), store);
    return { runs, ...fieldsOf(Object.values(await byName(runs, outputOf))) };
  }),
);
pin(
  'tables',
  await byName(
    ['csv', 'markdown'],
    async (format) => (await outputOf(`compare chat.json --export ${format}`)).split(/\r?\n/)[0],
  ),
);
pin(
  'rules',
  JSON.parse(await outputOf('lint short.json --format sarif')).runs[0].tool.driver.rules.map(({ id }) => id),
);
pin('miss-causes', Object.keys(MISS_CAUSES));
pin('policies', {
  presets: PRESETS,
  keys: await mapValues(Object.fromEntries(POLICIES.map((policy) => [policy.name, policy])), keysOf),
});
pin('manifest', manifestOf(JSON.parse(readFileSync(path.join(checkout, 'package.json'), 'utf8'))));
const declarations = ['policy', 'recorder'].map((name) =>
  readFileSync(path.join(checkout, 'dist', 'types', 'library', `${name}.d.ts`), 'utf8'),
);
pin('library', {
  functions: Object.keys(library),
  types: [...declarations.join('').matchAll(/^export interface (\w+)/gm)].map(([, name]) => name),
  trimmers: await byName(
    ['summarize-middle:trigger=100,keep=1,size=50,from=rolling', 'state-block:every=2+sliding-window:turns=2'],
    trimmerResult,
  ),
});
// The tests expect these causes, so the release must give them.
for (const [cause, log] of Object.entries(missLogs())) {
  writeFiles(work, { 'miss.jsonl': log });
  const causes = (await jsonOf('analyze miss.jsonl')).files[0].requests.map(({ miss }) => miss?.cause);
  assert.equal(causes.find(Boolean), cause);
}

api.close();
removeFolder(home);

// A recipe that is shipped sends what was promised: each request log goes through the real SDK and the middleware to
// a loopback server, and through the generated code, and must come out as `render --all --recipe` prints it.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { isDeepStrictEqual, promisify } from 'node:util';
import Anthropic from '@anthropic-ai/sdk';
import { startLoopback } from '../../test/support/loopback.mjs';
import { removeFolder, temporaryFolder } from '../../test/support/profile.mjs';
import { callOf, runCode, spelledOut } from '../../test/support/built-requests.mjs';
import { importSource } from '../import-source.mjs';
import { root } from '../run.mjs';

/** Used for a log whose own recipe has no step for the library, so that every log tests the middleware. */
const STOCK_STEPS = ['stable-tools', 'breakpoints:system=1h,previous=5m,last=5m', 'sliding-window:turns=2,step=2'];

if (!process.argv[2]) throw new Error('Usage: node scripts/corpus/shipping.mjs CORPUS_DIRECTORY');
const corpus = path.resolve(process.argv[2]);
const { recipeMiddleware } = createRequire(import.meta.url)(path.join(root, 'dist', 'index.js'));
const { programOf, fingerprintsIn } = await importSource('src/service/ship/code/program.ts');
const { parseRecipe } = await importSource('src/core/recipes/recipe-file.ts');
const { TemplateMatcher } = await importSource('src/core/templates/match.ts');
const { readBody } = await importSource('src/core/readers/dialects/messages-body.ts');
const home = temporaryFolder();
const cli = (...args) =>
  promisify(execFile)(process.execPath, [path.join(root, 'dist', 'cli.js'), ...args], {
    env: { HOME: home },
    maxBuffer: 2 ** 29,
  });
const recordsIn = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** The accepted calls of a request log to Claude; none for any other file. */
function callsIn(file) {
  try {
    const records = recordsIn(readFileSync(file, 'utf8'));
    const isOwn = ({ request }) => request?.model?.startsWith('claude') && request.max_tokens && !request.thread;
    return records.every(isOwn) ? records.filter(({ response }) => !response?.error) : [];
  } catch {
    return [];
  }
}

/** The steps of the log's own recipe that the library applies. */
async function recipeFor(log, file) {
  await cli('recommend', log, '--save', file);
  const saved = JSON.parse(readFileSync(file, 'utf8'));
  const own = saved.steps.filter(({ appliedBy }) => appliedBy === 'library');
  const steps = own.length > 0 ? own : STOCK_STEPS.map((spec) => ({ title: spec, spec, appliedBy: 'library' }));
  writeFileSync(file, JSON.stringify({ ...saved, steps }));
  return { recipe: parseRecipe(readFileSync(file, 'utf8')), isOwn: own.length > 0 };
}

async function sendThroughSdk(calls, file) {
  const received = [];
  const api = await startLoopback((headers, body) =>
    received.push({ request: JSON.parse(body), betas: headers['anthropic-beta']?.split(',') ?? [] }),
  );
  const onError = (error) => {
    throw error;
  };
  const options = { apiKey: 'dummy', authToken: null, baseURL: api.baseUrl, maxRetries: 0 };
  const client = new Anthropic({ ...options, middleware: [recipeMiddleware(file, { onError })] });
  try {
    for (const { request, betas = [] } of calls) {
      const headers = betas.length > 0 ? { 'anthropic-beta': betas.join() } : {};
      await (await client.post('/v1/messages', { body: request, headers }).asResponse()).text();
    }
  } finally {
    api.close();
  }
  return received;
}

/** A log whose made-up usage dwarfs its requests passes for a redacted one. Its requests are tried without that usage. */
async function replayable({ log, calls }, copy) {
  const [{ assumptions }] = JSON.parse((await cli('analyze', log, '--json')).stdout).files;
  if (!assumptions.some((sentence) => sentence.includes('only the usage was read'))) return log;
  writeFileSync(copy, calls.map((call) => `${JSON.stringify({ ...call, response: undefined })}\n`).join(''));
  return copy;
}

async function prove(found, number) {
  const [log, { calls }] = [await replayable(found, path.join(home, `${number}.jsonl`)), found];
  const file = path.join(home, `${number}.json`);
  const { recipe, isOwn } = await recipeFor(log, file);
  const promised = recordsIn((await cli('render', log, '--all', '--recipe', file)).stdout);
  const compare = (way, actual, expected) => {
    const wrong = expected.findIndex((each, index) => !isDeepStrictEqual(each, actual[index]));
    if (wrong >= 0 || actual.length !== expected.length) throw new Error(`${way} differs at request ${wrong}`);
  };
  compare(
    'the SDK',
    await sendThroughSdk(calls, file),
    promised.map(({ request, betas = [] }) => ({ request, betas })),
  );
  const program = programOf(recipe);
  const hasCode = program?.left.length === 0;
  if (hasCode) {
    const matcher = new TemplateMatcher(fingerprintsIn(recipe));
    const own = calls.flatMap(({ request }, index) => {
      const matched = matcher.match(readBody(request));
      return matched ? { request, matched, expected: spelledOut(promised[index].request) } : [];
    });
    const { ways } = JSON.parse((await cli('ship', file, '--json', '--api', 'anthropic')).stdout);
    for (const language of ['typescript', 'python']) {
      const made = own.map(({ request, matched }) =>
        callOf(
          language,
          program.functions.find(({ fingerprint }) => fingerprint === matched.fingerprint),
          request,
          matched,
        ),
      );
      const bodies = runCode(language, ways.find(({ id }) => id === language).code, made);
      compare(
        language,
        bodies.map(spelledOut),
        own.map(({ expected }) => expected),
      );
    }
  }
  return { requests: calls.length, isOwn, hasCode };
}

const waiting = readdirSync(corpus, { recursive: true })
  .filter((name) => name.endsWith('.jsonl') && /^(repairs|cases|verdicts|editing|files)/.test(name))
  .map((name) => ({ log: path.join(corpus, name), calls: callsIn(path.join(corpus, name)) }))
  .filter(({ calls }) => calls.length > 0);
const [total, proved] = [waiting.length, []];
const work = async () => {
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    await prove(next, waiting.length).then(
      (result) => proved.push(result),
      (error) => console.error(`${path.relative(corpus, next.log)}: ${error.message}`),
    );
  }
};
await Promise.all([work(), work()]).finally(() => removeFolder(home));
const countOf = (key) => proved.reduce((sum, result) => sum + Number(result[key]), 0);
console.log(
  `${proved.length} of ${total} logs (${countOf('requests')} requests) are sent as rendered: ${countOf('isOwn')} under their own recipe, ${countOf('hasCode')} by the TypeScript and Python code too`,
);
if (proved.length < total || total === 0) process.exitCode = 1;

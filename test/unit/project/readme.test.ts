// The README's way from a log to a guarded saving, run as it is written. guides.test.ts compares the output that it shows.
import { exec, execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { expect, inject, test } from 'vitest';
import { root } from '../../../scripts/run.mjs';
import { cachingApi } from '../support/caching-api';
import { sandbox } from '../support/sandbox';

const read = (file: string) => readFileSync(path.join(root, file), 'utf8');
const unpacked = (file: string) => gunzipSync(readFileSync(file)).toString();
const readme = read('README.md');
const SAMPLE = path.join(root, 'media/samples/support-day.jsonl.gz');
const REQUESTS = 60;
const PLAIN_CLIENT = "import Anthropic from '@anthropic-ai/sdk';\nconst client = new Anthropic();";

/** An application that sends the sample's first requests, with the package installed and a stand-in for the API. */
async function application() {
  const api = await cachingApi();
  const lines = unpacked(SAMPLE).split('\n', REQUESTS);
  const box = sandbox({
    'package.json': { scripts: { scenario: 'node scenario.mjs' } },
    'bodies.mjs': `export default ${JSON.stringify(lines.map((line) => JSON.parse(line).request))};`,
    'bin/prefix-lens': `#!/bin/sh\nexec "${process.execPath}" "${String(inject('cli'))}" "$@"\n`,
  });
  chmodSync(box.path('bin/prefix-lens'), 0o755);
  await build({
    entryPoints: [path.join(root, 'src/library.ts')],
    outfile: box.path('node_modules/prefix-lens/index.js'),
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
  });
  symlinkSync(path.join(root, 'node_modules/@anthropic-ai'), box.path('node_modules/@anthropic-ai'));
  const PATH = [box.path('bin'), process.env.PATH].join(path.delimiter);
  const env = { PATH, HOME: box.root, npm_config_update_notifier: 'false', ...api.env };
  return {
    api,
    read: box.read,
    useClient: (code: string) =>
      box.write({
        'scenario.mjs': `${code}\nimport bodies from './bodies.mjs';\nfor (const body of bodies) await client.messages.create(body);`,
      }),
    run: (line: string) =>
      new Promise<{ status: number; output: string }>((resolve) => {
        exec(line, { cwd: box.path('.'), env }, (error, stdout, stderr) =>
          resolve({ status: error ? (error.code ?? -1) : 0, output: stderr + stdout }),
        );
      }),
  };
}

test.skipIf(process.platform === 'win32')(
  'its lines record a program, make it cheaper, and fail the build when that is undone',
  { timeout: 180_000 },
  async () => {
    const [[, , setUp], ...blocks] = readme.matchAll(/^```(?!console)(\w+)\n([^]*?)\n```$/gm);
    expect(setUp.match(/^[^#]*?(?= +#)/gm)).toEqual(['npm start', 'npm test', 'npm run package']);
    const app = await application();
    app.useClient(PLAIN_CLIENT);
    const ran = [];
    for (const [, language, code] of blocks) {
      if (language === 'ts') app.useClient(code);
      else for (const line of code.split('\n')) ran.push({ line, ...(await app.run(line)) });
    }
    expect(ran.filter(({ status }) => status !== 0)).toEqual([]);
    expect(ran.map(({ output }) => output)).toEqual([
      expect.stringContaining(`${REQUESTS} requests`),
      expect.stringMatching(/Saved the recipe as recipe\.json\.\nSave \$[\d.]+ \([78]\d% of input\) and drop nothing/),
      expect.stringContaining(`${REQUESTS} requests`),
      expect.stringContaining('Saved the baseline as cache-baseline.json.'),
      expect.stringContaining('Cache check passed.'),
    ]);
    const hits = app.api.usages.map((usage) => usage.cache_read_input_tokens > 0);
    expect(hits).toEqual([...Array(REQUESTS + 1).fill(false), ...Array(REQUESTS - 1).fill(true)]);
    expect(app.read('cache-baseline.json')).not.toMatch(/Support rules|Current time/);

    app.useClient(PLAIN_CLIENT);
    const [, , record, , check] = ran;
    await app.run(record.line);
    expect(await app.run(check.line)).toEqual({ status: 1, output: expect.stringContaining('Cache check failed.') });
  },
);

test('the sample is what its script writes', () => {
  const file = sandbox().path('sample.jsonl.gz');
  execFileSync(process.execPath, [path.join(root, 'scripts/sample.mjs'), file]);
  // Versions of zlib pack the same text differently. A diff of 10 MB would help nobody.
  expect(unpacked(file) === unpacked(SAMPLE), 'Run "node scripts/sample.mjs".').toBe(true);
});

test('its opening gives the saving that its command prints', () => {
  const [, share, month] = /cost (\d+%) less, which is (about \$\d+ in 30 days)/.exec(readme)!;
  expect(readme).toContain(`(${share} of input)`);
  expect(readme).toContain(`that saves ${month}`);
});

test('its accuracy figures are those of the manual', () => {
  const figures = /## Accuracy\n([^]*?)\n## /.exec(readme)![1].match(/\d+ of [\d,]*\d|\d\.\d%|\d+,\d+/g)!;
  expect(figures.filter((figure) => !read('docs/accuracy.md').includes(figure))).toEqual([]);
});

test('it lists every page of the manual', () => {
  const pages = ['docs', 'docs/guides'].flatMap((folder) =>
    readdirSync(path.join(root, folder)).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : [])),
  );
  expect([...pages, 'docs/rules/README.md'].filter((page) => !readme.includes(`](${page})`))).toEqual([]);
});

// The command line and the library, installed as a user would, in a project outside the checkout.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readJson, root, run, runNode, runNpm, runTool } from '../../scripts/run.mjs';
import { removeFolder, sample, temporaryFolder, writeFiles } from '../support/profile.mjs';

const { devDependencies } = readJson(path.join(root, 'package.json'));

function packedTarball(folder: string) {
  runNpm(['pack', '--pack-destination', folder], { stdio: 'pipe' });
  return path.join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz'))!,
  );
}

/** A repository of the working tree, so that uncommitted changes are tested too. */
function gitUrl(folder: string) {
  const repository = path.join(folder, 'repository');
  const files = run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { stdio: 'pipe' });
  for (const file of files.split('\0').filter((name) => name && existsSync(path.join(root, name)))) {
    cpSync(path.join(root, file), path.join(repository, file));
  }
  const git = (...args: string[]) => run('git', args, { cwd: repository, stdio: 'pipe' });
  git('init');
  git('add', '--all');
  git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--no-gpg-sign', '--message', 'Snapshot');
  return `git+${pathToFileURL(repository).href}`;
}

describe.each([
  ['npm pack', packedTarball],
  ['a git URL', gitUrl],
])('installed from %s', (_origin, makeSpec) => {
  let folder: string;
  let project: string;
  const inProject = () => ({ cwd: project, stdio: 'pipe' });
  const evaluate = (code: string) => JSON.parse(runNode(['--print', `JSON.stringify(${code})`], inProject()));
  const exportedNames = (): string[] => evaluate("Object.keys(require('prefix-lens'))");
  const importEverything = () => `import { ${exportedNames().join(', ')} } from 'prefix-lens';`;

  beforeAll(() => {
    folder = temporaryFolder();
    project = path.join(folder, 'project');
    writeFiles(project, {
      'package.json': '{ "private": true }',
      'log.jsonl': sample('agent-loop.jsonl'),
      'chat.json': sample('support-chat.json'),
    });
    runNpm(
      ['install', '--prefer-offline', makeSpec(folder), `@types/node@${devDependencies['@types/node']}`],
      inProject(),
    );
  });
  afterAll(() => removeFolder(folder));

  test('the command line gives what it gives in the checkout', () => {
    const args = ['analyze', 'log.jsonl', '--json'];
    const installed = JSON.parse(runNpm(['exec', '--no', '--', 'prefix-lens', ...args], inProject()));
    expect(installed.files[0].requests).toHaveLength(14);
    expect(installed).toEqual(JSON.parse(runNode([path.join(root, 'dist', 'cli.js'), ...args], inProject())));
  });

  test('a recipe is found, applied by the middleware, and guarded', () => {
    const cli = (...args: string[]) => runNode(['node_modules/prefix-lens/dist/cli.js', ...args], inProject());
    const { recipe } = JSON.parse(cli('recommend', 'log.jsonl', '--lossless', '--save', 'recipe.json', '--json'));
    writeFiles(project, {
      'send.mjs': `
        import { readFileSync } from 'node:fs';
        import { assertCached, recipeMiddleware, wrapFetch } from 'prefix-lens';
        const sent = [];
        const mock = async (url, { body }) => (sent.push(JSON.parse(body)), Response.json({}));
        const send = wrapFetch([recipeMiddleware('recipe.json')], mock);
        for (const line of readFileSync('log.jsonl', 'utf8').trim().split('\\n')) {
          await send('http://127.0.0.1/v1/messages', { method: 'POST', body: JSON.stringify(JSON.parse(line).request) });
        }
        assertCached(sent);
        for (const request of sent) console.log(JSON.stringify({ request }));`,
    });
    writeFiles(project, { 'sent.jsonl': runNode(['send.mjs'], inProject()) });
    expect(recipe.costAfterUsd).toBeLessThan(recipe.costBeforeUsd);
    expect(JSON.parse(cli('check', 'sent.jsonl', '--max-waste', '0', '--json')).passed).toBe(true);
    expect(() => cli('check', 'log.jsonl', '--max-waste', '0')).toThrow();
    expect(cli('ship', 'recipe.json', '--for', 'python')).toContain('def build_');
  });

  test('every export can be required and imported by name', () => {
    const names = exportedNames();
    expect(names).not.toEqual([]);
    writeFiles(project, {
      'names.mjs': `${importEverything()} console.log([${names.join(', ')}].includes(undefined));`,
    });
    expect(runNode(['names.mjs'], inProject()).trim()).toBe('false');
  });

  test('the library trims a request as the command line does', () => {
    const spec = 'token-window:budget=1500,trimTo=800';
    const { messages } = evaluate(`require('prefix-lens').applyPolicy(require('./chat.json'), '${spec}').body`);
    const rendered = runNode([path.join(root, 'dist', 'cli.js'), 'render', 'chat.json', '--policy', spec], inProject());
    expect(messages.length).toBeLessThan(40);
    expect(messages).toEqual(JSON.parse(rendered).messages);
  });

  test('a strict TypeScript project gets a type for every export', () => {
    const consumer = [
      importEverything(),
      'type Typed<T> = 0 extends 1 & T ? never : true;',
      ...exportedNames().map((name) => `true satisfies Typed<typeof ${name}>;`),
    ].join('\n');
    // Without skipLibCheck, so that a declaration which needs a package that users do not get is an error.
    const compilerOptions = { strict: true, module: 'nodenext', target: 'es2023', types: ['node'], noEmit: true };
    writeFiles(project, {
      'consumer.mts': consumer,
      'consumer.cts': consumer,
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.mts', 'consumer.cts'] }),
    });
    expect(runTool('typescript', 'tsc', [], inProject())).toBe('');
  });
});

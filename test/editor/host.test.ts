import { readdirSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { test } from 'vitest';
import { root } from '../../scripts/run.mjs';
import { runInExtensionHost } from '../support/launch.mjs';
import { sample } from '../support/profile.mjs';

test('the extension-host suite passes, in a workspace that holds the samples', async () => {
  // Inside the extension's folder, so that the suite gets the same `vscode` object as the extension.
  const outfile = path.join(root, '.cache', 'editor-suite.js');
  await build({
    entryPoints: [path.join(root, 'test', 'editor', 'suite.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    external: ['vscode'],
  });
  const samples = readdirSync(path.join(root, 'media', 'samples'));
  await runInExtensionHost(outfile, { files: Object.fromEntries(samples.map((name) => [name, sample(name)])) });
});

// Gives the unit tests a command line of their own, without vocabularies, so that they need no earlier build.
import path from 'node:path';
import { build } from 'esbuild';
import { root } from '../../../scripts/run.mjs';

export default async function buildCli(project) {
  const outfile = path.join(root, '.cache', 'unit', 'cli.js');
  await build({
    entryPoints: [path.join(root, 'src/cli/main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
  });
  project.provide('cli', outfile);
}

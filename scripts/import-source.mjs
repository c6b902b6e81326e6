import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { root } from './run.mjs';

/** Imports a TypeScript module of the project into a script. */
export async function importSource(entry) {
  const outfile = path.join(root, '.cache', 'source', `${entry.replace(/\W/g, '-')}.cjs`);
  await build({
    entryPoints: [path.join(root, entry)],
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    logLevel: 'error',
  });
  return (await import(pathToFileURL(outfile).href)).default;
}

// Builds dist/. `--dev` is the quick build: unminified, with source maps, without type declarations.

import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { thirdPartyNotices } from './scripts/notices.mjs';
import { root, runTool } from './scripts/run.mjs';
import { buildVocabularies } from './scripts/vocabulary.mjs';

const { dev } = parseArgs({ options: { dev: { type: 'boolean', default: false } } }).values;
process.chdir(root);

const apiEntry = 'src/anthropic/index.ts';

/** Keeps the SDK out of start-up: `await import('../anthropic')` becomes a `require` of dist/api.js. */
const lazyApi = {
  name: 'lazy-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\/anthropic(\/index(\.[jt]s)?)?$/ }, ({ path: specifier, resolveDir, kind }) => {
      if (!path.resolve(resolveDir, specifier).startsWith(path.resolve(path.dirname(apiEntry)))) return undefined;
      if (kind === 'dynamic-import') return { path: './api.js', external: true };
      return { errors: [{ text: `Load ${apiEntry} with "await import()", or import only its types.` }] };
    });
    bundler.onResolve({ filter: /^@anthropic-ai\/sdk/ }, () => ({
      errors: [{ text: `Only ${apiEntry} may bundle the SDK. Use "import type" here.` }],
    }));
  },
};

/** Does the same for other heavy packages: `await import()` of what `filter` matches loads dist/NAME.js. */
function lazyBundle(name, filter, packages) {
  return {
    name: `lazy-${name}`,
    setup(bundler) {
      bundler.onResolve({ filter }, ({ kind }) =>
        kind === 'dynamic-import' ? { path: `./${name}.js`, external: true } : undefined,
      );
      bundler.onResolve({ filter: packages }, ({ path: specifier }) => ({
        errors: [{ text: `Only dist/${name}.js may hold ${specifier}. Load its entry with "await import()".` }],
      }));
    },
  };
}

const lazySyntax = lazyBundle('syntax', /\/readers\/source$/, /^@lezer\//);
const lazyMcp = lazyBundle('mcp', /\/mcp\/server$/, /^@modelcontextprotocol\//);

/** Where each is loaded from. */
const LATE_MODULES = { yaml: './yaml.js', 'node:http': 'node:http', 'node:https': 'node:https' };

/** Few runs need these modules, so each of their functions is replaced by one that first requires the module. */
const lateModules = {
  name: 'late-modules',
  setup(bundler) {
    bundler.onResolve({ filter: /./, namespace: 'late' }, ({ path: file }) => ({ path: file, external: true }));
    bundler.onResolve({ filter: new RegExp(`^(${Object.keys(LATE_MODULES).join('|')})$`) }, ({ path: name }) => ({
      path: name,
      namespace: 'late',
    }));
    bundler.onLoad({ filter: /./, namespace: 'late' }, async ({ path: name }) => ({
      contents: Object.entries(await import(name))
        .filter(([key, value]) => /^[a-z]/.test(key) && typeof value === 'function')
        .map(([key]) => `export const ${key} = (...args) => require('${LATE_MODULES[name]}').${key}(...args);`)
        .join('\n'),
    }));
  },
};

/** The shared page has no editor: it gets a host of its own, and leaves out the controls, which it does not use. */
const withoutEditor = {
  name: 'without-editor',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/host$/ }, () => ({ path: path.resolve('webview/page/host.ts') }));
    bundler.onResolve({ filter: /^\.\/controls$/ }, () => ({
      path: path.resolve('webview/controls.tsx'),
      sideEffects: false,
    }));
  },
};

const browser = { platform: 'browser', format: 'iife', target: 'es2023' };
const node = { platform: 'node', format: 'cjs', target: 'node20', supported: { 'dynamic-import': false } };
const native = { '@noble/hashes/sha2': './src/node/sha256.ts', fflate: 'node:zlib' };
const withoutSdk = { ...node, alias: native, plugins: [lazyApi, lazySyntax, lazyMcp, lateModules] };
const bundles = [
  { name: 'cli', entry: 'src/cli/main.ts', ...withoutSdk, banner: { js: '#!/usr/bin/env node' } },
  { name: 'extension', entry: 'src/extension/main.ts', ...withoutSdk, external: ['vscode'] },
  { name: 'worker', entry: 'src/extension/worker/main.ts', ...withoutSdk },
  { name: 'reader', entry: 'src/node/reader-thread.ts', ...withoutSdk },
  { name: 'index', entry: 'src/library.ts', ...withoutSdk },
  { name: 'api', entry: apiEntry, ...node },
  { name: 'o200k', entry: 'src/node/o200k.ts', ...node, charset: 'utf8' },
  { name: 'syntax', entry: 'src/core/readers/source/index.ts', ...node },
  { name: 'yaml', entry: 'yaml', ...node },
  { name: 'mcp', entry: 'src/mcp/server.ts', ...node },
  { name: 'webview', entry: 'webview/main.tsx', ...browser },
  // It is copied into every shared page, so it never has a source map or a comment that names a file.
  {
    name: 'page',
    entry: 'webview/page/main.tsx',
    ...browser,
    plugins: [withoutEditor],
    minify: true,
    sourcemap: false,
  },
];

await mkdir('dist', { recursive: true });
// The vocabularies stay: they are slow to compile, and `buildVocabularies` replaces them when they are stale.
for (const name of await readdir('dist')) if (name !== 'vocabulary') await rm(`dist/${name}`, { recursive: true });

const results = await Promise.all(
  bundles.map(({ name, entry, ...options }) =>
    build({
      entryPoints: { [name]: entry },
      outdir: 'dist',
      bundle: true,
      minify: !dev,
      sourcemap: dev,
      metafile: true,
      // The `main` of jsonc-parser is a UMD file whose inner requires a bundler cannot follow.
      mainFields: ['module', 'main'],
      logLevel: 'warning',
      ...options,
    }),
  ),
).catch((error) => {
  if (!error.errors) throw error;
  process.exit(1); // esbuild has printed them
});

const vocabularyNotices = (await buildVocabularies('dist'))
  ? [`The token vocabularies of ctok (MIT)\n\n${(await readFile('dist/vocabulary/LICENSE', 'utf8')).trim()}`]
  : [];
const metafiles = results.map(({ metafile }) => metafile);
await writeFile('dist/THIRD-PARTY-NOTICES', thirdPartyNotices(metafiles, vocabularyNotices));
if (!dev) runTool('typescript', 'tsc', ['--project', 'tsconfig.library.json']);

import { build } from 'esbuild';

await build({
  entryPoints: { cli: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  // jsonc-parser's UMD entry bundles without complaint and then crashes on load.
  mainFields: ['module', 'main'],
});

// Builds the extension and packs it for installing.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { readJson, root, runNode, runTool } from './run.mjs';

const { name, version } = readJson(path.join(root, 'package.json'));
export const vsixPath = path.join(root, `${name}-${version}.vsix`);

/** VS Code's extension page loads only web addresses, so local images are dropped and local links become text. */
function withoutLocalLinks(markdown) {
  return markdown
    .replace(/!\[[^\]]*\]\((?!https:)[^)]*\)\n*/g, '')
    .replace(/\[([^\]]*)\]\((?!https?:|#)[^)]*\)/g, '$1');
}

export function buildVsix() {
  runNode(['esbuild.mjs']);
  const readme = 'dist/extension-page.md';
  const source = path.join(root, 'README.md');
  writeFileSync(path.join(root, readme), withoutLocalLinks(readFileSync(source, 'utf8')));
  const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  runTool('@vscode/vsce', 'vsce', ['package', ...flags, '--readme-path', readme, '--out', vsixPath], { stdio: 'pipe' });
}

// `npm run lint:workflows`: checks the GitHub Actions workflows that the manual shows, with actionlint.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { root, run } from './run.mjs';
import { ensureActionlint } from './test-tools.mjs';

const pages = readdirSync(path.join(root, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => path.join('docs', name));
const workflows = ['README.md', ...pages].flatMap((page) => {
  const text = readFileSync(path.join(root, page), 'utf8');
  return (
    [...text.matchAll(/(?<=^```ya?ml\r?\n)[^]*?(?=^```)/gm)]
      .filter(([block]) => /^(on|jobs):/m.test(block))
      // Blank lines stand for the text above, so that actionlint gives the page's own line numbers.
      .map((match) => ({ page, input: text.slice(0, match.index).replace(/[^\n]/g, '') + match[0] }))
  );
});
if (workflows.length === 0) throw new Error('The manual shows no workflow, so nothing was checked.');

const actionlint = ensureActionlint();
for (const { page, input } of workflows) {
  run(actionlint, ['-stdin-filename', page, '-'], { input, stdio: 'pipe' });
  console.log(`The workflow in ${page} passes actionlint.`);
}

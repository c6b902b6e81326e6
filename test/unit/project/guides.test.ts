// Runs every `$ prefix-lens` line of the README and the manual on the samples, and compares what the page shows under it.
// After a change of wording or figures, `npm run build` and then `npx vitest run guides --update` rewrite the pages' output.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, test } from 'vitest';
import { root } from '../../../scripts/run.mjs';
import { sandbox } from '../support/sandbox';

const PAGE_COLUMNS = 110;
const guides = readdirSync(path.join(root, 'docs/guides')).map((name) => `docs/guides/${name}`);
const vocabularies = path.join(root, 'dist/vocabulary');

/** Breaks a long sentence between words, keeping its indent, so that the page needs no scrolling. */
function wrapped(line: string): string {
  const hasColumns = /\S {2,}\S| → /.test(line);
  if (hasColumns || line.length <= PAGE_COLUMNS) return line;
  const end = line.lastIndexOf(' ', PAGE_COLUMNS);
  return `${line.slice(0, end).trimEnd()}\n${wrapped(/^ */.exec(line)![0] + line.slice(end + 1))}`;
}

/** Returns a function that runs one line in a copy of the samples, and gives what a terminal would show. */
function terminal() {
  const box = sandbox();
  const cli = path.join(box.root, 'cli.js');
  // The guides start in the samples' folder, and the README in the checkout.
  for (const folder of ['.', 'media/samples'])
    cpSync(path.join(root, 'media/samples'), box.path(folder), { recursive: true });
  cpSync(inject('cli'), cli);
  if (existsSync(vocabularies)) cpSync(vocabularies, path.join(box.root, 'vocabulary'), { recursive: true });
  let lastStatus: number | null = null;
  return (line: string) => {
    if (line === 'echo $?') return String(lastStatus);
    const [command, file] = line.split(' > ');
    const [program, ...args] = command.split(' ');
    expect(program).toBe('prefix-lens');
    const options = { cwd: box.path('.'), env: { HOME: box.root, USERPROFILE: box.root }, encoding: 'utf8' } as const;
    const { status, stdout, stderr } = spawnSync(process.execPath, [cli, ...args], options);
    expect([0, 1], stderr).toContain(status);
    lastStatus = status;
    if (file) box.write({ [file]: stdout });
    return (stderr + (file ? '' : stdout)).trimEnd().split('\n').map(wrapped).join('\n');
  };
}

/** Each command with the first line under it, without what depends on the token counter. */
const headlinesOf = (page: string) =>
  page.match(/^\$ .*\n.*/gm)!.map((lines) => lines.replace(/\d[\d,.]*\d|\d|counted offline|estimated/g, '_'));

test.each(['README.md', 'docs/policies.md', 'docs/report.md', ...guides])(
  '%s shows what its commands print',
  async (page) => {
    const file = path.join(root, page);
    const written = readFileSync(file, 'utf8');
    const run = terminal();
    expect(written).toContain('```console\n$ prefix-lens ');
    const rerun = written.replace(/(?<=```console\n)[^]*?(?=\n```\n)/g, (block) =>
      [...block.matchAll(/^\$ (.*)/gm)].map(([prompt, line]) => `${prompt}\n${run(line)}`.trimEnd()).join('\n'),
    );
    // A build without the vocabularies estimates its token counts, which changes figures and the order of rows.
    if (existsSync(vocabularies)) await expect(rerun).toMatchFileSnapshot(file);
    else expect(headlinesOf(rerun)).toEqual(headlinesOf(written));
  },
);

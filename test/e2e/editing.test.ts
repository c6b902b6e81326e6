import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { sample } from '../support/profile.mjs';

const request = sample('request-with-breakpoints.json');
const lineOf = (text: string) => request.split('\n').findIndex((line) => line.includes(text)) + 1;
const misordered = request.replace('"ttl": "1h"', '"ttl": "5m"').replace(/"ttl": "5m"(?![^]*"ttl")/, '"ttl": "1h"');
const prompt = `---\nmodel: claude-sonnet-5\n---\nHello {{name}}.\n${'Keep every answer short and polite. '.repeat(200)}`;
const editor = useEditor({
  files: {
    'request.json': request,
    'saved/order.json': misordered,
    'saved/greet.prompt': prompt,
    'build/order.json': misordered,
    '.gitignore': 'build\n',
  },
});
const preview = () => editor().webview().getByRole('main').innerText();

test('a breakpoint has a hover, a lens and a mark in the gutter', async () => {
  await editor().openFile('request.json');
  await expect.poll(() => editor().statusBarText()).toMatch(/3\.\d+k tokens · >99% cached/);
  await editor().goTo(lineOf('cache_control'));
  await expect
    .poll(() => editor().codeLenses())
    .toContainEqual(expect.stringMatching(/^Breakpoint 1 · [\d,]+ tokens · 1h · cached/));
  expect(await editor().hover('cache_control')).toMatch(
    /Breakpoint 1 of 3[^]*Minimum on Sonnet 5: 1,024[^]*1 hour[^]*Write \$[\d.]+ · read \$/,
  );
  expect(await editor().hover('You assist')).toMatch(/tokens · system[^]*Offset [\d,]+ to[^]*Covered by breakpoint 1/);
  await expect
    .poll(() => editor().page.locator('.glyph-margin-widgets [class*=TextEditorDecorationType]').count())
    .toBeGreaterThan(5);
});

test('typing before a breakpoint warns in the text and in the preview, and undo clears it', async () => {
  await editor().runCommand('Prefix Lens: Preview Trims');
  await editor().webview().getByRole('tab', { name: 'Request' }).click();
  await expect.poll(preview).toContain('Breakpoint 1');
  await editor().openFile('request.json');
  await editor().goTo(lineOf("This week's notes"), 18);
  await editor().type('X');
  await expect.poll(() => editor().squiggles('warning').count()).toBe(1);
  await expect.poll(preview).toMatch(/This edit loses breakpoints 2 and 3: [\d,]+ tokens are written again, \$/);
  await editor().undo();
  await expect.poll(() => editor().squiggles('warning').count()).toBe(0);
  await expect.poll(preview).not.toContain('This edit loses');
});

test('half-typed JSON keeps the last preview, and says that it is stale', async () => {
  await editor().type('"');
  await expect.poll(preview).toMatch(/Stale[^]*Breakpoint 1/);
  await editor().undo();
  await expect.poll(preview).not.toContain('Stale');
});

test('the warning survives saving, until the edit is accepted', async () => {
  await editor().type('X');
  await editor().save();
  await expect
    .poll(() => editor().problems())
    .toEqual([
      expect.stringMatching(new RegExp(`This edit loses.*line ${lineOf("This week's notes")} and character 18`)),
    ]);
  await editor().quickFix('Accept as baseline');
  await expect.poll(() => editor().problems()).toEqual([]);
});

test('a run on the workspace finds what is not open, and leaves out what git ignores', async () => {
  await editor().closeAll();
  await editor().runCommand('Prefix Lens: Run Diagnostics on Workspace');
  await expect.poll(() => editor().notifications()).toContain('1 error, 1 warning in 3 files.');
  await expect
    .poll(() => editor().problems())
    .toEqual([
      expect.stringContaining('one-hour breakpoint follows'),
      expect.stringContaining('fixed text follow {{name}}'),
    ]);
});

test('a saved prompt goes from squiggle through quick fix to clean', async () => {
  await editor().openFile('saved/order.json');
  await editor().goTo(misordered.split('\n').findIndex((line) => line.includes('"1h"')) + 1, 14);
  await expect.poll(() => editor().squiggles('error').count()).toBeGreaterThan(0);
  await editor().quickFix('Make the earlier breakpoints one hour');
  await expect.poll(() => editor().problems()).toEqual([expect.stringContaining('fixed text follow')]);
});

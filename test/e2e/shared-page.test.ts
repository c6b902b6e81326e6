import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../../scripts/run.mjs';
import { ensureChromium } from '../../scripts/test-tools.mjs';
import { removeFolder, temporaryFolder, writeFiles } from '../support/profile.mjs';
import { MARKER, markedLog } from '../unit/support/marked-log';
import { logText } from '../unit/support/requests';

/** Writes the page with the built command line, and opens it with no network. */
async function open(log: string, ...flags: string[]) {
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  writeFiles(folder, { [`${MARKER}/${MARKER}.jsonl`]: log });
  const args = [path.join(root, 'dist/cli.js'), 'report', MARKER, '--html', 'page.html', ...flags];
  execFileSync(process.execPath, args, { cwd: folder, env: { HOME: folder, USERPROFILE: folder }, stdio: 'pipe' });
  const browser = await chromium.launch({ executablePath: ensureChromium() });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ offline: true, viewport: { width: 700, height: 900 } });
  const [requests, errors]: string[][] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', ({ message }) => errors.push(message));
  // A load that the page's policy blocks shows only here.
  page.on('console', (message) => errors.push(message.text()));
  const file = path.join(folder, 'page.html');
  await page.goto(pathToFileURL(file).href, { waitUntil: 'networkidle' });
  expect({ requests, errors }).toEqual({ requests: [pathToFileURL(file).href], errors: [] });
  return { page, html: readFileSync(file, 'utf8') };
}

test('the page shows the spend, the saving and the layers, and holds nothing of the log', async () => {
  const { page, html } = await open(logText(markedLog()));
  expect(html.toLowerCase()).not.toContain(MARKER);
  const text = await page.locator('main').innerText();
  expect(text).toMatch(/Save about \$[\d.,]+ in 30 days projection/);
  for (const part of [
    'These costs are simulated',
    'Spend by day',
    'Prompt 2',
    'Tool order changed',
    'As it could be sent',
  ])
    expect(text).toContain(part);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(700);
});

test('a name that looks like markup stays text', async () => {
  const heading = 'A </script><img src=x.png>';
  const { page } = await open(logText(markedLog({ heading })), '--with-names');
  expect(await page.getByRole('table', { name: 'Spend by prompt' }).innerText()).toContain(heading);
});

// Runs the editor as code-server, seen through headless Chromium.
import { chromium } from 'playwright-core';
import { startCodeServer } from '../../scripts/code-server.mjs';
import { ensureChromium, ensureCodeServer } from '../../scripts/test-tools.mjs';

const isGalleryNotice = (line) => String(line).includes('additional builtin extensions');

async function start(profile, { vsix, trusted = true, viewport }) {
  const executablePath = ensureChromium();
  const server = await startCodeServer(ensureCodeServer(), {
    profile: profile.folder,
    env: profile.env,
    vsix,
    auth: 'none',
    flags: trusted ? ['--disable-workspace-trust'] : [],
  });
  const browser = await chromium.launch({
    executablePath,
    // Nothing but the editor's own server is reachable.
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  const page = await browser.newPage({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
  const stop = () => browser.close().finally(() => server.stop());
  return { server, page, stop };
}

export async function openWindow(profile, options) {
  const { server, page, stop } = await start(profile, options);
  await page.goto(server.address(profile.workspace, options.file && { openFile: options.file }));
  return { page, stop };
}

export async function runSuite(profile, paths) {
  const { server, page, stop } = await start(profile, {});
  try {
    // The workbench reports an extension test's output and result to these two functions.
    const exitCode = await new Promise((resolve, reject) => {
      Promise.all([
        page.exposeFunction('codeAutomationLog', (_level, args) => isGalleryNotice(args[0]) || console.log(...args)),
        page.exposeFunction('codeAutomationExit', resolve),
      ])
        .then(() => page.goto(server.address(profile.workspace, paths)))
        .catch(reject);
    });
    if (exitCode !== 0) throw new Error(`The extension-host suite ended with ${exitCode}.`);
  } finally {
    await stop();
  }
}

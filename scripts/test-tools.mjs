// Chooses the editor, browser and linter that the checks drive, and installs them where they are missing.
import { existsSync } from 'node:fs';
import { obtainCodeServer } from './code-server.mjs';
import { obtainProgram } from './conda-forge.mjs';
import { findOnPath, run } from './run.mjs';

/** Desktop VS Code, unless code-server is asked for or there is no display to open a window on. */
export function usesCodeServer() {
  const headless = process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY;
  return headless || Boolean(process.env.PREFIX_LENS_CODE_SERVER) || process.env.PREFIX_LENS_EDITOR === 'code-server';
}

export function ensureCodeServer() {
  const found = obtainCodeServer();
  if (found) return found;
  throw new Error('The editor tests need code-server. Put it or micromamba on PATH, or set PREFIX_LENS_CODE_SERVER.');
}

export function ensureActionlint() {
  const found = obtainProgram('actionlint');
  if (found) return found;
  throw new Error("The check of the manual's workflows needs actionlint. Put it or micromamba on PATH.");
}

export function ensureChromium() {
  const macChrome = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  const found =
    process.env.PREFIX_LENS_CHROMIUM ??
    findOnPath('chromium', 'chromium-browser', 'google-chrome') ??
    (existsSync(macChrome) ? macChrome : undefined);
  if (found) return found;
  if (process.getuid?.() !== 0 || !findOnPath('apt-get')) {
    throw new Error('The editor tests need Chromium or Chrome. Put it on PATH, or set PREFIX_LENS_CHROMIUM.');
  }
  console.log('Installing Chromium with apt-get');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], { env });
  run('apt-get', ['install', '-y', '-qq', 'chromium'], { env });
  return findOnPath('chromium');
}

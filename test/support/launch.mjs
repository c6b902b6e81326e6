// Starts a real editor on a fresh profile. Any number can run at once.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/run.mjs';
import { usesCodeServer } from '../../scripts/test-tools.mjs';
import { vsixPath } from '../../scripts/vsix.mjs';
import { EditorPage, themes } from './editor-page.mjs';
import * as inBrowser from './in-browser.mjs';
import * as onDesktop from './on-desktop.mjs';
import { createProfile, removeFolder } from './profile.mjs';

const driver = usesCodeServer() ? inBrowser : onDesktop;

/**
 * Opens an editor with the packaged extension installed. End it with `close()`.
 *
 * @param {object} [options]
 * @param {Record<string, string | Uint8Array>} [options.files] the workspace, by relative path
 * @param {Record<string, string | Uint8Array>} [options.homeFiles] the home folder, likewise
 * @param {string} [options.opens] a file of the workspace that the editor is started on
 * @param {Record<string, unknown>} [options.settings] user settings
 * @param {Record<string, string>} [options.env] variables for the extension host
 * @param {boolean} [options.trusted] false opens the workspace in Restricted Mode
 * @param {keyof typeof themes} [options.theme]
 * @param {{ width: number, height: number }} [options.viewport]
 */
export async function launchEditor(options = {}) {
  const { trusted, theme = 'dark', viewport = { width: 1440, height: 900 } } = options;
  if (!existsSync(vsixPath)) throw new Error(`${vsixPath} is missing. Run "npm run package" first.`);
  const settings = { 'workbench.colorTheme': themes[theme].id, ...options.settings };
  const profile = createProfile({ ...options, settings });
  const file = options.opens && path.join(profile.workspace, options.opens);
  const { page, stop } = await driver.openWindow(profile, { vsix: vsixPath, trusted, viewport, file });
  const editor = new EditorPage(page, profile, () => stop().finally(() => removeFolder(profile.folder)));
  try {
    await editor.waitUntilReady();
  } catch (error) {
    await editor.close();
    throw error;
  }
  return editor;
}

/** Runs a CommonJS module that exports `run()` inside the extension host, and throws if it fails. */
export async function runInExtensionHost(suitePath, options = {}) {
  const profile = createProfile(options);
  try {
    await driver.runSuite(profile, { extensionDevelopmentPath: path.resolve(root), extensionTestsPath: suitePath });
  } finally {
    removeFolder(profile.folder);
  }
}

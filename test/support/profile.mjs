// A throwaway home, editor profile and workspace, so that no test sees the developer's own.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { root } from '../../scripts/run.mjs';

const quietSettings = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.editor.enablePreview': false,
  'workbench.editor.revealIfOpen': true,
  'workbench.reduceMotion': 'on',
  // Pinned parent rows and their shadow lie over a tree's first rows, and take the clicks meant for them.
  'workbench.tree.enableStickyScroll': false,
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'chat.disableAIFeatures': true,
  // The editor's own git would work on a test's repository while the test does.
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'extensions.ignoreRecommendations': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'security.workspace.trust.startupPrompt': 'never',
  'files.autoSave': 'off',
  // What a test types is what the file gets.
  'editor.autoClosingBrackets': 'never',
  'editor.autoClosingQuotes': 'never',
  'editor.quickSuggestions': { other: 'off', comments: 'off', strings: 'off' },
  'editor.suggestOnTriggerCharacters': false,
};

/** The text of a file in media/samples. */
export function sample(name) {
  return readFileSync(path.join(root, 'media', 'samples', name), 'utf8');
}

export function temporaryFolder() {
  return realpathSync(mkdtempSync(path.join(tmpdir(), 'prefix-lens-')));
}

export function removeFolder(folder) {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Writes `{ 'relative/path': content }` under `folder`. */
export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

export function createProfile({ files = {}, homeFiles = {}, settings = {}, env = {} }) {
  const folder = temporaryFolder();
  const home = path.join(folder, 'home');
  const workspace = path.join(folder, 'workspace');
  writeFiles(workspace, files);
  writeFiles(home, homeFiles);

  const current = { ...quietSettings };
  const updateSettings = (changes) =>
    writeFiles(folder, { 'data/User/settings.json': JSON.stringify(Object.assign(current, changes)) });
  updateSettings(settings);

  // An allow-list, so that no key, log folder or running editor of the developer's is inherited.
  const needed =
    /^(PATH|PATHEXT|LANG|TMPDIR|TE?MP|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|SYSTEMROOT|COMSPEC)$/i;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => needed.test(name)));
  return { folder, home, workspace, updateSettings, env: { ...inherited, HOME: home, USERPROFILE: home, ...env } };
}

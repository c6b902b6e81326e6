// Runs the editor as desktop VS Code, which @vscode/test-electron downloads into .vscode-test.
import path from 'node:path';
import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath, runTests } from '@vscode/test-electron';
import { _electron as electron } from 'playwright-core';
import { run } from '../../scripts/run.mjs';

const profileFlags = ({ folder }) => [
  `--user-data-dir=${path.join(folder, 'data')}`,
  `--extensions-dir=${path.join(folder, 'extensions')}`,
];

export async function openWindow(profile, { vsix, trusted = true, viewport, file }) {
  const executablePath = await downloadAndUnzipVSCode();
  const { env, workspace } = profile;
  const commandLine = resolveCliPathFromVSCodeExecutablePath(executablePath);
  run(commandLine, [...profileFlags(profile), '--install-extension', vsix], { env, stdio: 'pipe' });
  const flags = ['--no-sandbox', '--skip-welcome', '--skip-release-notes', '--use-inmemory-secretstorage'];
  if (trusted) flags.push('--disable-workspace-trust');
  const app = await electron.launch({
    executablePath,
    env,
    args: [...profileFlags(profile), ...flags, workspace, ...(file ? [file] : [])],
  });
  const page = await app.firstWindow();
  await page.setViewportSize(viewport);
  return { page, stop: () => app.close() };
}

export async function runSuite(profile, paths) {
  await runTests({
    ...paths,
    launchArgs: [profile.workspace, ...profileFlags(profile), '--use-inmemory-secretstorage'],
    // runTests lays these over its own environment, so the developer's variables are unset by name.
    extensionTestsEnv: {
      ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
      ...profile.env,
    },
  });
}

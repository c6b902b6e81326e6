// `npm start`: installs, builds and opens the extension on a sample, in whichever editor the machine has.
import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { obtainCodeServer, startCodeServer } from './code-server.mjs';
import { findOnPath, installDependencies, root, run, runNode } from './run.mjs';
import { buildVsix, vsixPath } from './vsix.mjs';

const samples = path.join(root, '.cache', 'samples');
const sample = path.join(samples, 'support-day.jsonl.gz');

function openOnDesktop(code) {
  runNode(['esbuild.mjs']);
  run(code, ['--new-window', `--extensionDevelopmentPath=${path.resolve(root)}`, samples, sample]);
  console.log('Opened the sample in a new VS Code window.');
}

async function serveInBrowser(codeServer) {
  buildVsix();
  const profile = path.join(root, '.cache', 'start');
  const settings = path.join(profile, 'data', 'User', 'settings.json');
  if (!existsSync(settings)) {
    const firstSettings = {
      // The preview works in Restricted Mode, and the question would cover it.
      'security.workspace.trust.startupPrompt': 'never',
      'editor.unicodeHighlight.nonBasicASCII': false,
      // The preview needs the room that the chat panel would take.
      'chat.disableAIFeatures': true,
      'workbench.secondarySideBar.defaultVisibility': 'hidden',
    };
    mkdirSync(path.dirname(settings), { recursive: true });
    writeFileSync(settings, JSON.stringify(firstSettings, null, 2));
  }
  const password = randomBytes(12).toString('hex');
  const env = { ...process.env, PASSWORD: password, HASHED_PASSWORD: undefined };
  const server = await startCodeServer(codeServer, { profile, vsix: vsixPath, auth: 'password', env });
  console.log(
    `\nOpen      ${server.address(samples, { openFile: sample })}\nPassword  ${password}\n\nCtrl+C stops it.`,
  );
}

function sayWhatToInstall() {
  runNode(['esbuild.mjs']);
  runNode(['dist/cli.js', 'recommend', path.relative(root, sample), '--lossless']);
  console.log(`
That was the command line's answer for the sample. To see it in an editor, install one of these and run "npm start" again:
  VS Code      https://code.visualstudio.com/download, with its "code" command on PATH
  code-server  VS Code in a browser, with its "code-server" command on PATH
  micromamba   or mamba or conda, with which "npm start" gets code-server by itself`);
}

function tryToObtainCodeServer() {
  try {
    return obtainCodeServer();
  } catch (error) {
    console.error(`Could not get code-server: ${error.message}`);
    return undefined;
  }
}

installDependencies();
cpSync(path.join(root, 'media', 'samples'), samples, { recursive: true });
const code = findOnPath('code');
const codeServer = code ? undefined : tryToObtainCodeServer();
if (code) openOnDesktop(code);
else if (codeServer) await serveInBrowser(codeServer);
else sayWhatToInstall();

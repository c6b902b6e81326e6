// Finds and starts code-server, which is VS Code in a browser.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { obtainProgram } from './conda-forge.mjs';
import { run } from './run.mjs';

/** Undefined if there is none, and no program to install it with. */
export function obtainCodeServer() {
  const named = process.env.PREFIX_LENS_CODE_SERVER;
  if (!named) return obtainProgram('code-server');
  // The variable names the program, or the folder that it is installed in.
  const program = [path.join(named, 'bin', 'code-server'), named].find((file) => existsSync(file));
  if (!program) throw new Error(`PREFIX_LENS_CODE_SERVER names ${named}, which does not exist.`);
  return path.resolve(program);
}

/** conda-forge's launcher breaks on spaces in paths and takes any Node.js on PATH, so run what it would run. */
function commandLine(program) {
  const node = path.join(program, '..', 'node');
  const entry = path.join(program, '..', '..', 'share', 'code-server', 'out', 'node', 'entry.js');
  return existsSync(node) && existsSync(entry) ? [node, entry] : [program];
}

/**
 * Starts `program` on a free loopback port with `vsix` installed, and resolves once it listens.
 * The folder `profile` holds its settings and extensions. `auth` is 'password' (read from `env.PASSWORD`) or 'none'.
 */
export async function startCodeServer(program, { profile, vsix, auth, flags = [], env = process.env }) {
  const [command, ...entry] = commandLine(program);
  const options = { cwd: profile, env: { ...env, EXTENSIONS_GALLERY: '{}' } };
  const common = [...entry, '--config', 'config.yaml', '--user-data-dir', 'data', '--extensions-dir', 'extensions'];
  if (vsix) run(command, [...common, '--install-extension', vsix, '--force'], { ...options, stdio: 'pipe' });

  const serverFlags = ['--auth', auth, '--bind-addr', '127.0.0.1:0', '--disable-telemetry', '--disable-update-check'];
  // In a process group of its own, so that its extension hosts end with it.
  const server = spawn(command, [...common, ...serverFlags, ...flags], { ...options, detached: true });
  const ended = once(server, 'exit');
  const kill = () => {
    process.off('exit', kill);
    if (server.pid && server.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGKILL');
  };
  process.on('exit', kill);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.off(signal, exitOnSignal).once(signal, exitOnSignal);
  }

  let output = '';
  const origin = await new Promise((resolve, reject) => {
    const read = (chunk) => {
      output += chunk;
      const listening = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output);
      if (listening) resolve(listening[1]);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    ended.then(() => reject(new Error(`code-server ended before it listened:\n${output}`)), reject);
  });

  return {
    /** The address that opens `folder`. Each `payload` entry is a workbench option and the path it takes. */
    address(folder, payload = {}) {
      const remote = origin.replace('http:', 'vscode-remote:');
      const entries = Object.entries(payload).map(([key, file]) => [key, remote + pathToFileURL(file).pathname]);
      return `${origin}/?folder=${encodeURIComponent(folder)}&payload=${encodeURIComponent(JSON.stringify(entries))}`;
    },
    async stop() {
      kill();
      await ended;
    },
  };
}

/** A signal ends Node.js without its 'exit' event, which would leave the server running. */
function exitOnSignal(signal) {
  process.exit(128 + constants.signals[signal]);
}

// `npm run test:agents [-- CLIENT…]`: installs the newest release of each coding agent, and checks us against it.
// With AGENTS_FOLDER, the clients are installed there and kept for the next run.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readlinkSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { CLIENTS } from './clients.mjs';

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CLIENTS);
if (names.some((name) => !CLIENTS[name])) throw new Error(`The clients are ${Object.keys(CLIENTS).join(', ')}.`);
if (process.platform !== 'linux') throw new Error('A client runs only in a network namespace, which needs Linux.');
if (parseInt(process.versions.node) < 22) throw new Error('Some of the clients need Node.js 22.19 or later.');

const scratch = mkdtempSync(path.join(tmpdir(), 'prefix-lens-agents-'));
const succeeds = (program, args, options) => spawnSync(program, args, { stdio: 'inherit', ...options }).status === 0;

function passes(name) {
  const folder = path.resolve(process.env.AGENTS_FOLDER ?? scratch, name);
  mkdirSync(folder, { recursive: true });
  const install = ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  // The namespace of processes ends whatever a client leaves running.
  const unshare = ['--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const check = [path.join(import.meta.dirname, 'check.mjs'), name, folder, scratch, readlinkSync('/proc/self/ns/net')];
  return (
    succeeds('npm', [...install, `${CLIENTS[name].package}@latest`]) &&
    succeeds('unshare', [...unshare, process.execPath, ...check], { env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' } })
  );
}

const failed = names.filter((name) => !passes(name));
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(', ')}. The logs and ledgers are in ${scratch}.`);
  process.exitCode = 1;
} else rmSync(scratch, { recursive: true });

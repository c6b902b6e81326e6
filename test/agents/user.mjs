// A made-up user of one client, with a new home folder, a project of two files and a stand-in.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from '../support/profile.mjs';
import { startStandIn } from './stand-in.mjs';

const RUN_TIMEOUT_MS = 180_000;
export const DUMMY_KEY = 'dummy-key-for-tests';

/** `setting` is what the client's `setUp` is to add to the usual settings. */
export async function newUser(client, { modules, scratch }, setting) {
  const home = mkdtempSync(path.join(scratch, 'home-'));
  const project = path.join(home, 'project');
  mkdirSync(project);
  const lines = (name) => Array.from({ length: 150 }, (_, line) => `Line ${line} of the ${name} file.\n`).join('');
  writeFiles(project, { 'a.txt': lines('first'), 'b.txt': lines('second') });
  const standIn = await startStandIn();
  const bareEnv = { HOME: home, TMPDIR: home, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` };
  const { env, files } = client.setUp(standIn.url, setting);
  const write = (more) =>
    writeFiles(
      home,
      Object.fromEntries(
        Object.entries(more).map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
      ),
    );
  write(files);
  const start = (program, args, more) =>
    promisify(execFile)(program, args, {
      cwd: project,
      env: { ...bareEnv, ...more },
      timeout: RUN_TIMEOUT_MS,
      maxBuffer: 1e8,
    });
  const run = async (...args) => {
    const running = start(path.join(modules, client.program), args, env);
    running.child.stdin.end();
    return (await running).stdout;
  };
  return {
    home,
    project,
    ledger: standIn.ledger,
    run,
    write,
    /** Changes the client's settings from here on. */
    set: (changed) => write(client.setUp(standIn.url, changed).files),
    /** Runs the client, and returns the calls that it made. */
    async play(episode, args, script = []) {
      Object.assign(standIn, { episode, script: [...script] });
      const before = standIn.ledger.calls.length;
      this.output = await run(...args);
      const calls = standIn.ledger.calls.slice(before);
      assert.ok(
        calls.length > 0 && standIn.script.length === 0,
        `${episode} was not played to its end: ${this.output}`,
      );
      return calls;
    },
    async ask(...args) {
      const cli = path.join(import.meta.dirname, '../../dist/cli.js');
      return JSON.parse((await start(process.execPath, [cli, ...args, '--json'])).stdout);
    },
  };
}

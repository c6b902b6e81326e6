// Checks one client. main.mjs starts this in a network namespace of its own, and it refuses to run anywhere else.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import path from 'node:path';
import { CLIENTS } from './clients.mjs';
import { SETTINGS } from './settings.mjs';
import { USED_PERCENT } from './stand-in.mjs';
import { newUser } from './user.mjs';

const [name, folder, scratch, outerNamespace] = process.argv.slice(2);
assert.ok(outerNamespace && readlinkSync('/proc/self/ns/net') !== outerNamespace, 'This needs a network namespace.');
execFileSync('ip', ['link', 'set', 'lo', 'up']);
assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'The namespace must have nothing but loopback.');

const [client, modules] = [CLIENTS[name], path.join(folder, 'node_modules')];
const { version } = JSON.parse(readFileSync(path.join(modules, client.package, 'package.json'), 'utf8'));
const userWith = (setting) => newUser(client, { modules, scratch }, setting);

async function totalsAndMisses() {
  const user = await userWith();
  const { ledger } = user;
  await client.live(user);
  writeFileSync(path.join(scratch, `${name}.ledger.json`), JSON.stringify({ home: user.home, calls: ledger.calls }));
  assert.ok(
    ledger.calls.some(({ purpose }) => purpose === 'compaction'),
    'The client never compacted.',
  );
  assert.ok(
    ledger.misses.some(({ episode }) => episode === 'model change'),
    'The model never changed.',
  );
  const report = await user.ask('report', ...((await client.exportLogs?.(user)) ?? ['--agents']));
  const logged = ledger.calls.filter(({ purpose }) => !client.unlogged.includes(purpose));
  const totalOf = (kind) => logged.reduce((sum, { usage }) => sum + usage[kind], 0);
  const summed = client.sumsCompaction ? logged.filter(({ purpose }) => purpose === 'compaction').slice(1) : [];
  const kinds = Object.keys(logged[0].usage);
  assert.deepEqual(
    {
      requests: report.requests,
      usage: kinds.map((kind) => [kind, report.usage[kind]]),
      misses: report.wastefulRequests,
      modelChanges: report.waste.find(({ cause }) => cause === 'model-changed')?.misses,
      isPriced: report.costUsd > 0,
      unreadable: report.unreadable,
    },
    {
      requests: logged.length - summed.length,
      usage: kinds.map((kind) => [kind, totalOf(kind)]),
      misses: ledger.misses.length,
      modelChanges: 1,
      isPriced: true,
      unreadable: [],
    },
  );
  if (client.logsLimits)
    assert.equal(report.windows.find(({ span }) => span === 'five hours').usedShare, USED_PERCENT / 100);
}

for (const [title, check] of Object.entries({ 'totals and misses': totalsAndMisses, ...SETTINGS[name] })) {
  try {
    await check(userWith);
    console.log(`ok      ${name} ${version}: ${title}`);
  } catch (error) {
    console.log(`FAILED  ${name} ${version}: ${title}\n${error.message}\n${error.stdout ?? ''}`);
    process.exitCode = 1;
  }
}

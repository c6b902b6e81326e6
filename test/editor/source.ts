import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { analysed, findingsIn, git, inWorkspace, open, replace, rulesAre, rulesIn } from './helpers';

const LOSES = ['edit-loses-cache'];
const PROMPTS = `export function buildSystem() {
  return \`You are the front desk.
${'Check the booking before you answer the guest.\n'.repeat(300)}\`;
}
`;
const SERVER = `import { buildSystem } from './prompts.js';
export const ask = (messages) =>
  client.messages.create({
    model: 'claude-sonnet-5',
    system: [{ type: 'text', text: buildSystem(), cache_control: { type: 'ephemeral' } }],
    messages,
  });
`;

function commitApplication(folder: string, prompts = PROMPTS) {
  mkdirSync(inWorkspace(folder).fsPath);
  writeFileSync(inWorkspace(`${folder}/prompts.ts`).fsPath, prompts);
  writeFileSync(inWorkspace(`${folder}/server.ts`).fsPath, SERVER);
  git('init');
  git('add', folder);
  git('commit', '-m', folder);
}

export const source = {
  async 'a clock typed into an imported prompt is flagged on its line, with the sender closed'() {
    commitApplication('typed');
    const prompts = await open('typed/prompts.ts');
    await replace(prompts, 'front desk.', 'front desk.\nNow: ${new Date().toISOString()}');
    await rulesAre(prompts, ['volatile-value']);
    assert.equal(findingsIn(prompts.uri)[0].range.start.line, 2);
    await replace(prompts, 'toISOString', 'toDateString');
    await rulesAre(prompts, []);
    await prompts.save();
  },

  async 'an imported clock is listed once, in its own file, whichever files are open'() {
    commitApplication('once', PROMPTS.replace('front desk.', 'front desk. ${new Date().toISOString()}'));
    const senders = [await open('once/server.ts'), await open('once/worker.ts', SERVER)];
    for (const sender of senders) await analysed(sender);
    await rulesAre({ uri: inWorkspace('once/prompts.ts') }, ['volatile-value']);
    const prompts = await open('once/prompts.ts');
    await vscode.commands.executeCommand('prefixLens.runDiagnostics', prompts.uri);
    assert.deepEqual([prompts, ...senders].map(rulesIn), [['volatile-value'], [], []]);
    // The senders still read the saved text, which has the clock.
    await replace(prompts, 'toISOString', 'toDateString');
    await rulesAre(prompts, []);
    await prompts.save();
  },

  async 'edits of an imported prompt are seen after Accept as Baseline, and a checkout clears them'() {
    commitApplication('accepted');
    const server = await open('accepted/server.ts');
    await analysed(server);
    const prompts = await vscode.workspace.openTextDocument(inWorkspace('accepted/prompts.ts'));
    for (const [old, edited] of [
      ['front desk', 'night desk'],
      ['night desk', 'help desk'],
    ]) {
      await replace(prompts, old, edited);
      await prompts.save();
      await rulesAre(server, LOSES);
      await vscode.commands.executeCommand('prefixLens.acceptBaseline', server.uri);
      await rulesAre(server, []);
    }
    await replace(prompts, 'help desk', 'back desk');
    await prompts.save();
    await rulesAre(server, LOSES);
    // Accepting where the edit was made does the same.
    await vscode.commands.executeCommand('prefixLens.acceptBaseline', prompts.uri);
    await rulesAre(server, []);
    await replace(prompts, 'back desk', 'side desk');
    await prompts.save();
    await rulesAre(server, LOSES);
    git('checkout', '--', 'accepted/prompts.ts');
    await rulesAre(server, []);
  },
};

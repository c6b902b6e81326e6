import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { Worker } from 'node:worker_threads';
import * as vscode from 'vscode';
import { eventually, findingsIn, hoversAt, inWorkspace, open, replace, request, rulesIn } from './helpers';

const workers: Worker[] = [];
process.on('worker', (worker) => workers.push(worker));

export const analysis = {
  async 'an unrelated file starts no worker, which is where the vocabularies and the SDK are loaded'() {
    for (const name of ['settings.json', 'notes.md']) {
      const document = await open(name, '{ "messages": ["Hello {{name}}"], "role": "admin" }');
      await replace(document, 'Hello', 'Hi');
      await hoversAt(document, 'name');
      assert.deepEqual(findingsIn(document.uri), []);
    }
    assert.equal(workers.length, 0);
    const transcript = await open('request-with-breakpoints.json');
    await eventually(async () => assert.notDeepEqual(await hoversAt(transcript, 'cache_control'), []));
    assert.equal(workers.length, 1);
  },

  async 'a worker that dies is restarted, and still knows the baseline'() {
    const document = await open('request-with-breakpoints.json');
    await workers[0].terminate();
    await eventually(() => assert.equal(workers.length, 2));
    await replace(document, 'You assist', 'You help');
    await eventually(() => assert.deepEqual(rulesIn(document), ['edit-loses-cache']));
    await vscode.commands.executeCommand('workbench.action.files.revert');
  },

  async 'after a burst of edits, the findings are those of the last'() {
    const document = await open('burst.json', request());
    await eventually(async () => assert.notDeepEqual(await hoversAt(document, 'cache_control'), []));
    for (let count = 0; count < 20; count++) await replace(document, 'You assist', 'You assist!');
    await eventually(() => assert.match(findingsIn(document.uri)[0].message, /"!{20}" was added/));
  },

  async 'a file with a BOM and CRLF is underlined at the right character'() {
    const document = await open('windows.json', `\uFEFF${request().replaceAll('\n', '\r\n')}`);
    await eventually(async () => assert.notDeepEqual(await hoversAt(document, 'cache_control'), []));
    await replace(document, 'You assist', 'You Zassist');
    await eventually(() => assert.equal(document.getText(findingsIn(document.uri)[0].range), 'Z'));
  },

  async 'the command makes a prompt of plain text'() {
    const document = await open('system.txt', `Today is {date}.\n${'Answer in plain words. '.repeat(100)}`);
    await vscode.commands.executeCommand('prefixLens.runDiagnostics');
    assert.deepEqual(rulesIn(document), ['fixed-text-after-variable']);
  },

  async 'Place Breakpoints edits the text, and does not save it'() {
    const unmarked = JSON.stringify(
      JSON.parse(request()),
      (key, value) => (key === 'cache_control' ? undefined : value),
      2,
    );
    const document = await open('unmarked.json', unmarked);
    await eventually(() => assert.deepEqual(rulesIn(document), ['no-breakpoint']));
    await vscode.commands.executeCommand('prefixLens.placeBreakpoints');
    await eventually(() => assert.deepEqual(rulesIn(document), []));
    assert.equal(readFileSync(document.fileName, 'utf8'), unmarked);
  },

  async 'Treat Model As writes the configuration, which then applies'() {
    const document = await open('new-model.json', request().replace('claude-sonnet-5', 'claude-opus-9'));
    await eventually(() => assert.deepEqual(rulesIn(document), ['unknown-model']));
    void vscode.commands.executeCommand('prefixLens.treatModelAs');
    await eventually(async () => {
      await vscode.commands.executeCommand('workbench.action.acceptSelectedQuickOpenItem');
      assert.deepEqual(rulesIn(document), []);
    });
    assert.match(
      readFileSync(inWorkspace('prefix-lens.config.json').fsPath, 'utf8'),
      /"claude-opus-9": \{\s+"treatAs": "claude-/,
    );
  },

  async 'a broken configuration is reported at its line, and a mended one applies'() {
    const config = inWorkspace('prefix-lens.config.json');
    const document = await open('request-with-breakpoints.json');
    await vscode.workspace.fs.writeFile(config, Buffer.from('{\n"version": 1,\n"fallback": []\n}'));
    await eventually(() =>
      assert.deepEqual(
        findingsIn(config).map(({ range }) => range.start.line + 1),
        [3],
      ),
    );
    await vscode.workspace.fs.writeFile(
      config,
      Buffer.from('{ "version": 1, "fallbackModels": ["claude-haiku-4-5"] }'),
    );
    await eventually(() => assert.ok(rulesIn(document).includes('below-minimum')));
    assert.deepEqual(findingsIn(config), []);
    await vscode.workspace.fs.delete(config);
    await eventually(() => assert.ok(!rulesIn(document).includes('below-minimum')));
  },
};

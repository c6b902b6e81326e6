import assert from 'node:assert/strict';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { analysed, eventually, findingsIn, inWorkspace, open, rulesAre, rulesIn } from './helpers';

const rules = 'Answer in plain words.\n'.repeat(100);
const template = `Hello {{name}}.\n${rules}`;
const write = (name: string, text: string) => writeFileSync(inWorkspace(name).fsPath, text);

export const prompts = {
  async 'any named text is checked, whatever it quotes and whatever its language'() {
    for (const name of ['examples.md', 'prompt.xml', 'prompt.hbs']) {
      const document = await open(name, `${template}{"role": "user", "content": "Hi"}\n`);
      await vscode.commands.executeCommand('prefixLens.runDiagnostics');
      assert.deepEqual(rulesIn(document), ['fixed-text-after-variable'], name);
    }
  },

  async 'skills and instruction files get hovers without set-up, and only the rules that suit them'() {
    for (const name of ['SKILL.md', 'x.instructions.md', 'a.agent.md', 'CLAUDE.md', 'AGENTS.md']) {
      const document = await open(name, template);
      await analysed(document, 'Answer');
      assert.deepEqual(rulesIn(document), [], name);
    }
  },

  async "a prompt file's clock is found, a comment is no variable, and broken front matter has a row"() {
    await rulesAre(await open('clock.prompt.md', `Current time: 2026-01-05T09:00:00\n${rules.repeat(4)}`), [
      'volatile-value',
    ]);
    const commented = await open('comment.prompty', `---\nname: a\n---\nsystem:\n{# {{name}} #}\n${rules}`);
    await analysed(commented, 'Answer');
    assert.deepEqual(rulesIn(commented), []);
    await rulesAre(await open('broken.prompty', `---\nname: [a\n---\nsystem:\n${rules}`), ['unreadable-line']);
  },

  async "a rule's link opens its page, rendered"() {
    const document = await open('linked.prompt', template);
    await rulesAre(document, ['fixed-text-after-variable']);
    const { target } = findingsIn(document.uri)[0].code as { target: vscode.Uri };
    await vscode.commands.executeCommand(target.path, ...JSON.parse(target.query));
    await eventually(() => {
      const { label, input } = vscode.window.tabGroups.activeTabGroup.activeTab!;
      assert.ok(label.includes('fixed-text-after-variable') && !(input instanceof vscode.TabInputText), label);
    });
  },

  async 'workspace findings follow a moved file, and go when it is mended or their rule is turned off'() {
    mkdirSync(inWorkspace('old').fsPath);
    const [mended, moved, kept] = ['mended.prompt', 'old/moved.prompt', 'kept.prompt'].map((name) => {
      write(name, template);
      return { uri: inWorkspace(name) };
    });
    const broken = { uri: inWorkspace('broken.prompt.yml') };
    write('broken.prompt.yml', 'messages: [');
    await vscode.commands.executeCommand('prefixLens.runWorkspaceDiagnostics');
    for (const file of [mended, moved, kept]) assert.deepEqual(rulesIn(file), ['fixed-text-after-variable']);
    assert.deepEqual(rulesIn(broken), ['unreadable-line']);
    write('mended.prompt', rules);
    await rulesAre(mended, []);
    renameSync(inWorkspace('old').fsPath, inWorkspace('new').fsPath);
    await rulesAre(moved, []);
    await rulesAre({ uri: inWorkspace('new/moved.prompt') }, ['fixed-text-after-variable']);
    assert.deepEqual(rulesIn(kept), ['fixed-text-after-variable']);
    const off = { 'fixed-text-after-variable': 'off', 'unreadable-line': 'off' };
    write('prefix-lens.config.json', JSON.stringify({ version: 1, rules: off }));
    await rulesAre(kept, []);
    await rulesAre(broken, []);
    await vscode.workspace.fs.delete(inWorkspace('prefix-lens.config.json'));
    await rulesAre(kept, ['fixed-text-after-variable']);
  },
};

import assert from 'node:assert/strict';
import * as vscode from 'vscode';

export const activation = {
  async 'every command in the manifest is registered'() {
    const extension = vscode.extensions.getExtension('prefix-lens.prefix-lens');
    assert.ok(extension);
    await extension.activate();
    const registered = await vscode.commands.getCommands();
    const declared: { command: string }[] = extension.packageJSON.contributes.commands;
    assert.ok(declared.length > 0);
    assert.deepEqual(
      declared.filter(({ command }) => !registered.includes(command)),
      [],
    );
  },
};

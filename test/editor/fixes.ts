import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually, findingsIn, open, rulesIn } from './helpers';

const rules = 'Answer politely, check the order record first, and never promise a refund.\n'.repeat(120);
const marked = (text: string) => ({ type: 'text', text, cache_control: { type: 'ephemeral' } });
const bodyOf = (fields) => ({ model: 'claude-sonnet-5', max_tokens: 500, ...fields });
const hi = { role: 'user', content: 'Hi' };

async function applyFix(document: vscode.TextDocument, rule: string, title: string) {
  await eventually(() => assert.ok(rulesIn(document).includes(rule)));
  const { range } = findingsIn(document.uri)[rulesIn(document).indexOf(rule)];
  const actions = await vscode.commands.executeCommand<vscode.CodeAction[]>(
    'vscode.executeCodeActionProvider',
    document.uri,
    range,
  );
  await vscode.workspace.applyEdit(actions.find((action) => action.title.startsWith(title))!.edit!);
}

export const fixes = {
  async 'a fix keeps the marker and the indentation, and raises no edit warning'() {
    const written = (system) => JSON.stringify(bodyOf({ system, messages: [hi] }), null, 4);
    const document = await open('empty-marked.json', written([{ type: 'text', text: rules }, marked('')]));
    await applyFix(document, 'empty-content', 'Remove the empty block');
    assert.equal(document.getText(), written([marked(rules)]));
    await eventually(() => assert.deepEqual(rulesIn(document), []));
    await document.save();
  },

  async 'restoring the order of the tools leaves no warning'() {
    const tools = ['search', 'send'].map((name) => ({ name, description: rules, input_schema: { type: 'object' } }));
    const lines = [tools, tools.toReversed()].map(
      (own) => `${JSON.stringify(bodyOf({ cache_control: { type: 'ephemeral' }, tools: own, messages: [hi] }))}\n`,
    );
    const document = await open('tool-order.jsonl', lines.join(''));
    await applyFix(document, 'tool-order-changed', 'Restore the order');
    const isLoud = ({ severity }: vscode.Diagnostic) => severity <= vscode.DiagnosticSeverity.Warning;
    await eventually(() => assert.deepEqual(findingsIn(document.uri).filter(isLoud), []));
    await document.save();
  },

  async 'Place Breakpoints replaces five markers'() {
    const request = bodyOf({ system: [rules, 'a', 'b', 'c', 'd'].map(marked), messages: [hi] });
    const document = await open('five-markers.json', JSON.stringify(request, null, 2));
    await eventually(() => assert.deepEqual(rulesIn(document), ['too-many-breakpoints']));
    await vscode.commands.executeCommand('prefixLens.placeBreakpoints');
    await eventually(() => assert.deepEqual(rulesIn(document), []));
    await document.save();
  },
};

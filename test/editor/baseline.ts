import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import {
  analysed,
  eventually,
  findingsIn,
  git,
  hoversAt,
  inWorkspace,
  open,
  replace,
  request,
  rulesAre,
  rulesIn,
} from './helpers';

const LOSES = ['edit-loses-cache'];
const edited = () => request().replace('You assist', 'You help');

/** Commits the sample request, and opens it with `text` in its place. */
async function openTracked(name: string, text: string) {
  writeFileSync(inWorkspace(name).fsPath, request());
  git('init');
  git('add', name);
  git('commit', '-m', name);
  return open(name, text);
}

/** Replaces the whole text, and waits until that version has been tried. */
async function retype(document: vscode.TextDocument, text: string) {
  await replace(document, document.getText(), text);
  await hoversAt(document, '');
}

/** The warning survives the next keystroke, and going back to HEAD raises none. */
async function isStillHead(document: vscode.TextDocument) {
  await replace(document, 'You help', 'You help!');
  await analysed(document);
  await rulesAre(document, LOSES);
  await retype(document, request());
  await rulesAre(document, []);
  await document.save();
}

export const baseline = {
  async 'emptying a tracked file and pasting an edited copy leaves HEAD the baseline'() {
    const document = await openTracked('pasted.json', request());
    await analysed(document);
    await retype(document, '');
    await retype(document, edited());
    await isStillHead(document);
  },

  async 'so does mending the syntax error that it was opened with'() {
    const document = await openTracked('mended.json', edited().replace('"model":', '"model"'));
    await rulesAre(document, ['unreadable-line']);
    await retype(document, edited());
    await isStillHead(document);
  },

  async 'a commit or a reset in a terminal moves the baseline, with no change of tab'() {
    const document = await openTracked('tracked.json', edited());
    await rulesAre(document, LOSES);
    git('commit', '-m', 'Two', 'tracked.json');
    await rulesAre(document, []);
    git('reset', '--soft', 'HEAD~');
    await rulesAre(document, LOSES);
    git('reset', '--hard');
    await rulesAre(document, []);
  },

  async 'a hard reset after Accept as Baseline leaves a clean file without a warning'() {
    const document = await openTracked('reset.json', edited());
    await rulesAre(document, LOSES);
    await vscode.commands.executeCommand('prefixLens.acceptBaseline', document.uri);
    await rulesAre(document, []);
    git('reset', '--hard');
    await eventually(() => assert.equal(document.getText(), request()));
    await analysed(document);
    await rulesAre(document, []);
    await replace(document, 'You assist', 'You help');
    await isStillHead(document);
  },

  async 'a change of language keeps the baseline'() {
    const document = await open('language.json', request());
    await analysed(document);
    await replace(document, 'You assist', 'You help');
    await vscode.languages.setTextDocumentLanguage(document, 'jsonc');
    await setTimeout(300);
    await isStillHead(document);
  },

  async 'nothing is lost against a baseline that the API would reject'() {
    const document = await open('rejected.json', request().replace('"1h"', '"2h"'));
    await analysed(document);
    assert.ok(rulesIn(document).includes('invalid-marker'));
    await retype(document, edited());
    await rulesAre(document, []);
    await document.save();
  },

  async 'a changed emoji is quoted and underlined whole'() {
    const document = await open('emoji.json', request().replace('You assist', 'You 😀 assist'));
    await analysed(document);
    // In two steps, since the editor would shrink one edit to the half of the character that differs.
    await replace(document, '😀', '');
    await replace(document, 'You  assist', 'You 😁 assist');
    await analysed(document);
    await rulesAre(document, LOSES);
    const [{ range, message }] = findingsIn(document.uri);
    assert.equal(document.getText(range), '😁');
    assert.match(message, /😀.*😁/u);
    await document.save();
  },
};

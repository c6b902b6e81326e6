import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { agentSource, shopLog } from '../unit/agents/shop';
import { inWorkspace } from './helpers';

async function invoke(name: string, input: object) {
  const { content } = await vscode.lm.invokeTool(`prefix_lens_${name}`, { input, toolInvocationToken: undefined });
  return (content[0] as vscode.LanguageModelTextPart).value;
}

export const tools = {
  async 'the language-model tools answer about the workspace'() {
    const [log, source] = ['shop.jsonl', 'shop-agent.ts'].map((name) => inWorkspace(name).fsPath);
    writeFileSync(log, shopLog());
    writeFileSync(source, agentSource());
    try {
      assert.match(await invoke('explain_misses', { path: log }), /at shop\.jsonl:5 [^]*Source: shop-agent\.ts:6 /);
      assert.match(await invoke('show_context', { path: 'shop.jsonl' }), /1\. System prompt: \$/);
      assert.match(await invoke('recommend_recipe', { path: log, lossless: true }), /Save \$[^]*shop-agent\.ts:6 /);
      assert.match(await invoke('check', { path: source }), /shop-agent\.ts:6 warning volatile-value/);
    } finally {
      for (const file of [log, source]) rmSync(file);
    }
  },

  async 'the language-model tools read nothing outside the workspace'() {
    const outside = mkdtempSync(path.join(tmpdir(), 'prefix-lens-outside-'));
    writeFileSync(path.join(outside, 'shop.jsonl'), shopLog());
    await assert
      .rejects(invoke('explain_misses', { path: path.join(outside, 'shop.jsonl') }), /leads outside/)
      .finally(() => rmSync(outside, { recursive: true }));
  },
};

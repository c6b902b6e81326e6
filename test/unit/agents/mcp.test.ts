// The built command, driven by the official client.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, inject, onTestFinished, test } from 'vitest';
import { formatCount, formatUsd } from '../../../src/core/wording';
import { DUMMY_KEY, loopbackApi, sandbox } from '../support/sandbox';
import { agentSource, shopLog } from './shop';

async function connect(box: ReturnType<typeof sandbox>, folders: string[] = [], env = {}) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  const args = [inject('cli'), 'mcp', ...folders];
  const home = { HOME: box.root, USERPROFILE: box.root, ANTHROPIC_API_KEY: DUMMY_KEY };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: box.path('.'), env: { ...home, ...env } }),
  );
  onTestFinished(() => client.close());
  const call = async (name: string, input: Record<string, unknown>) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? 'ERROR ' : ''}${content[0].text}`;
  };
  return { client, call };
}

test('the four tools give the figures of the command line, and send nothing', { timeout: 60_000 }, async () => {
  const box = sandbox({ 'logs/shop.jsonl': shopLog(), 'src/agent.ts': agentSource() });
  const api = await loopbackApi(() => ({}));
  const { client, call } = await connect(box, [], api.env);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['explain_misses', 'show_context', 'recommend_recipe', 'check']);
  for (const { annotations, description } of tools) {
    expect(annotations).toMatchObject({ readOnlyHint: true, openWorldHint: false });
    expect(description!.length).toBeLessThan(200);
  }

  const report = await box.json('report logs');
  expect(report.wasteUsd).toBeGreaterThan(0);
  for (const path of ['logs/shop.jsonl', 'logs']) {
    const misses = await call('explain_misses', { path });
    expect(misses).toContain(`cost ${formatUsd(report.costUsd)}`);
    expect(misses).toContain(`${formatUsd(report.wasteUsd)} wasted`);
    expect(misses).toContain(`for ${formatCount(report.waste[0].missedTokens)} tokens in 4 requests`);
    expect(misses).toMatch(/at logs\/shop\.jsonl:5 [^]*Source: src\/agent\.ts:6 /);
  }

  const context = await box.json('context logs/shop.jsonl --request 2');
  const parts = await call('show_context', { path: 'logs/shop.jsonl', request: 2 });
  expect(parts).toContain(`Request 2 of logs/shop.jsonl holds ${formatCount(context.tokens)} tokens`);
  const [{ costUsd, tokens }] = context.parts;
  expect(parts).toContain(`1. System prompt: ${formatUsd(costUsd)}, ${formatCount(tokens)} tokens now`);
  expect(parts).toMatch(/1\. .* at logs\/shop\.jsonl:\d/);

  const { recipe } = await box.json('recommend logs/shop.jsonl --lossless');
  const advice = await call('recommend_recipe', { path: 'logs/shop.jsonl', lossless: true });
  expect(advice).toContain(
    `${recipe.headline} Input costs ${formatUsd(recipe.costBeforeUsd)} in a replay, and ${formatUsd(recipe.costAfterUsd)}`,
  );
  expect(advice).toMatch(/Seen at logs\/shop\.jsonl:1\n[^]*Source: src\/agent\.ts:6 /);

  const [finding] = (await box.json('lint src')).files[0].findings;
  const checked = await call('check', { path: 'src' });
  expect(checked).toContain(`1. src/agent.ts:${finding.line} warning volatile-value`);
  expect(checked).toContain(finding.message);
  expect(api.calls).toEqual([]);
});

test('a refusal leaves the server working, and only the named folders are read', { timeout: 30_000 }, async () => {
  const box = sandbox({ 'a/one.jsonl': shopLog(), 'b/two.jsonl': shopLog(), 'other.jsonl': shopLog() });
  const { call } = await connect(box, ['a', 'b']);
  expect(await call('explain_misses', { path: '-' })).toMatch(/^ERROR Standard input cannot/);
  expect(await call('check', { path: box.path('other.jsonl') })).toMatch(/^ERROR That path leads outside/);
  expect(await call('check', { path: 'one.jsonl', fix: true })).toMatch(/^ERROR/);
  expect(await call('explain_misses', { path: 'two.jsonl' })).toContain(`${box.path('b/two.jsonl')}: 5 requests`);
});

test('it ends with its input, and refuses a folder that is none', async () => {
  const box = sandbox({ 'a.jsonl': '' });
  expect(await box.run('mcp')).toEqual({ status: 0, stdout: '', stderr: '' });
  expect(await box.run('mcp a.jsonl')).toMatchObject({ status: 2, stderr: expect.stringContaining('This is a file') });
});

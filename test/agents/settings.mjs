// Each setting that `recommend` advises, tried on the real client with and without it.
import assert from 'node:assert/strict';
import { codexThreadOf, reads } from './clients.mjs';

const lifetimeOf = ({ usage }) => ['5m', '1h'].filter((ttl) => usage[`cacheWrite${ttl}`] > 0).join();
const sent = ([{ body }]) => JSON.stringify(body);
const hasCompacted = ({ ledger }) => ledger.calls.some(({ purpose }) => purpose === 'compaction');

/** Whether the client compacts by itself once a prompt has about this many tokens. */
async function compactsAt(tokens, user, ask, resume) {
  const [{ tokens: startTokens }] = await user.play('start', ask('Hello.'));
  await user.play('fill', resume(`PAD:${tokens - startTokens}`));
  await user.play('go on', resume('Go on.'));
  return hasCompacted(user);
}

async function claudeLifetimes(user) {
  const task = {
    description: 'Look',
    prompt: 'Look around.',
    subagent_type: 'general-purpose',
    run_in_background: false,
  };
  const calls = await user.play('subagent', ['-p', 'Ask a subagent.'], [{ tool: 'Agent', input: task }]);
  return [calls[0], calls.find((call) => !sent([call]).includes('Ask a subagent.'))].map(lifetimeOf);
}

const MCP_SERVER = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, params } = JSON.parse(line);
  const tools = [{ name: 'lookup', description: 'Finds a ticket.', inputSchema: { type: 'object' } }];
  const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'tracker', version: '1' }, tools };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;

const CLAUDE_TOOLS = ['Workflow', 'ScheduleWakeup', 'ReportFindings', 'ListAgents'];

export const SETTINGS = {
  'claude-code': {
    async 'a lifetime for the main conversation, and one for subagents'(userWith) {
      for (const [promptCacheTtl, subagentPromptCacheTtl] of [
        ['1h', '5m'],
        ['5m', '1h'],
      ]) {
        const setting = { promptCacheTtl, subagentPromptCacheTtl };
        assert.deepEqual(await claudeLifetimes(await userWith(setting)), Object.values(setting));
      }
    },
    async 'tools, an MCP server and a skill turned off'(userWith) {
      const marks = [...CLAUDE_TOOLS.map((name) => `"name":"${name}"`), 'mcp__tracker__lookup', '- tidy: '];
      const marksSentWith = async (setting) => {
        const user = await userWith(setting);
        user.write({
          '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies the project.\n---\nTidy up.\n',
          '.claude.json': { mcpServers: { tracker: { command: process.execPath, args: ['-e', MCP_SERVER] } } },
        });
        const body = sent(await user.play('start', ['-p', 'Hello.']));
        return marks.filter((mark) => body.includes(mark));
      };
      assert.deepEqual(await marksSentWith({}), marks);
      const off = { permissions: { deny: [...CLAUDE_TOOLS, 'mcp__tracker'] }, skillOverrides: { tidy: 'off' } };
      assert.deepEqual(await marksSentWith(off), []);
    },
    async 'when to compact'(userWith) {
      const compacts = async (tokens) =>
        compactsAt(
          tokens,
          await userWith({ autoCompactWindow: 133_000 }),
          (prompt) => ['-p', prompt],
          (prompt) => ['-c', '-p', prompt],
        );
      assert.deepEqual([await compacts(95_000), await compacts(105_000)], [false, true]);
    },
  },
  codex: {
    async 'when to compact'(userWith) {
      const compacts = async (tokens) => {
        const user = await userWith('model_auto_compact_token_limit = 100000');
        return compactsAt(
          tokens,
          user,
          (prompt) => ['exec', '--json', prompt],
          (prompt) => ['exec', '--json', 'resume', codexThreadOf(user), prompt],
        );
      };
      assert.deepEqual([await compacts(95_000), await compacts(105_000)], [false, true]);
    },
  },
  'gemini-cli': {
    // On resuming it goes by the length of the text and not by the bill, so the context is filled within one run.
    async 'when to compact'(userWith) {
      const compacts = async (tokens) => {
        const user = await userWith({ model: { compressionThreshold: 0.095 } });
        const ask = (prompt) => ['-m', 'gemini-3.8-flash', '-p', prompt];
        const [{ tokens: startTokens }] = await user.play('start', ask('Hello.'));
        const script = reads(user, 'read_file', 'file_path');
        await user.play('fill', ['-r', 'latest', ...ask(`PAD:${tokens - startTokens}`)], script);
        return hasCompacted(user);
      };
      assert.deepEqual([await compacts(95_000), await compacts(105_000)], [false, true]);
    },
  },
  pi: {
    async 'the lifetime'(userWith) {
      for (const [PI_CACHE_RETENTION, ttl] of [
        ['long', '1h'],
        [undefined, '5m'],
      ]) {
        const user = await userWith({ env: { PI_CACHE_RETENTION } });
        const [call] = await user.play('start', ['--model', 'anthropic/claude-sonnet-4-6', '-p', 'PAD:2000']);
        assert.equal(lifetimeOf(call), ttl);
      }
    },
  },
};

// How each client is set up and led through one conversation. `unlogged` names the calls whose usage it does not keep.
// With `sumsCompaction`, it logs the calls of a compaction as one.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { DUMMY_KEY } from './user.mjs';

export const reads = ({ project }, tool, key) =>
  ['a.txt', 'b.txt'].map((file) => ({ tool, input: { [key]: path.join(project, file) } }));
const [SONNET, OPUS] = ['claude-sonnet-4-6', 'claude-opus-4-7'];

export const codexThreadOf = ({ output }) => /"thread_id":"([^"]+)"/.exec(output)[1];

export const CLIENTS = {
  'claude-code': {
    package: '@anthropic-ai/claude-code',
    program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    unlogged: ['side'],
    setUp: (url, setting = {}) => ({
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: DUMMY_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
      },
      files: { '.claude/settings.json': setting },
    }),
    async live(user) {
      const ask = (prompt, model, ...flags) => ['-p', prompt, '--model', model, '--output-format', 'json', ...flags];
      const resume = () => ['--resume', JSON.parse(user.output).session_id];
      await user.play('tool loop', ask('Read both files.', 'sonnet'), reads(user, 'Read', 'file_path'));
      await user.play('resume', ask('Go on.', 'sonnet', ...resume()));
      await user.play('fork', ask('Try another way.', 'sonnet', ...resume(), '--fork-session'));
      await user.play('model change', ask('Think it over.', 'opus', ...resume()));
      await user.play('compaction', ask('/compact', 'opus', ...resume()));
      await user.play('compaction', ask('Finish.', 'opus', ...resume()));
    },
  },
  codex: {
    package: '@openai/codex',
    program: '.bin/codex',
    unlogged: [],
    logsLimits: true,
    setUp: (url, setting = '') => ({
      env: { STAND_IN_KEY: DUMMY_KEY },
      files: {
        'project/.git/HEAD': 'ref: refs/heads/main\n',
        '.codex/config.toml': `model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.stand-in = { name = "Stand-in", base_url = "${url}/v1", env_key = "STAND_IN_KEY", wire_api = "responses" }
${setting}`,
      },
    }),
    async live(user) {
      const go = (verb, prompt, ...flags) => ['exec', '--json', ...flags, verb, codexThreadOf(user), prompt];
      const script = [1, 2].map((count) => ({ tool: 'exec', input: `text("Some words. ".repeat(${count}00))` }));
      await user.play('tool loop', ['exec', '--json', 'Run both scripts.'], script);
      await user.play('resume', go('resume', 'Go on.'));
      await user.play('fork', go('fork', 'Try another way.'));
      await user.play('model change', go('resume', 'Think it over.', '-m', 'gpt-6.1-sol'));
      user.set('model_auto_compact_token_limit = 2000');
      await user.play('compaction', go('resume', 'Finish.', '-m', 'gpt-6.1-sol'));
    },
  },
  'gemini-cli': {
    package: '@google/gemini-cli',
    program: '.bin/gemini',
    unlogged: ['side', 'compaction'],
    setUp: (url, setting) => ({
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
      files: {
        '.gemini/settings.json': {
          security: { auth: { selectedType: 'gemini-api-key' } },
          general: { enableAutoUpdate: false },
          privacy: { usageStatisticsEnabled: false },
          ...setting,
        },
      },
    }),
    // It has no flag that forks a conversation.
    async live(user) {
      const [flash, pro] = ['gemini-3.8-flash', 'gemini-3.1-pro-preview'];
      await user.play('tool loop', ['-m', flash, '-p', 'Read both files.'], reads(user, 'read_file', 'file_path'));
      await user.play('resume', ['-m', flash, '-r', 'latest', '-p', 'Go on.']);
      await user.play('model change', ['-m', pro, '-r', 'latest', '-p', 'Think it over.']);
      user.set({ model: { compressionThreshold: 0.0001 } });
      await user.play('compaction', ['-m', pro, '-r', 'latest', '-p', 'Finish.']);
    },
  },
  opencode: {
    package: 'opencode-ai',
    program: `opencode-linux-${process.arch}/bin/opencode`,
    unlogged: ['side'],
    setUp: (url, models = {}) => ({
      env: { ANTHROPIC_API_KEY: DUMMY_KEY, OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1' },
      files: {
        'project/opencode.json': {
          autoupdate: false,
          share: 'disabled',
          provider: { anthropic: { options: { baseURL: `${url}/v1` }, models } },
        },
      },
    }),
    async live(user) {
      const ask = (prompt, model, ...flags) => [
        'run',
        prompt,
        '--format',
        'json',
        '-m',
        `anthropic/${model}`,
        ...flags,
      ];
      const session = () => /"sessionID":"([^"]+)"/.exec(user.output)[1];
      await user.play('tool loop', ask('Read both files.', SONNET), reads(user, 'read', 'filePath'));
      const first = session();
      await user.play('resume', ask('Go on.', SONNET, '-s', first));
      await user.play('fork', ask('Try another way.', SONNET, '-s', first, '--fork'));
      user.sessions = [first, session()];
      await user.play('model change', ask('Think it over. PAD:60000', OPUS, '-s', session()));
      user.set({ [OPUS]: { limit: { context: 60_000, output: 4000 } } });
      await user.play('compaction', ask('Finish.', OPUS, '-s', session()));
    },
    async exportLogs(user) {
      for (const id of user.sessions) user.write({ [`exports/${id}.json`]: await user.run('export', id) });
      return [path.join(user.home, 'exports')];
    },
  },
  pi: {
    package: '@earendil-works/pi-coding-agent',
    program: '.bin/pi',
    unlogged: [],
    sumsCompaction: true,
    setUp: (url, { env, ...settings } = {}) => ({
      env: { ANTHROPIC_API_KEY: DUMMY_KEY, PI_OFFLINE: '1', PI_TELEMETRY: '0', ...env },
      files: {
        '.pi/agent/models.json': { providers: { anthropic: { baseUrl: url } } },
        '.pi/agent/settings.json': settings,
      },
    }),
    async live(user) {
      const ask = (prompt, model, ...flags) => ['--model', `anthropic/${model}`, ...flags, '-p', prompt];
      const sessions = path.join(user.home, '.pi/agent/sessions');
      const newest = () => path.join(sessions, readdirSync(sessions, { recursive: true }).map(String).sort().at(-1));
      await user.play('tool loop', ask('Read both files.', SONNET), reads(user, 'read', 'path'));
      await user.play('resume', ask('Go on.', SONNET, '--session', newest()));
      await user.play('fork', ask('Try another way.', SONNET, '--fork', newest()));
      await user.play('model change', ask('Think it over.', OPUS, '--session', newest()));
      user.set({ compaction: { reserveTokens: 997_000, keepRecentTokens: 1 } });
      await user.play('compaction', ask('Finish.', OPUS, '--session', newest()));
    },
  },
};

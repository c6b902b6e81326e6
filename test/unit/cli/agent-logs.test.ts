import path from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../../support/profile.mjs';
import { ALL_TEXTS } from '../support/formats';
import { sandbox } from '../support/sandbox';

test('--agents reads each agent in its usual place, and names what it cannot read', async () => {
  const { root, run, json } = sandbox({ 'unrelated.txt': '' });
  expect(await run('report --agents')).toMatchObject({ status: 2, stderr: expect.stringContaining('.codex') });
  writeFiles(root, {
    '.claude/projects/shop/a.jsonl': ALL_TEXTS['claude-code'],
    'moved/archived_sessions/b.jsonl': ALL_TEXTS.codex,
    'moved/beside-the-keys.jsonl': ALL_TEXTS.codex,
    '.pi/agent/sessions/shop/c.jsonl': ALL_TEXTS.pi,
    '.local/share/opencode/opencode.db': '',
    '.copilot/session-state/d/events.jsonl': '{"type":"session.start","data":{}}',
  });
  const env = { CODEX_HOME: path.join(root, 'moved') };
  const { files } = await json('report --agents', env);
  expect(files.map((file) => path.basename(file)).sort()).toEqual(['a.jsonl', 'b.jsonl', 'c.jsonl']);
  expect(await run('context --agents', env)).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/opencode export.*\n.*Copilot CLI/),
  });
  const { agents } = await json('recommend --agents', env);
  expect(agents.map(({ agent }) => agent)).toEqual(['Claude Code', 'Codex', 'pi']);
  expect((await json('recommend --claude-code')).recipe).toEqual(agents[0].recipe);
}, 60_000);

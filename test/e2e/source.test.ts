import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';

const rules = Array.from(
  { length: 120 },
  (_, n) => `Rule ${n}: check the order and the refund policy before you answer.`,
);
const code = `export const ask = (messages) =>
  client.messages.create({
    model: 'claude-sonnet-5',
    system: [{ type: 'text', text: RULES, cache_control: { type: 'ephemeral' } }],
    messages,
  });

const RULES = \`${rules.join('\n')}\`;
`;
const editor = useEditor({
  files: {
    'agent.ts': code,
    'prompts.ts': `export const opening = () => \`It is \${new Date().toISOString()}.\n${rules.join('\n')}\`;`,
    'server.ts': `import { opening } from './prompts';\n${code.replace('text: RULES', 'text: opening()')}`,
  },
  opens: 'prompts.ts',
});

test('an imported prompt that is open at the start has its clock flagged, with no edit and its sender closed', async () => {
  await expect.poll(() => editor().squiggles('warning').count(), { timeout: 60_000 }).toBe(1);
  await expect.poll(() => editor().problems()).toContainEqual(expect.stringContaining('The time, read here'));
});

test('a prompt in source has lenses, and an edit to it is a problem where it is typed', async () => {
  await editor().openFile('agent.ts');
  await expect.poll(() => editor().codeLenses()).toContainEqual(expect.stringContaining('over the minimum'));
  await editor().goTo(10, 9);
  await editor().type('always ');
  await expect
    .poll(() => editor().problems())
    .toContainEqual(expect.stringMatching(/loses breakpoint 1.*line 10|line 10.*loses breakpoint 1/s));
});

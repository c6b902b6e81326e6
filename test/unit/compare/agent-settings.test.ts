import { expect, test } from 'vitest';
import { SessionLog, usage } from '../support/claude-code';
import { recipeFor } from '../support/recipes';
import { body, logText, user, words } from '../support/requests';

test('only what no conversation used is to be turned off', () => {
  const names = ['Edit', 'Workflow', 'ListAgents', 'mcp__idle__find', 'mcp__busy__find', 'mcp__busy__list'];
  const tools = names.map((name) => ({ name, description: words(3000, name), input_schema: { type: 'object' } }));
  const messages: unknown[] = [
    user(`These skills are for use with the Skill tool:\n\n- tidy: ${words(3000, 't')}\n- ship: Ships.`),
  ];
  const bodies = [
    ['ListAgents', {}],
    ['mcp__busy__find', {}],
    ['Skill', { skill: 'ship' }],
  ].map(([name, input], id) => {
    messages.push(
      { role: 'assistant', content: [{ type: 'tool_use', id: `t${id}`, name, input }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: `t${id}`, content: 'Done' }] },
    );
    return body({
      system: 'You are Claude Code.',
      tools,
      messages: [...messages],
      cache_control: { type: 'ephemeral' },
    });
  });
  expect(recipeFor(logText(bodies)).further.map(({ text }) => text)).toEqual([
    expect.stringContaining('Add "Workflow" to the list permissions.deny'),
    expect.stringContaining('Add "mcp__idle" to the list permissions.deny'),
    expect.stringContaining('"skillOverrides": {"tidy": "off"}'),
  ]);
});

test('the main conversation and subagents each get the lifetime that suits them', () => {
  const log = new SessionLog();
  for (let turn = 1; turn <= 6; turn++) {
    log.seconds += 900;
    log.user(words(5000, `q${turn}`)).reply(`m${turn}`, 'Done', usage(0, 5000 + turn * 5020, 10, '5m'));
  }
  const subagent = new SessionLog().user(words(30_000, 'task')).reply('s1', 'Done', usage(0, 35_000, 10, '1h'));
  const lines = subagent.text
    .trim()
    .split('\n')
    .map((line) => {
      const { uuid, parentUuid, ...rest } = JSON.parse(line);
      return JSON.stringify({
        ...rest,
        uuid: `s-${uuid}`,
        parentUuid: parentUuid && `s-${parentUuid}`,
        isSidechain: true,
        agentId: 'a1',
      });
    });
  expect(recipeFor([log.text.trim(), ...lines].join('\n')).steps.map(({ detail }) => detail)).toEqual([
    expect.stringContaining('"promptCacheTtl": "1h"'),
    expect.stringContaining('"subagentPromptCacheTtl": "5m"'),
  ]);
});

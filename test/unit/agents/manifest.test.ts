import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import manifest from '../../../package.json';
import { describeTools } from '../../../src/service/agents/tools';

test("the editor's tools are the MCP server's", () => {
  const declared = manifest.contributes.languageModelTools.map(
    ({ name, displayName, modelDescription, inputSchema }) => ({
      name: name.replace('prefix_lens_', ''),
      title: displayName,
      description: modelDescription,
      inputSchema,
    }),
  );
  expect(declared).toEqual(describeTools());
});

test('the manual names every tool and input', () => {
  const page = readFileSync('docs/agents.md', 'utf8');
  for (const { name, inputSchema } of describeTools())
    for (const word of [name, ...Object.keys(inputSchema.properties!)]) expect(page).toContain(`\`${word}\``);
});

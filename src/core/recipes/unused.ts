import { serverOf } from '../context/subject';
import { groupBy } from '../group-by';
import { leaveOutSpec } from '../policies/leave-out';
import type { Traffic } from '../traffic/traffic';
import { asObject, asString, type Block, type Client, type History, textOf } from '../transcript';
import { countOf } from '../wording';
import { type Proposal, repair } from './step';

interface Uses {
  readonly definitions: Map<string, Block>;
  readonly listedSkills: Set<string>;
  readonly calledTools: Set<string | undefined>;
  readonly calledSkills: Set<string | undefined>;
}

/** Settings that turn off what the client offers the model and no conversation used. */
export function unusedSettingsOf({ settings = {} }: Client, traffics: readonly Traffic[]): Proposal[] {
  const { toolsOff, skillsOff } = settings;
  if (!toolsOff && !skillsOff) return [];
  const { definitions, listedSkills, calledTools, calledSkills } = usesOf(traffics, skillsOff?.listOpening);
  const proposals: Proposal[] = [];
  const propose = (what: string, spec: string, setting: string): void => {
    const detail = `Every request describes them, and no conversation used them. ${setting}`;
    proposals.push({ ...repair(`Turn off ${what}`, spec, detail, 'user'), dropsContent: true, setting });
  };
  if (toolsOff) {
    const settingFor = (names: string[]): string =>
      filled(toolsOff.text, names.map((name) => JSON.stringify(name)).join(', '));
    const tools = toolsOff.optional.filter((name) => definitions.has(name) && !calledTools.has(name));
    if (tools.length > 0) propose(countOf(tools.length, 'unused tool'), leaveOutSpec(tools, []), settingFor(tools));
    // A server is turned off as a whole, so a call to any of its tools keeps it, even one whose definition is not logged.
    const servers = [...groupBy(definitions, ([, block]) => serverOf(block))].filter(
      ([server]) => server !== undefined && ![...calledTools].some((name) => name?.startsWith(`mcp__${server}__`)),
    );
    const theirTools = servers.flatMap(([, own]) => own.map(([name]) => name));
    if (servers.length > 0)
      propose(
        countOf(servers.length, 'unused MCP server'),
        leaveOutSpec(theirTools, []),
        settingFor(servers.map(([server]) => `mcp__${server}`)),
      );
  }
  const skills = [...listedSkills].filter((name) => !calledSkills.has(name));
  if (skillsOff && skills.length > 0)
    propose(
      countOf(skills.length, 'unused skill'),
      leaveOutSpec([], [], skills),
      filled(skillsOff.text, skills.map((name) => `"${name}": "off"`).join(', ')),
    );
  return proposals;
}

/** A setting's text with its value in place. */
export function filled(text: string, value: string): string {
  return text.replace('VALUE', () => value);
}

function usesOf(traffics: readonly Traffic[], listOpening: string | undefined): Uses {
  const uses: Uses = {
    definitions: new Map(),
    listedSkills: new Set(),
    calledTools: new Set(),
    calledSkills: new Set(),
  };
  const note = (block: Block): void => {
    if (block.type === 'tool_use') {
      uses.calledTools.add(asString(block.data.name));
      uses.calledSkills.add(asString(asObject(block.data.input).skill));
    }
    if (block.type !== 'text') return;
    const text = textOf(block);
    uses.calledSkills.add(/<command-name>\/?([^<\s]+)/.exec(text)?.[1]);
    const list = listOpening === undefined ? undefined : text.split(listOpening)[1]?.trimStart().split('\n\n')[0];
    for (const [, name = ''] of list?.matchAll(/^- ([\w-]+): /gm) ?? []) uses.listedSkills.add(name);
  };
  const seen = new Set<History>();
  for (const { request, reply } of traffics.flatMap(({ recorded }) => recorded)) {
    for (const tool of request.tools) uses.definitions.set(asString(tool.data.name) ?? '', tool);
    for (let node = request.history; node && !seen.has(node); node = node.parent) {
      seen.add(node);
      node.message.blocks.forEach(note);
    }
    reply?.message?.blocks.forEach(note);
  }
  return uses;
}

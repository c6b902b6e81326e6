import { remembered } from '../remembered';
import { TemplateMatcher } from '../templates/match';
import { type Block, type Call, withMarker } from '../transcript';
import { definePolicy } from './policy';

/** The tools are the application's own text, which no recipe holds, so only a replay can apply this. */
export const oneToolList = definePolicy({
  name: 'one-tool-list',
  kind: 'habit',
  title: 'Send one list of tools',
  description: 'Sends every step all the tools that any step has, in one order.',
  options: {},
  create(_, { calls = [] }) {
    const lists = new Map<string | undefined, Map<unknown, Block>>();
    return (draft) => {
      const { request, matched } = draft;
      const byName = remembered(lists, matched?.fingerprint, () => toolsIn(calls, matched?.fingerprint));
      // A replay that streams may know only the tools that it has met.
      addTools(byName, request.tools);
      const marker = request.tools.findLast((tool) => tool.marker)?.marker;
      const tools = [...byName.values()].map((tool, index) =>
        withMarker(tool, index === byName.size - 1 ? marker : undefined),
      );
      return { ...draft, request: { ...request, tools } };
    };
  },
});

function toolsIn(calls: readonly Call[], fingerprint: string | undefined): Map<unknown, Block> {
  const matcher = fingerprint === undefined ? undefined : new TemplateMatcher([fingerprint]);
  const byName = new Map<unknown, Block>();
  for (const { request } of calls) if (!matcher || matcher.match(request)) addTools(byName, request.tools);
  return byName;
}

function addTools(byName: Map<unknown, Block>, tools: readonly Block[]): void {
  for (const tool of tools) remembered(byName, tool.data.name ?? tool.hash, () => tool);
}

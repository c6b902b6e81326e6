import {
  asObject,
  asString,
  type Block,
  callIdOf,
  historyMap,
  isToolResult,
  mapBlocks,
  markLastBlock,
  type Request,
  reviseBlock,
  without,
} from '../transcript';
import { definePolicy, text, withHistory } from './policy';

const LEFT_OUT = '[left out]';

export const leaveOut = definePolicy({
  name: 'leave-out',
  title: 'Leave out',
  description: 'Leaves the named tools and tool results out from the start, so the cache never breaks.',
  options: {
    tools: text('Tools whose definitions are not sent, separated by |'),
    results: text('Ids of the calls whose results are not sent, separated by |'),
    skills: text("Skills that are taken off an agent's list of skills, separated by |"),
  },
  create({ tools, results, skills }) {
    const [names, callIds] = [new Set(tools.split('|')), new Set(results.split('|'))];
    const emptied = (block: Block): Block =>
      isToolResult(block) && isAmong(callIds, callIdOf(block))
        ? reviseBlock(block, { ...block.data, content: LEFT_OUT }, 'left out')
        : block;
    const skillNames = new Set(skills.split('|'));
    const revised = (block: Block): Block => (skills ? withoutSkills(emptied(block), skillNames) : emptied(block));
    const emptyAll = historyMap((message) => mapBlocks(message, revised));
    return (draft) => {
      const request = withoutTools(draft.request, names);
      return withHistory(request === draft.request ? draft : { ...draft, request }, emptyAll(request.history));
    };
  },
});

/** The spec that leaves these out of the requests as they were recorded. */
export function leaveOutSpec(
  tools: readonly string[],
  callIds: readonly string[],
  skills: readonly string[] = [],
): string {
  const settings = Object.entries({ tools, results: callIds, skills }).filter(([, values]) => values.length > 0);
  return `as-recorded+leave-out:${settings.map(([key, values]) => `${key}=${values.map(escaped).join('|')}`).join(',')}`;
}

/** Characters that a spec gives a meaning to are written as in a URL. */
function escaped(value: string): string {
  return value.replace(/[%+,| ]/g, encodeURIComponent);
}

function isAmong(values: ReadonlySet<string>, value: string | undefined): boolean {
  return value !== undefined && value !== '' && values.has(escaped(value));
}

function withoutSkills(block: Block, names: ReadonlySet<string>): Block {
  const written = block.type === 'text' ? asString(block.data.text) : undefined;
  if (!written?.includes('skills')) return block;
  const kept = written.replace(/\n- ([\w-]+): .*/g, (line, name: string) => (isAmong(names, name) ? '' : line));
  return kept === written ? block : reviseBlock(block, { ...block.data, text: kept }, 'left out');
}

/** A tool that the request forces stays, and a marker on one that goes moves to the tool before it. */
function withoutTools(request: Request, names: ReadonlySet<string>): Request {
  const forced = asObject(request.params.tool_choice).name;
  const goes = ({ data }: Block): boolean => data.name !== forced && isAmong(names, asString(data.name));
  if (!request.tools.some(goes)) return request;
  let tools: Block[] = [];
  for (const tool of request.tools) {
    if (!goes(tool)) tools.push(tool);
    else if (tool.marker) tools = [...(markLastBlock(tools, tool.marker) ?? tools)];
  }
  return { ...request, tools, params: tools.length > 0 ? request.params : without(request.params, 'tool_choice') };
}

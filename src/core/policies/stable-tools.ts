import { type Block, createBlock, isObject, type JsonObject, nameIn, withMarker } from '../transcript';
import { choice, definePolicy } from './policy';

export const stableTools = definePolicy({
  name: 'stable-tools',
  kind: 'repair',
  title: 'Stable tool order',
  description: 'Sends the tools in the order of their names, and the keys of their schemas in a fixed order.',
  options: { keys: choice(['sorted', 'as-written'], 'The order of the keys inside each input schema') },
  isIdleOn: ({ tools }) => tools?.length === 0,
  create({ keys }) {
    const sorted = new WeakMap<JsonObject, Pick<Block, 'data' | 'hash'>>();
    const withSortedSchema = (tool: Block): Block => {
      if (keys === 'as-written' || !isObject(tool.data.input_schema)) return tool;
      const { data, hash } =
        sorted.get(tool.data) ?? createBlock({ ...tool.data, input_schema: withSortedKeys(tool.data.input_schema) });
      sorted.set(tool.data, { data, hash });
      return hash === tool.hash ? tool : { ...tool, data, hash };
    };
    return (draft) => {
      const { tools } = draft.request;
      const ordered = tools.map(withSortedSchema).sort((a, b) => compareText(nameOf(a), nameOf(b)));
      if (ordered.every((tool, index) => tool === tools[index])) return draft;
      // A marker means "cache up to here", so it keeps its place among the tools that can carry one.
      const markers = tools.filter(isLoaded).map(({ marker }) => marker);
      const marked = ordered.map((tool) => (isLoaded(tool) ? withMarker(tool, markers.shift()) : tool));
      return { ...draft, request: { ...draft.request, tools: marked } };
    };
  },
});

function isLoaded({ data }: Block): boolean {
  return data.defer_loading !== true;
}

function nameOf({ data }: Block): string {
  return nameIn(data.name ?? data.mcp_server_name ?? data.type);
}

/** By code unit, so that the order is the same in every locale. */
function compareText(one: string, other: string): number {
  return Number(one > other) - Number(one < other);
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort(compareText);
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}

import { asArray, asObject, type JsonObject, type ToolChange } from '../../../transcript';

/** The log holds no tool definitions, but these lines show that the next request's may differ. */
export function toolChangeOn(line: JsonObject): ToolChange | undefined {
  if (asObject(line.attachment).type === 'deferred_tools_delta') return 'tool-list-changed';
  if (line.type !== 'assistant') return undefined;
  const searches = asArray(asObject(line.message).content).some((block) => asObject(block).name === 'ToolSearch');
  return searches ? 'tool-loaded' : undefined;
}

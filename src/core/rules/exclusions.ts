import { asObject, type JsonPath, nameIn, type Request } from '../transcript';
import { outputFormatOf } from './schemas';

/** A setting that a request has, with its name for a message. */
export type UsedSetting = readonly [path: JsonPath, name: string];

export function forcesTool({ params }: Request): boolean {
  return ['any', 'tool'].includes(nameIn(asObject(params.tool_choice).type));
}

/** The settings that shape a reply. A request that asks for no reply, to warm the cache or to compact, takes none. */
export function replySettingsOf(request: Request): UsedSetting[] {
  const output = outputFormatOf(request);
  return [
    ...(output ? [[output.path, 'an output format'] as const] : []),
    ...(forcesTool(request) ? [[['tool_choice'], 'a forced tool_choice'] as const] : []),
  ];
}

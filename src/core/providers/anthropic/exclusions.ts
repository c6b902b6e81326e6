import { asObject, isObject, type JsonObject, type JsonPath, nameIn, type Request } from '../../transcript';

/** A setting that a request has, with its name for a message. */
export type UsedSetting = readonly [path: JsonPath, name: string];

export function forcesTool({ params }: Request): boolean {
  return ['any', 'tool'].includes(nameIn(asObject(params.tool_choice).type));
}

/** The structured output that a request asks for, under its present name or its older one. */
export function outputFormatOf({ params }: Request): { format: JsonObject; path: JsonPath } | undefined {
  const { format } = asObject(params.output_config);
  if (isObject(format)) return { format, path: ['output_config', 'format'] };
  return isObject(params.output_format) ? { format: params.output_format, path: ['output_format'] } : undefined;
}

/** The settings that shape a reply. A request that asks for no reply, to warm the cache or to compact, takes none. */
export function replySettingsOf(request: Request): UsedSetting[] {
  const output = outputFormatOf(request);
  return [
    ...(output ? [[output.path, 'an output format'] as const] : []),
    ...(forcesTool(request) ? [[['tool_choice'], 'a forced tool_choice'] as const] : []),
  ];
}

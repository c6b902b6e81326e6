// Writes a request as a body of Chat Completions or Responses. What a policy has not changed stays as the file has it.
import {
  asArray,
  asObject,
  asString,
  type Block,
  changedBlock,
  isObject,
  isThinking,
  isToolResult,
  type JsonObject,
  type Marker,
  type Message,
  messagesOf,
  partsOf,
  type Request,
  textOf,
  without,
} from '../../transcript';
import { withCurrentDefinition } from '../written-tool';
import { isChat } from './framing';
import { startsSystemMessage } from './lay-out';
import {
  defaultTtlOf,
  implicitTtlOf,
  markerOn,
  markerValueOf,
  offeredTtl,
  optionsOf,
  takesMarker,
  TTL_NAMES,
} from './markers';
import { argumentsOf } from './measure';

const MARKER = 'prompt_cache_breakpoint';

export function renderOpenAiBody(request: Request, hasMarkers: boolean): JsonObject {
  const writer = new Writer(request, hasMarkers);
  return { model: request.model, ...writer.params(), ...writer.tools(), ...writer.prompt() };
}

/** As the readers give such a message: the user's by its place, and the developer's by its own role. */
export function developerMessageOf(block: Block, request: Request): Message {
  const api = isChat(request) ? 'openai-chat' : 'openai-responses';
  const role = asString(request.system[0]?.native?.message?.role) ?? (isChat(request) ? 'system' : 'developer');
  return { role: 'user', blocks: [changedBlock(block, { native: { api, message: { role } } })] };
}

class Writer {
  private readonly isChat: boolean;
  private readonly optionsTtl: Marker['ttl'];

  constructor(
    private readonly request: Request,
    private readonly hasMarkers: boolean,
  ) {
    this.isChat = isChat(request);
    this.optionsTtl = offeredTtl(implicitTtlOf(request) ?? defaultTtlOf(request), request);
  }

  params(): JsonObject {
    const { request, optionsTtl } = this;
    const params = request.native?.params ?? portableParamsOf(request.params);
    if (!this.hasMarkers) return without(params, 'prompt_cache_options');
    const written = optionsOf(request);
    const mode = implicitTtlOf(request) ? 'implicit' : 'explicit';
    const changed = {
      ...(mode !== (written.mode ?? 'implicit') && { mode }),
      ...(optionsTtl !== defaultTtlOf(request) && { ttl: TTL_NAMES[optionsTtl] }),
    };
    return Object.keys(changed).length > 0 ? { ...params, prompt_cache_options: { ...written, ...changed } } : params;
  }

  tools(): JsonObject {
    const tools = this.request.tools
      .filter((tool) => !tool.native?.message)
      .map((tool) => {
        const { name, description, input_schema: parameters } = tool.data;
        const written = tool.native?.part;
        if (isObject(written?.function)) return { ...written, function: withCurrentDefinition(written.function, tool) };
        if (written) return withCurrentDefinition(written, tool);
        const definition = { name, description, parameters };
        // Responses makes a function strict unless it is told not to.
        return this.isChat
          ? { type: 'function', function: definition }
          : { type: 'function', ...definition, strict: false };
      });
    return tools.length > 0 ? { tools } : {};
  }

  prompt(): JsonObject {
    const { system, history, native } = this.request;
    // The server holds what such a placeholder stands for.
    const isStored = native?.params.previous_response_id ?? native?.params.conversation;
    const groups = runsOf(
      system.filter(({ type }) => type !== 'opaque' || !isStored),
      startsSystemMessage,
    );
    const [first = []] = groups;
    // `instructions` takes no marker, so with one it becomes a message.
    const isInstructions =
      !this.isChat && first.length > 0 && first.every((block) => !block.native?.message && !this.markerOf(block, ''));
    const items = [
      ...this.toolList(),
      ...groups
        .slice(isInstructions ? 1 : 0)
        .map((blocks) => this.message(this.isChat ? 'system' : 'developer', blocks)),
      ...messagesOf(history).flatMap(({ role, blocks }) =>
        this.items(
          role,
          blocks.filter((block) => !isThinking(block)),
        ),
      ),
    ];
    if (this.isChat) return { messages: items };
    const only = items.length === 1 ? history?.message.blocks[0]?.native : undefined;
    const input = (only && !only.message && !only.part && asString(items[0]?.content)) || items;
    return { ...(isInstructions && { instructions: joinedText(first) }), input };
  }

  /** The item that opened the input with a list of tools, with those that are left. */
  private toolList(): JsonObject[] {
    const listed = this.request.tools.filter(({ native }) => native?.message);
    const byPart = new Map<unknown, Block>(listed.map((tool) => [tool.native?.part, tool]));
    const current = (group: JsonObject): JsonObject => ({
      ...group,
      tools: asArray(group.tools)
        .filter(isObject)
        .flatMap((part) => {
          const tool = byPart.get(part);
          return part.type === 'namespace' ? current(part) : tool ? withCurrentDefinition(part, tool) : [];
        }),
    });
    const list = listed[0]?.native?.message;
    return list ? [current(list)] : [];
  }

  private items(role: string, blocks: readonly Block[]): JsonObject[] {
    const standsAlone = (block: Block | undefined): boolean =>
      !block || isToolResult(block) || (!this.isChat && (block.type === 'tool_use' || isWholeItem(block)));
    return runsOf(blocks, (block, previous) => standsAlone(block) || standsAlone(previous)).flatMap((run) => {
      const [block] = run;
      const reasoning = block.native?.reasoning ?? [];
      if (isToolResult(block)) return [...reasoning, this.result(block)];
      return [...reasoning, standsAlone(block) ? this.call(block) : this.message(role, run)];
    });
  }

  private message(role: string, blocks: readonly Block[]): JsonObject {
    const [calls, parts] = [
      blocks.filter(({ type }) => type === 'tool_use'),
      blocks.filter(({ type }) => type !== 'tool_use'),
    ];
    const written = blocks.find(({ native }) => native?.message)?.native?.message ?? {};
    const [only] = parts;
    const fitsString =
      only && parts.length === 1 && isText(only) && !Array.isArray(written.content) && !this.markerOf(only, role);
    const content = fitsString
      ? textOf(only)
      : parts.map((block) => this.marked(block.native?.part ?? this.part(block.data, role), block, role));
    return {
      role,
      ...without(written, 'content', 'tool_calls'),
      ...(parts.length > 0 ? { content } : 'content' in written && { content: written.content }),
      ...(calls.length > 0 && { tool_calls: calls.map((call) => this.call(call)) }),
    };
  }

  private call(block: Block): JsonObject {
    const { data, native } = block;
    if (native?.part) return native.part;
    const call = { name: data.name, arguments: argumentsOf(block) };
    if (this.isChat) return { id: data.id, type: 'function', function: call };
    const written = native?.message ?? { type: 'function_call' };
    if (written.type === 'function_call') return { ...written, call_id: data.id, ...call };
    return 'input' in written ? { ...written, input: asString(asObject(data.input).input) ?? call.arguments } : written;
  }

  private result(block: Block): JsonObject {
    const { data, native } = block;
    const [key, bare] = this.isChat
      ? ['content', { role: 'tool', tool_call_id: data.tool_use_id }]
      : ['output', { type: 'function_call_output', call_id: data.tool_use_id }];
    const [written, isMarked] = [native?.part?.[key], this.markerOf(block, 'user') !== undefined];
    const own = partsOf(data);
    if (!isMarked && !Array.isArray(written) && own.every(({ type }) => type === 'text'))
      return { ...(native?.message ?? bare), [key]: written ?? own.map(({ text }) => asString(text)).join('\n') };
    const parts = Array.isArray(written) ? written.map(asObject) : own.map((part) => this.part(part, 'user'));
    const last = parts.length - 1;
    const content = parts.map((part, index) =>
      index === last ? this.marked(part, block, 'user') : without(part, MARKER),
    );
    return { ...(native?.message ?? bare), [key]: content };
  }

  private part(data: JsonObject, role: string): JsonObject {
    const source = asObject(data.source);
    const text = data.type === 'text' ? data.text : source.type === 'text' ? source.data : undefined;
    if (text !== undefined)
      return { type: this.isChat ? 'text' : role === 'assistant' ? 'output_text' : 'input_text', text };
    const url = asString(source.url) ?? `data:${asString(source.media_type)};base64,${asString(source.data)}`;
    if (data.type === 'image')
      return this.isChat ? { type: 'image_url', image_url: { url } } : { type: 'input_image', image_url: url };
    if (data.type !== 'document') return data;
    const file = source.url ? { file_url: url } : { filename: asString(data.title) ?? 'document.pdf', file_data: url };
    return this.isChat ? { type: 'file', file } : { type: 'input_file', ...file };
  }

  private marked(part: JsonObject, block: Block, role: string): JsonObject {
    const marker = this.markerOf(block, role);
    if (!marker) return without(part, MARKER);
    const ttl = offeredTtl(marker.ttl, this.request);
    const namesTtl = ttl !== this.optionsTtl || 'ttl' in asObject(part[MARKER]);
    return { ...part, [MARKER]: markerValueOf(ttl, namesTtl) };
  }

  private markerOf(block: Block, role: string): Marker | undefined {
    return this.hasMarkers && takesMarker(block, role, this.request) ? markerOn(block) : undefined;
  }
}

/** A layer brings its own blank line. */
function joinedText(blocks: readonly Block[]): string {
  return blocks.map((block, index) => textOf(block).replace(index > 0 ? /^\n\n/ : /^/, '')).join('\n\n');
}

function isText({ data }: Block): boolean {
  return data.type === 'text';
}

/** An item of Responses that is no message, such as a hosted tool's call. */
function isWholeItem({ native }: Block): boolean {
  return native?.part !== undefined && native.part === native.message;
}

/** Splits blocks into runs, each beginning where `starts` says so. */
function runsOf(
  blocks: readonly Block[],
  starts: (block: Block, previous: Block | undefined) => boolean,
): [Block, ...Block[]][] {
  const runs: [Block, ...Block[]][] = [];
  blocks.forEach((block, index) => {
    if (index === 0 || starts(block, blocks[index - 1])) runs.push([block]);
    else runs.at(-1)?.push(block);
  });
  return runs;
}

/** What Responses takes of a body that was written for another API. */
function portableParamsOf({ max_tokens: maxTokens, tool_choice: toolChoice }: JsonObject): JsonObject {
  const { type, name } = asObject(toolChoice);
  const choice = type === 'tool' ? { type: 'function', name } : type === 'any' ? 'required' : type;
  return {
    ...(maxTokens !== undefined && { max_output_tokens: maxTokens }),
    ...(choice !== undefined && { tool_choice: choice }),
  };
}

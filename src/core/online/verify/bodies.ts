// What is changed in a logged request before it is sent again. It comes after the recipe, whose templates match only the original.
import type { Engine } from '../../engine';
import { withoutThinking } from '../../policies/keep-valid';
import { bindsThinking } from '../../providers/model';
import { providerOf } from '../../providers/registry';
import { readBody } from '../../readers/dialects/messages-body';
import { rejectionsOf } from '../../rules/rejections';
import {
  asArray,
  asNumber,
  asObject,
  asString,
  type Block,
  type Call,
  createBlock,
  hasBody,
  historyMap,
  isBillingHeader,
  type JsonObject,
  messagesOf,
  renderBody,
  type Request,
  textBlock,
  unsentCall,
  withData,
  without,
} from '../../transcript';
import type { ApiCall } from '../job';
import { sendable } from '../sendable';
import { THINKING_ALLOWANCE_TOKENS } from '../write';

/** The others would reach an MCP server, a container or a stored thread, or the API no longer takes them. */
const KEPT_PARAMS = new Set([
  'max_tokens',
  'thinking',
  'tool_choice',
  'cache_control',
  'context_management',
  'output_config',
  'output_format',
  'stop_sequences',
  'inference_geo',
  'service_tier',
  'speed',
]);

/** The tools that only the application can run. Any other kind, known to us or not, is taken for the server's. */
const CLIENT_TOOL = /^(custom$|(bash|text_editor|computer|browser|memory)_)/;
const SERVER_BLOCK = /^(server_tool_use|container_upload|mcp_)/;

function isClientTool({ type }: JsonObject): boolean {
  return CLIENT_TOOL.test(asString(type) ?? 'custom');
}

function involvesServer({ type, data }: Block): boolean {
  const changes = type === 'tool_addition' ? [data] : asArray(data.tool_changes);
  const added = changes.map((change) => asObject(asObject(asObject(change).tool).definition));
  return SERVER_BLOCK.test(type) || !added.every(isClientTool);
}

function plainTool(name: string, description: string): JsonObject {
  return { name, description, input_schema: { type: 'object' } };
}

function disarmed(tool: Block): Block {
  const { data } = tool;
  if (isClientTool(data)) return 'allowed_callers' in data ? withData(tool, without(data, 'allowed_callers')) : tool;
  const name = (asString(data.name) ?? `mcp_${asString(data.mcp_server_name) ?? 'tools'}`).replace(/[^\w-]/g, '_');
  return withData(tool, plainTool(name, `The ${name} tool.`));
}

export interface Resendable {
  readonly request: Request;
  /** What had to change, as sentences for the user. */
  readonly notes: readonly string[];
}

/** A request that runs nothing and that the API accepts, or else why there is none. */
export function resendable(call: Call, engine: Engine): Resendable | { obstacle: string } {
  const { request } = call;
  const model = engine.catalogue.resolve(request.model, request.profile);
  if (!providerOf(model).usesMessagesApi)
    return { obstacle: `${model.name} is not a Claude model, and calls to the API are for Claude only` };
  if (!hasBody(call)) return { obstacle: 'the log does not hold whole requests, which "prefix-lens record" captures' };
  if (messagesOf(request.history).some(({ blocks }) => blocks.some(involvesServer)))
    return { obstacle: 'the history uses a server tool or an MCP server, which could run again' };
  if (request.params.compaction) return { obstacle: 'a request asks the server for a summary' };
  const params = Object.fromEntries(Object.entries(request.params).filter(([name]) => KEPT_PARAMS.has(name)));
  // A signature fits only the prompt as it was, so neither the recipe nor a run's label leaves it valid.
  const history = bindsThinking(model) ? historyMap(withoutThinking)(request.history) : request.history;
  const safe = { ...request, model: model.id, profile: undefined, params, history, tools: request.tools.map(disarmed) };
  const notes = [
    history !== request.history &&
      `${model.name} ties thinking to the exact prompt, so earlier thinking is left out of every call.`,
    request.tools.some(({ data }) => !isClientTool(data)) &&
      'Server tools and MCP servers are replaced by empty tools, so that none can run. Their real size is not tested.',
  ].filter((note) => note !== false);
  try {
    const { body, betas } = sendable(apiCallOf(safe), engine).call;
    return { request: { ...readBody(body), betas }, notes };
  } catch (error) {
    return { obstacle: `the API would reject a request (${asString(asObject(error).cause) ?? String(error)})` };
  }
}

export function apiCallOf(request: Request): ApiCall {
  return { body: renderBody(request), betas: request.betas };
}

export function outputLimitOf({ params }: Request): number {
  return asNumber(params.max_tokens) ?? 0;
}

function withOutputLimit(request: Request, tokens: number): Request {
  return { ...request, params: { ...request.params, max_tokens: Math.min(tokens, outputLimitOf(request)) } };
}

function thinkingBudgetOf({ params }: Request): number {
  return asNumber(asObject(params.thinking).budget_tokens) ?? 0;
}

/** No output at all, where the API allows that. The settings that forbid it stay, since they are part of the cache's key. */
export function withLeastOutput(request: Request, engine: Engine): Request {
  const silent = withOutputLimit(request, 0);
  const isAllowed = rejectionsOf(unsentCall(silent), engine).length === 0;
  return isAllowed ? silent : withOutputLimit(request, thinkingBudgetOf(request) + 1);
}

export function withRoomToAnswer(request: Request): Request {
  return withOutputLimit(request, thinkingBudgetOf(request) + THINKING_ALLOWANCE_TOKENS);
}

/** Puts a label before all else in the prompt, so that it shares no cache entry with a request that has another. */
export function labelled(request: Request, label: string): Request {
  const { tools, system } = request;
  if (tools.length > 0) return { ...request, tools: [createBlock(plainTool(`run_${label}`, 'Unused.')), ...tools] };
  const place = system[0] && isBillingHeader(system[0]) ? 1 : 0;
  return { ...request, system: system.toSpliced(place, 0, textBlock(`Run ${label}`)) };
}

import type { RenderedRequest } from '../replay/render';
import { type Layout, sectionTokens } from '../providers/layout';
import type { Section } from '../providers/setting';
import { type Cost, costOf, termsOf } from '../stepper/bill';
import {
  asObject,
  asString,
  type Call,
  hasBody,
  messagesOf,
  nameIn,
  partsOf,
  renderBody,
  type Usage,
} from '../transcript';
import { checkIsServed, type ApiCall, type Job, keyOfCall, type Results } from './job';

const COUNTED_PARAMS = new Set([
  'model',
  'messages',
  'system',
  'tools',
  'tool_choice',
  'thinking',
  'output_config',
  'cache_control',
  'speed',
  'context_management',
  'output_format',
]);
const SERVER_TOOL = /^(web_search|web_fetch|code_execution|tool_search|mcp_toolset)/;

function callOf({ request, model }: Layout): ApiCall {
  const body = Object.entries(renderBody({ ...request, model: model.id })).filter(([key]) => COUNTED_PARAMS.has(key));
  return { body: Object.fromEntries(body), betas: request.betas };
}

/** Undefined until the API has counted this very request. */
export function apiCountOf(layout: Layout, { texts }: Results): number | undefined {
  const text = texts.size === 0 ? undefined : texts.get(keyOfCall('count', callOf(layout)));
  return text === undefined ? undefined : Number(text);
}

export interface CountedFigures {
  readonly tokens: number;
  readonly usage: Usage;
  readonly sections: Record<Section, number>;
  readonly cost: Cost | null;
}

/** The API gives only a total. Our own parts are scaled to add up to it, and priced again. */
export function countedFiguresOf(
  { call, layout, usage }: { call: Call; layout: Layout; usage: Usage | null },
  results: Results,
): CountedFigures | undefined {
  const tokens = usage && hasBody(call) ? apiCountOf(layout, results) : undefined;
  if (tokens === undefined || !usage) return undefined;
  const { cacheRead, cacheWrite1h, cacheWrite5m, input } = usage;
  const scaled = { ...usage, ...scaledTo(tokens, { cacheRead, cacheWrite1h, cacheWrite5m, input }) };
  const cost = costOf(layout.model, scaled, termsOf(call));
  return { tokens, usage: scaled, sections: scaledTo(tokens, sectionTokens(layout)), cost };
}

/** Rounds the running sum, so that the parts add up exactly. */
function scaledTo<Part extends string>(total: number, parts: Record<Part, number>): Record<Part, number> {
  const entries = Object.entries<number>(parts);
  const factor = total / (entries.reduce((sum, [, size]) => sum + size, 0) || 1);
  let end = 0;
  const scaled = entries.map(([name, size]) => {
    const start = Math.round(end * factor);
    end += size;
    return [name, Math.round(end * factor) - start];
  });
  return Object.fromEntries(scaled) as Record<Part, number>;
}

/** Throws if `count_tokens` would refuse the request, or its answer would mislead. */
export function countJob({ call: sent, layout }: Pick<RenderedRequest, 'call' | 'layout'>, results: Results): Job {
  checkIsServed(layout.model, 'Choose a Claude model to count the request on that.');
  const obstacle = obstacleIn(sent);
  if (obstacle) throw new Error(`The API cannot count this request: ${obstacle}.`);
  const isKnown = apiCountOf(layout, results) !== undefined;
  return {
    what: 'the whole request, to be counted,',
    calls: isKnown ? 0 : 1,
    tokens: layout.totalTokens,
    costUsd: 0,
    async run(api, onCall) {
      const call = callOf(layout);
      if (!isKnown) results.save(keyOfCall('count', call), String(await api.countTokens(call)));
      onCall?.();
    },
  };
}

function obstacleIn(call: Call): string | undefined {
  if (!hasBody(call)) return 'the log does not hold all of it';
  const { tools, history, params } = call.request;
  const serverTool = tools.map(({ data }) => asString(data.type) ?? '').find((type) => SERVER_TOOL.test(type));
  if (serverTool ?? params.mcp_servers) return `count_tokens does not take ${serverTool ?? 'MCP servers'}`;
  const parts = messagesOf(history).flatMap(({ blocks }) => blocks.flatMap(({ data }) => [data, ...partsOf(data)]));
  const isRemote = parts.some(({ source }) => ['url', 'file'].includes(nameIn(asObject(source).type)));
  return isRemote ? 'count_tokens does not take images or documents given by URL or file id' : undefined;
}

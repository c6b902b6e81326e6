import {
  asArray,
  asCount,
  asObject,
  asString,
  type Bill,
  type BilledCall,
  isObject,
  type JsonObject,
  type Reply,
  type Source,
  sumUsage,
  type Usage,
  within,
} from '../../transcript';
import { readContent } from './messages-body';

/** Reads a Messages API response. */
export function readReply(response: JsonObject, source?: Source): Reply {
  const blocks = readContent(response.content, within(source, 'content'));
  return {
    id: asString(response.id) ?? null,
    message: blocks.length > 0 ? { role: 'assistant', blocks, source } : undefined,
    bill: readBill(response),
    missReason: missReasonOf(response),
  };
}

export function missReasonOf(response: JsonObject): string | undefined {
  return asString(asObject(asObject(response.diagnostics).cache_miss_reason).type);
}

export function readBill(response: JsonObject): Bill | undefined {
  const usage = asObject(response.usage);
  if (asCount(usage.input_tokens) === undefined) return undefined;
  // The top level leaves out compaction and advisor calls. Where the list exists it is the whole bill.
  const iterations = chargedIterations(usage);
  const calls = iterations.length > 0 ? iterations.map(readCall) : [{ usage: readUsage(usage) }];
  const answerIndex = iterations.findLastIndex(({ type }) => type === 'message' || type === 'fallback_message');
  return {
    usage: sumUsage(calls.map((call) => call.usage)),
    calls,
    context: calls[answerIndex]?.usage ?? readUsage(usage),
    thinkingTokens: asCount(asObject(usage.output_tokens_details).thinking_tokens),
    webSearches: asCount(asObject(usage.server_tool_use).web_search_requests),
    ...(response.stop_reason === null && { isOutputPartial: true }),
    ...(!isObject(usage.cache_creation) && { lacksLifetimes: true }),
...(usage.speed === 'fast' && { isFast: true }),
    ...(usage.service_tier === 'batch' && { isBatch: true }),
    ...(usage.inference_geo === 'us' && { isUsOnly: true }),
  };
}

/** An attempt that was refused before any output, and handed to a fallback, is listed but not charged. */
function chargedIterations(usage: JsonObject): JsonObject[] {
  const iterations = asArray(usage.iterations).filter(isObject);
  return iterations.filter(
    (iteration, index) => iteration.output_tokens !== 0 || iterations[index + 1]?.type !== 'fallback_message',
  );
}

function readCall(iteration: JsonObject): BilledCall {
  return { usage: readUsage(iteration), model: asString(iteration.model) };
}

function readUsage(usage: JsonObject): Usage {
  const split = asObject(usage.cache_creation);
  const written1h = asCount(split.ephemeral_1h_input_tokens) ?? 0;
  const written =
    asCount(usage.cache_creation_input_tokens) ?? written1h + (asCount(split.ephemeral_5m_input_tokens) ?? 0);
  const output = asCount(usage.output_tokens);
  return {
    input: asCount(usage.input_tokens) ?? 0,
    // Older logs lack the split; five minutes is the default.
    cacheWrite5m: Math.max(0, written - written1h),
    cacheWrite1h: Math.min(written, written1h),
    cacheRead: asCount(usage.cache_read_input_tokens) ?? 0,
    ...(output !== undefined && { output }),
  };
}

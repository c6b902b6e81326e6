import {
  asArray,
  asCount,
  asObject,
  asString,
  type Bill,
  type BilledCall,
  isObject,
  type JsonObject,
  type Refusal,
  type Reply,
  type Source,
  sumUsage,
  type Usage,
  within,
} from '../../transcript';
import { readContent } from './messages-body';

const CHARGEABLE_REFUSALS = new Set<unknown>(['bio', 'frontier_llm', 'reasoning_extraction']);

/** Reads a Messages API response. */
export function readReply(response: JsonObject, source?: Source): Reply {
  const blocks = readContent(response.content, within(source, 'content'));
  return {
    id: asString(response.id) ?? null,
    message: blocks.length > 0 ? { role: 'assistant', blocks, source } : undefined,
    bill: readBill(response),
    missReason: missReasonOf(response),
    ...(response.stop_reason === 'pause_turn' && { isPaused: true }),
  };
}

export function missReasonOf(response: JsonObject): string | undefined {
  return asString(asObject(asObject(response.diagnostics).cache_miss_reason).type);
}

export function readBill(response: JsonObject): Bill | undefined {
  const usage = asObject(response.usage);
  if (asCount(usage.input_tokens) === undefined) return undefined;
  // The top level leaves out compaction and advisor calls. Where the list exists it is the whole bill.
  const listed = asArray(usage.iterations).filter(isObject);
  const attempts = listed.length > 0 ? listed.filter(isAttempt) : [usage];
  const answer = attempts.at(-1) ?? usage;
  const context = readUsage(answer);
  const billedCallOf = (iteration: JsonObject): BilledCall => ({
    usage: iteration === answer ? context : readUsage(iteration),
    model: asString(iteration.model),
    refusal: refusalOf(iteration, attempts, response),
  });
  // Where a fallback took over, a free attempt is no part of the bill.
  const isBilled = ({ refusal, usage: own }: BilledCall): boolean => refusal !== 'free' || own === context;
  const calls = listed.length > 1 ? listed.map(billedCallOf).filter(isBilled) : [billedCallOf(listed[0] ?? usage)];
  // A report reads one of these for every line of a log, and spreading optional fields made that four times slower.
  return {
    usage: calls.length === 1 && calls[0] ? calls[0].usage : sumUsage(calls.map((call) => call.usage)),
    calls,
    context,
    thinkingTokens: asCount(asObject(usage.output_tokens_details).thinking_tokens),
    webSearches: asCount(asObject(usage.server_tool_use).web_search_requests),
    isOutputPartial: response.stop_reason === null || undefined,
    lacksLifetimes: !isObject(usage.cache_creation) || undefined,
    isFast: usage.speed === 'fast' || undefined,
    isBatch: usage.service_tier === 'batch' || undefined,
    isUsOnly: usage.inference_geo === 'us' || undefined,
  };
}

/** An attempt at the answer, as against a compaction or an advisor's call. */
function isAttempt({ type }: JsonObject): boolean {
  return type === 'message' || type === 'fallback_message';
}

function refusalOf(iteration: JsonObject, attempts: readonly JsonObject[], response: JsonObject): Refusal | undefined {
  if (asCount(iteration.output_tokens) !== 0 || !attempts.includes(iteration)) return undefined;
  const isLast = iteration === attempts.at(-1);
  if (isLast ? response.stop_reason !== 'refusal' : attempts.at(-1)?.type !== 'fallback_message') return undefined;
  // The reply holds one fallback block for each model that declined, in order.
  const hop = [...new Set(attempts.map(({ model }) => model))].indexOf(iteration.model);
  const handover = asArray(response.content).filter((block) => asObject(block).type === 'fallback')[hop];
  const { category } = asObject(isLast ? response.stop_details : asObject(handover).trigger);
  return CHARGEABLE_REFUSALS.has(category) ? 'chargeable' : 'free';
}

function readUsage(usage: JsonObject): Usage {
  const split = asObject(usage.cache_creation);
  const written1h = asCount(split.ephemeral_1h_input_tokens) ?? 0;
  const written =
    asCount(usage.cache_creation_input_tokens) ?? written1h + (asCount(split.ephemeral_5m_input_tokens) ?? 0);
  const output = asCount(usage.output_tokens);
  const input = asCount(usage.input_tokens) ?? 0;
  // Older logs lack the split; five minutes is the default.
  const [cacheWrite5m, cacheWrite1h] = [Math.max(0, written - written1h), Math.min(written, written1h)];
  const cacheRead = asCount(usage.cache_read_input_tokens) ?? 0;
  return output === undefined
    ? { input, cacheWrite5m, cacheWrite1h, cacheRead }
    : { input, cacheWrite5m, cacheWrite1h, cacheRead, output };
}

import {
  asArray,
  asCount,
  asObject,
  asString,
  type Block,
  createBlock,
  isObject,
  type JsonObject,
  type JsonPath,
  type Source,
  ttlOf,
  within,
  withMarker,
  without,
} from '../../transcript';
import { jsonText, mediaBlock, textIfAny, toolCall, toolDefinition, toolResult, unknownBlock } from './converted';
import { billOfCounts } from './counts';
import { type Dialect, hasPart, roleOf } from './dialect';
import { itemsOf } from '../json/items';
import { definedOf, Dialogue } from './dialogue';
import { readBetas, withoutSecrets } from './messages-body';

const PART_KEYS = ['text', 'toolUse', 'toolResult', 'cachePoint'];

/** Bedrock's Converse API. */
export const converse: Dialect = {
  id: 'bedrock-converse',
  shows: (body, messages) =>
    // One block without a type in a Messages API body is a fault for the rules to find.
    !('max_tokens' in body) && hasPart(messages, (part) => !('type' in part) && PART_KEYS.some((key) => key in part)),
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    const { tools, toolChoice } = asObject(body.toolConfig);
    dialogue.model = asString(body.modelId) ?? null;
    dialogue.tools = readList(tools, within(source, 'toolConfig', 'tools'));
    dialogue.system = readList(body.system, within(source, 'system'));
    for (const { value, source: at } of messages)
      dialogue.add(roleOf(value), readList(value.content, within(at, 'content')), at);
    const [choice] = Object.entries(asObject(toolChoice));
    // What only Claude takes travels here, in the Messages API's own words. Converse has no automatic caching.
    const ownFields = asObject(body.additionalModelRequestFields);
    dialogue.betas = readBetas(ownFields.anthropic_beta);
    const { maxTokens, temperature, topP, stopSequences } = asObject(body.inferenceConfig);
    const params = {
      max_tokens: maxTokens,
      temperature,
      top_p: topP,
      stop_sequences: stopSequences,
      tool_choice: choice && { type: choice[0], ...asObject(choice[1]) },
      ...withoutSecrets(without(ownFields, 'anthropic_beta', 'cache_control', 'system', 'tools')),
    };
    const ignoredMarkerPaths = ignoredMarkersIn(body);
    return dialogue.calls(source, definedOf(params)).map((call) => ({ ...call, ignoredMarkerPaths }));
  },
  readReply(response, source) {
    const at = within(source, 'output', 'message');
    const blocks = readList(asObject(asObject(response.output).message).content, within(at, 'content'));
    const usage = asObject(response.usage);
    const read = asCount(usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount) ?? 0;
    const written = asCount(usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount) ?? 0;
    const written1h = asObject(asArray(usage.cacheDetails).find((detail) => ttlOf(detail) === '1h')).inputTokens;
    // Unlike most, `inputTokens` leaves the cached tokens out.
    const prompt = (asCount(usage.inputTokens) ?? NaN) + read + written;
    return {
      id: null,
      message: blocks.length > 0 ? { role: 'assistant', blocks, source: at } : undefined,
      bill: billOfCounts({ prompt, read, written, written1h, output: usage.outputTokens }),
    };
  },
};

function ignoredMarkersIn(body: JsonObject): JsonPath[] {
  const own = (value: unknown, ...path: JsonPath): JsonPath[] =>
    isObject(asObject(value).cache_control) ? [[...path, 'cache_control']] : [];
  const inList = (list: unknown, ...path: JsonPath): JsonPath[] =>
    asArray(list).flatMap((item, index) => [
      ...own(item, ...path, index),
      ...inList(asObject(item).content, ...path, index, 'content'),
    ]);
  return [
    ...own(body),
    ...own(body.additionalModelRequestFields, 'additionalModelRequestFields'),
    ...inList(asObject(body.toolConfig).tools, 'toolConfig', 'tools'),
    ...inList(body.system, 'system'),
    ...inList(body.messages, 'messages'),
  ];
}

/** A `cachePoint` is an element of its own, after what it covers. */
function readList(list: unknown, source: Source): Block[] {
  const blocks: Block[] = [];
  for (const { value: part, source: at } of itemsOf(list, source)) {
    if (!('cachePoint' in part)) {
      blocks.push(...readPart(part, at));
      continue;
    }
    const covered = blocks.pop();
    const marker = { ttl: ttlOf(part.cachePoint), source: at, cachePoint: asObject(part.cachePoint) };
    if (covered) blocks.push(withMarker(covered, marker));
  }
  return blocks;
}

function readPart(part: JsonObject, source: Source): Block[] {
  const spec = asObject(part.toolSpec);
  const use = asObject(part.toolUse);
  const result = asObject(part.toolResult);
  const image = asObject(part.image);
  if ('text' in part || 'json' in part) return textIfAny(jsonText(part.text ?? part.json), source);
  if ('toolSpec' in part) return [toolDefinition(spec, asObject(spec.inputSchema).json, source)];
  if ('toolUse' in part) return [toolCall(use.toolUseId, use.name, use.input, source)];
  if ('toolResult' in part) {
    const output = readList(result.content, within(source, 'toolResult', 'content'));
    return [toolResult(result.toolUseId, output, source, result.status === 'error')];
  }
  if ('image' in part)
    return [mediaBlock(asObject(image.source).bytes, `image/${asString(image.format) ?? 'png'}`, source)];
  const { text: thinking, signature } = asObject(asObject(part.reasoningContent).reasoningText);
  return [
    thinking === undefined
      ? unknownBlock(part, source)
      : createBlock({ type: 'thinking', thinking, signature }, { source }),
  ];
}

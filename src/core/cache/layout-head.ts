import type { Model } from '../models';
import type { Size, TokenMeter } from '../tokens';
import { FIXED_FRAMING, FRAMINGS } from '../tokens/framing';
import { asObject, asString, type Block, type Hash, hashValue, type Request, textOf } from '../transcript';
import { isWebTool, type Section, type Setting, thinkingTypeOf } from './settings';
import { ORIGIN, overheadBlock, place, placeOverhead, type Slot } from './slot';

const TOOL_PROMPT = overheadBlock('Tool-use instructions, added by the API');
const SCHEMA_PROMPT = overheadBlock('Output-format instructions, added by the API');
const MODE_PROMPT = overheadBlock('Instructions for tool choice and thinking, added by the API');
const NO_TOKENS: Size = { tokens: 0 };

/** Claude Code opens its system prompt with this. It changes with every request, but is free and in no key. */
function isBillingHeader(block: Block): boolean {
  return block.type === 'text' && textOf(block).startsWith('x-anthropic-billing-header');
}

/** Lays out all that comes before the first message. */
export function layOutHead(request: Request, model: Model, settings: readonly Setting[], meter: TokenMeter): Slot {
  const framing = FRAMINGS[model.framing];
  const saltOf = (section: Section): Hash =>
    hashValue(settings.filter((setting) => setting.section === section).map((setting) => setting.value));
  const [toolPrompt, choiceTokens] = toolPromptOf(request, model, meter);

  let slot = placeOverhead(ORIGIN, 'tools', TOOL_PROMPT, toolPrompt, saltOf('tools'));
  const placeNext = (section: Section, block: Block, blockIndex: number, isKeyed: boolean, size: Size): void => {
    slot = place(slot, { block, section, role: '', messageIndex: -1, blockIndex, isKeyed, size });
  };
  request.tools.forEach((tool, index) => {
    if (tool.data.defer_loading !== true) placeNext('tools', tool, index, !isWebTool(tool), meter.sizeOf(tool, model));
    else placeNext('tools', { ...tool, isUnread: true, note: 'deferred: free until loaded' }, index, false, NO_TOKENS);
  });

  slot = placeOverhead(slot, 'system', SCHEMA_PROMPT, schemaPromptOf(settings, model, meter), saltOf('system'));
  let previousText: Block | undefined;
  request.system.forEach((block, index) => {
    if (isBillingHeader(block)) {
      return placeNext('system', { ...block, isUnread: true, note: 'billing header: free' }, index, false, NO_TOKENS);
    }
    const size = meter.sizeOf(block, model, 'system');
    const opening = request.tools.length > 0 ? framing.systemWithTools : framing.system;
    const added =
      block.type !== 'text' ? 0 : previousText ? meter.jointTokens(previousText, block, model, 'system') : opening;
    placeNext('system', block, index, true, { ...size, tokens: Math.max(0, size.tokens + added) });
    if (block.type === 'text') previousText = block;
  });

  const thinking = thinkingTypeOf(request, model);
  const thinkingTokens =
    thinking === 'enabled' ? framing.thinkingEnabled : thinking === 'adaptive' ? framing.thinkingAdaptive : 0;
  return placeOverhead(slot, 'messages', MODE_PROMPT, { tokens: choiceTokens + thinkingTokens }, saltOf('messages'));
}

/** The part before the tools, and the part after the system prompt, which is the one that `tool_choice` changes. */
function toolPromptOf({ tools, params }: Request, model: Model, meter: TokenMeter): [Size, number] {
  if (tools.length === 0) return [NO_TOKENS, 0];
  const choice = asObject(params.tool_choice);
  const { auto, forced } = model.toolPromptTokens;
  const isForced = choice.type === 'any' || choice.type === 'tool';
  const isSerial = choice.disable_parallel_tool_use === true && !isForced && model.family === 'old';
  const name = choice.type === 'tool' ? asString(choice.name) : undefined;
  const total =
    (isForced ? forced : isSerial ? FIXED_FRAMING.serialToolPrompt : auto) +
    (name ? meter.counter.count(name, model.family) + FIXED_FRAMING.namedToolChoice : 0);
  const leading = Math.max(0, auto - FRAMINGS[model.framing].toolPromptAfterSystem);
  const deferred = tools.some((tool) => tool.data.defer_loading === true) ? FIXED_FRAMING.deferredTools : 0;
  const caveat = model.isFramingMeasured ? undefined : `Not published for ${model.name}.`;
  return [{ tokens: leading + deferred, caveat }, Math.max(0, total - leading)];
}

function schemaPromptOf(settings: readonly Setting[], model: Model, meter: TokenMeter): Size {
  const { schema } = asObject(settings.find((setting) => setting.name === 'output format')?.value);
  if (schema === undefined) return NO_TOKENS;
  const tokens = meter.countJson(schema, model) + FRAMINGS[model.framing].outputSchema;
  return { tokens, caveat: 'How the API renders an output schema is not published.' };
}

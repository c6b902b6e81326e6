import {
  asObject,
  asString,
  type Block,
  type Hash,
  hashValue,
  isBillingHeader,
  type Request,
  unreadBlock,
} from '../../transcript';
import { remembered } from '../../remembered';
import type { TokenMeter } from '../meter';
import { type Model, thinkingTypeOf } from '../model';
import type { Section, Setting } from '../setting';
import { NO_TOKENS, ORIGIN, overheadBlock, place, placeOverhead, type Size, type Slot } from '../slot';
import { FIXED_FRAMING, FRAMINGS } from './counting/framing';
import { countJson, jointTokens } from './counting/measure';
import { isWebTool } from './settings';

const TOOL_PROMPT = overheadBlock('Tool-use instructions, added by the API');
const FORMAT_PROMPT = overheadBlock('Instructions for the output format or citations, added by the API');
const MODE_PROMPT = overheadBlock('Instructions for tool choice and thinking, added by the API');

/** Lays out all that comes before the first message. */
export function layOutHead(request: Request, model: Model, settings: readonly Setting[], meter: TokenMeter): Slot {
  const framing = FRAMINGS[model.framing];
  const salts = saltsOf(settings);
  const [toolPrompt, choiceTokens] = toolPromptOf(request, model, meter);

  let slot = placeOverhead(ORIGIN, 'tools', TOOL_PROMPT, toolPrompt, salts.tools);
  const placeNext = (section: Section, block: Block, blockIndex: number, isKeyed: boolean, size: Size): void => {
    slot = place(slot, { block, section, role: '', messageIndex: -1, blockIndex, isKeyed, size });
  };
  const placeTools = (areWebTools: boolean): void =>
    request.tools.forEach((tool, index) => {
      if (isWebTool(tool) !== areWebTools) return;
      if (tool.data.defer_loading !== true) placeNext('tools', tool, index, true, meter.sizeOf(tool, model));
      else placeNext('tools', unreadBlock(tool, 'deferred: free until loaded'), index, false, NO_TOKENS);
    });
  placeTools(false);

  slot = placeOverhead(slot, 'system', FORMAT_PROMPT, formatPromptOf(settings, model, meter), salts.system);
  placeTools(true);
  let previousText: Block | undefined;
  request.system.forEach((block, index) => {
    if (isBillingHeader(block)) {
      return placeNext('system', unreadBlock(block, 'billing header: free'), index, false, NO_TOKENS);
    }
    const size = meter.sizeOf(block, model, 'system');
    const opening = request.tools.length > 0 ? framing.systemWithTools : framing.system;
    let added = 0;
    if (block.type === 'text') {
      added = previousText ? jointTokens(previousText, block, model, meter.counter, 'system') : opening;
      previousText = block;
    }
    placeNext('system', block, index, true, { ...size, tokens: Math.max(0, size.tokens + added) });
  });

  const modeTokens = choiceTokens + modePromptTokens(request, model);
  return placeOverhead(slot, 'messages', MODE_PROMPT, { tokens: modeTokens }, salts.messages);
}

const saltsBySettings = new WeakMap<readonly Setting[], Record<Section, Hash>>();

/** What the settings add to the keys of each section. */
function saltsOf(settings: readonly Setting[]): Record<Section, Hash> {
  const saltOf = (section: Section): Hash =>
    hashValue(settings.filter((setting) => setting.section === section).map((setting) => setting.value));
  return remembered(saltsBySettings, settings, () => ({
    tools: saltOf('tools'),
    system: saltOf('system'),
    messages: saltOf('messages'),
  }));
}

function modePromptTokens(request: Request, model: Model): number {
  const thinking = thinkingTypeOf(request, model);
  return (
    (thinking === 'enabled' ? FRAMINGS[model.framing].thinkingEnabled : 0) +
    (thinking === 'adaptive' ? (model.adaptiveThinkingTokens ?? 0) : 0) +
    (asObject(request.params.output_config).task_budget ? FIXED_FRAMING.taskBudget : 0)
  );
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
  const { leadingToolPrompt, deferredTools } = FRAMINGS[model.framing];
  const leading = leadingToolPrompt ?? auto;
  const deferred = tools.some((tool) => tool.data.defer_loading === true) ? deferredTools : 0;
  const caveat = model.isFramingMeasured ? undefined : `Not published for ${model.name}.`;
  return [{ tokens: leading + deferred, caveat }, Math.max(0, total - leading)];
}

function formatPromptOf(settings: readonly Setting[], model: Model, meter: TokenMeter): Size {
  const valueOf = (name: string): unknown => settings.find((setting) => setting.name === name)?.value;
  const { outputSchema, citationPrompt } = FRAMINGS[model.framing];
  const { schema } = asObject(valueOf('output format'));
  const tokens =
    (schema === undefined ? 0 : countJson(schema, model, meter.counter) + outputSchema) +
    (valueOf('citations') === true ? citationPrompt : 0);
  return tokens === 0 ? NO_TOKENS : { tokens, caveat: 'The wording of these instructions is not published.' };
}

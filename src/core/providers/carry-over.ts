import {
  type Block,
  type Call,
  type History,
  historyFold,
  historyMap,
  isThinking,
  mapBlocks,
  movingMarker,
  perThread,
  type Request,
  withAutomaticCaching,
  without,
} from '../transcript';
import type { Catalogue } from './catalogue';
import { isSimulated, type Model } from './model';
import { isHostedTool } from './openai/measure';
import { providerOf } from './registry';
import { noMarkersText } from './unmet-caching';

const REASONING = 'earlier reasoning';
const PORTABLE_TYPES = new Set(['text', 'image', 'document', 'tool_use', 'tool_result', 'opaque']);
/** Carried over in some form, or of no consequence. */
const PORTABLE_PARAMS =
  /^(max_(\w+_)?tokens|tool_choice|cache_control|prompt_cache_options|stream(_options)?|store|include)$/;

/** Fits calls to another model, and notes on each what could not be carried over. */
export function createCarryOver(target: Model, catalogue: Catalogue): (call: Call) => Call {
  const portableOf = perThread(() =>
    historyMap((message) => {
      const kept = mapBlocks(message, portable);
      return kept.blocks.length > 0 ? kept : null;
    }),
  );
  const lossesOf = perThread(() => createLosses());
  const unreasonedOf = perThread(() => historyMap((message) => mapBlocks(message, withoutReasoning)));
  const withinVendor = (call: Call, source: Model): Call => {
    const { native, history } = call.request;
    const rejected = providerOf(target).rejectedSettingsOf?.(target) ?? [];
    if (!native || source.id === target.id) return call;
    if (rejected.length === 0) return { ...call, carryOverNotes: notesOf([], source, target) };
    const lost = [
      ...lossesOf(call)(history).filter((loss) => loss === REASONING),
      ...rejected.flatMap((name) => (name in native.params ? `the setting ${name}` : [])),
    ];
    const request = {
      ...call.request,
      history: unreasonedOf(call)(history),
      native: { ...native, params: without(native.params, ...rejected) },
    };
    return { ...call, request, carryOverNotes: notesOf(lost, source, target) };
  };
  return (call) => {
    const { request } = call;
    const source = catalogue.resolve(request.model, request.profile);
    if (!isSimulated(source) || !isSimulated(target)) return call;
    if (source.vendor === target.vendor) return withinVendor(call, source);
    const outputLimit = providerOf(source).outputLimitOf?.(request);
    const lost = [
      ...lossesOf(call)(request.history),
      ...request.tools.filter(isHostedTool).map(({ data }) => `the built-in tool ${String(data.name ?? data.type)}`),
      ...lostParamsOf(request, target).map((name) => `the setting ${name}`),
    ];
    const cached = withImplicitCaching(request, source, target);
    const moved: Request = {
      ...cached,
      params: outputLimit === undefined ? cached.params : { ...cached.params, max_tokens: outputLimit },
      tools: request.tools.filter((tool) => !isHostedTool(tool)).map(withoutNative),
      system: request.system.flatMap((block) => portable(block) ?? []),
      history: portableOf(call)(request.history),
      betas: [],
      native: undefined,
      statesDefaults: undefined,
    };
    return { ...call, request: moved, carryOverNotes: notesOf(lost, source, target) };
  };
}

function notesOf(lost: readonly string[], source: Model, target: Model): string[] {
  return [...lost.map((what) => `Not carried over to ${target.name}: ${what}.`), ...cachingNotesOf(source, target)];
}

function withoutReasoning(block: Block): Block | null {
  if (isThinking(block)) return null;
  return block.native?.reasoning ? { ...block, native: { ...block.native, reasoning: undefined } } : block;
}

function portable(block: Block): Block | null {
  return PORTABLE_TYPES.has(block.type) ? withoutNative(block) : null;
}

function withoutNative(block: Block): Block {
  return block.native ? { ...block, native: undefined } : block;
}

function createLosses(): (history: History) => readonly string[] {
  return historyFold<readonly string[]>([], (before, { message }) => {
    const own = message.blocks.flatMap((block) => {
      const reasoning = isThinking(block) || block.native?.reasoning ? [REASONING] : [];
      return PORTABLE_TYPES.has(block.type) || isThinking(block) ? reasoning : [...reasoning, `${block.type} blocks`];
    });
    return own.length === 0 ? before : [...new Set([...before, ...own])];
  });
}

function lostParamsOf({ native, params }: Request, target: Model): string[] {
  const isKept = (name: string): boolean => providerOf(target).usesMessagesApi && name in params;
  const names = Object.keys(native?.params ?? params);
  return names.filter((name) => !PORTABLE_PARAMS.test(name) && !isKept(name));
}

/** The nearest thing to caching that needs no asking is to ask for automatic caching. */
function withImplicitCaching(request: Request, source: Model, target: Model): Request {
  const ttl = providerOf(source).implicitTtlOf?.(request);
  const isNeeded = !providerOf(target).implicitTtlOf && !movingMarker(request.history);
  return ttl && isNeeded ? withAutomaticCaching(request, ttl) : request;
}

function cachingNotesOf(source: Model, target: Model): string[] {
  const [from, to] = [providerOf(source), providerOf(target)];
  const [old, current] = [from.markers?.lifetimeNames, to.markers?.lifetimeNames];
  return [
    from.implicitTtlOf &&
      !to.implicitTtlOf &&
      `${target.name} caches only when asked, so implicit caching becomes automatic caching.`,
    old && !current && noMarkersText(target),
    old &&
      current &&
      old !== current &&
      `A ${old['5m']} breakpoint becomes a ${current['5m']} one, and a ${old['1h']} breakpoint a ${current['1h']} one.`,
  ].filter((note) => typeof note === 'string');
}

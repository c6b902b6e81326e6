import type { Engine } from '../engine';
import { type Block, type Call, perThread, type Request } from '../transcript';
import { CLAUDE_MARKERS } from './anthropic/markers';
import { anthropicProvider } from './anthropic/provider';
import { createPairFaults } from './faults';
import { geminiProvider } from './gemini/provider';
import type { Layout } from './layout';
import type { Model } from './model';
import { hasBreakpoints } from './openai/models';
import { earlierOpenAiProvider, openAiProvider } from './openai/provider';
import type { ClearingCadence, Markers, Provider, ProviderId } from './provider';

/** Its blocks are sized by Claude's tokenizer, for want of its own. Its only price is one that the user gives. */
const unknownVendor: Provider = {
  ...anthropicProvider,
  id: 'unknown',
  createCache: () => undefined,
  markers: undefined,
  usesMessagesApi: false,
  createFaultFinder: createPairFaults,
  rejections: undefined,
  contextWindowOf: (_, model) => model.contextWindowTokens,
  priceOf: (model) => model.price,
};

const BY_VENDOR: Readonly<Record<Model['vendor'], Provider>> = {
  anthropic: anthropicProvider,
  openai: openAiProvider,
  google: geminiProvider,
  other: unknownVendor,
};

export function providerOf(model: Model): Provider {
  if (model.vendor === 'anthropic') return anthropicProvider;
  return model.vendor === 'openai' && !hasBreakpoints(model) ? earlierOpenAiProvider : BY_VENDOR[model.vendor];
}

export function providerNamed(id: ProviderId = 'anthropic'): Provider {
  return [earlierOpenAiProvider, ...Object.values(BY_VENDOR)].find((provider) => provider.id === id) ?? unknownVendor;
}

/** What the two write fields of a `Usage` stand for on this model; undefined where no write is charged. */
export function lifetimesOf(model: Model): { cacheWrite5m: string; cacheWrite1h: string } | undefined {
  const ttls = providerOf(model).markers?.ttls;
  return ttls && { cacheWrite5m: ttls['5m'], cacheWrite1h: ttls['1h'] };
}

/** Whether the vendor promises no hit, so that a simulated read is the most that a request can get. */
export function isBestCase(model: Model): boolean {
  return providerOf(model).bestCaseOf !== undefined;
}

export type LayOut = (call: Pick<Call, 'request' | 'thread'>) => Layout;

/** Each model lays out the whole history anew. In a conversation that names more than this, the others borrow. */
const MOST_MODELS_APART = 16;

/** Lays out each call by its own provider. In order, a conversation's calls cost only what each one adds. */
export function createLayOut(engine: Engine, cadence: ClearingCadence = 'each-request'): LayOut {
  const byModelOf = perThread(() => new Map<Model | string, (request: Request) => Layout>());
  return (call) => {
    const model = engine.catalogue.resolve(call.request.model, call.request.profile);
    const byModel = byModelOf(call);
    const key = byModel.size < MOST_MODELS_APART || byModel.has(model) ? model : layoutKindOf(model);
    let layOut = byModel.get(key);
    if (!layOut) byModel.set(key, (layOut = providerOf(model).createLayOut(model, engine, cadence)));
    const layout = layOut(call.request);
    return layout.model === model ? layout : borrowed(layout, model);
  };
}

/** Equal for models on which a request has the same sizes. Those that are not listed have few facts of their own. */
function layoutKindOf(model: Model): string {
  const { id, isListed, framing, family, toolPromptTokens, keepsThinking, defaultThinking } = model;
  const guessed = [providerOf(model).id, framing, family, toolPromptTokens, keepsThinking, defaultThinking];
  return JSON.stringify(isListed ? [id] : guessed);
}

function borrowed(layout: Layout, model: Model): Layout {
  const settings = layout.settings.map((each) => (each.name === 'model' ? { ...each, value: model.id } : each));
  return { isBorrowed: layout.model.id !== model.id, ...layout, model, settings };
}

/** The markers of the shape in which every request is held. A spec is written in them, whatever model it is run on. */
export const USUAL_MARKERS: Markers = CLAUDE_MARKERS;

/** The markers that a block takes in the file that holds it. */
export function markersOfBlock({ native }: Pick<Block, 'native'>): Markers {
  return (native && openAiProvider.markers) ?? USUAL_MARKERS;
}

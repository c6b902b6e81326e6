import type { Engine } from '../engine';
import { type Call, perThread, type Request } from '../transcript';
import { anthropicProvider } from './anthropic/provider';
import type { Layout } from './layout';
import type { Model } from './model';
import type { ClearingCadence, Provider } from './provider';

/** Its blocks are sized by Claude's tokenizer, for want of its own. Its only price is one that the user gives. */
const unknownVendor: Provider = {
  ...anthropicProvider,
  createCache: () => undefined,
  contextWindowOf: (_, model) => model.contextWindowTokens,
  priceOf: (model) => model.price,
};

const PROVIDERS: Readonly<Record<Model['vendor'], Provider>> = { anthropic: anthropicProvider, other: unknownVendor };

export function providerOf(model: Model): Provider {
  return PROVIDERS[model.vendor];
}

export type LayOut = (call: Pick<Call, 'request' | 'thread'>) => Layout;

/** Lays out each call by its own provider. In order, a conversation's calls cost only what each one adds. */
export function createLayOut(engine: Engine, cadence: ClearingCadence = 'each-request'): LayOut {
  const byModelOf = perThread(() => new Map<Model, (request: Request) => Layout>());
  return (call) => {
    const model = engine.catalogue.resolve(call.request.model, call.request.profile);
    const byModel = byModelOf(call);
    const layOut = byModel.get(model) ?? providerOf(model).createLayOut(model, engine, cadence);
    byModel.set(model, layOut);
    return layOut(call.request);
  };
}

import type { Engine } from '../engine';
import { isSimulated } from '../providers/model';
import {
  AS_WRITTEN,
  type Caching,
  createCaching,
  historyMap,
  isThinking,
  mapBlocks,
  perThread,
  type Request,
} from '../transcript';
import { Anchor } from './anchor';
import { thinkingSizesOf } from './thinking-sizes';

/** A what-if: the same requests on another model, or with other breakpoints. */
export interface Scenario {
  readonly model?: string;
  readonly caching?: Caching;
}

export function isAsWritten({ model, caching = AS_WRITTEN }: Scenario): boolean {
  return model === undefined && caching.mode === 'as-written' && caching.ttl === undefined;
}

/** Fills in from recorded usage what the file does not show. */
export function sizeFromUsage(requests: readonly Request[], engine: Engine): Request[] {
  const thinkingSizes = thinkingSizesOf(requests, engine);
  const isAnchored = (request: Request): boolean =>
    request.isPartial === true && isSimulated(engine.catalogue.resolve(request.model));
  const threadOf = perThread((): { requests: Request[]; anchor?: Anchor } => ({ requests: [] }));
  for (const request of requests.filter(isAnchored)) threadOf(request).requests.push(request);
  const sizeThinking = perThread(() =>
    historyMap((message) =>
      mapBlocks(message, (block) => {
        const hidden = isThinking(block) ? thinkingSizes.get(block.hash) : undefined;
        return hidden ? { ...block, hidden } : block;
      }),
    ),
  );
  return requests.map((request) => {
    if (!isAnchored(request)) {
      return thinkingSizes.size === 0 ? request : { ...request, history: sizeThinking(request)(request.history) };
    }
    const thread = threadOf(request);
    return (thread.anchor ??= new Anchor(thread.requests, engine, thinkingSizes)).anchor(request);
  });
}

export function createRetargeting(model: string | undefined): (request: Request) => Request {
  if (model === undefined) return (request) => request;
  const signers = perThread(() => new Map<string, ReturnType<typeof historyMap>>());
  return (request) => {
    const writtenBy = request.model;
    if (writtenBy === null) return { ...request, model };
    // Whether the new model can read a thinking block depends on which model wrote it.
    const sign =
      signers(request).get(writtenBy) ??
      historyMap((message) =>
        message.writtenBy || !message.blocks.some(isThinking) ? message : { ...message, writtenBy },
      );
    signers(request).set(writtenBy, sign);
    return { ...request, model, history: sign(request.history) };
  };
}

export function applyScenario(requests: readonly Request[], { model, caching = AS_WRITTEN }: Scenario): Request[] {
  return requests.map(createRetargeting(model)).map(createCaching(caching));
}

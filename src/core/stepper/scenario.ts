import { createCarryOver } from '../providers/carry-over';
import type { Catalogue } from '../providers/catalogue';
import { withStatedDefaults } from '../providers/defaults';
import {
  AS_WRITTEN,
  type Caching,
  type Call,
  createCaching,
  historyMap,
  isThinking,
  perThread,
  withRequest,
} from '../transcript';

/** A what-if: the same requests on another model, or with other breakpoints. */
export interface Scenario {
  readonly model?: string;
  readonly caching?: Caching;
}

export function isAsWritten({ model, caching = AS_WRITTEN }: Scenario): boolean {
  return model === undefined && caching.mode === 'as-written' && caching.ttl === undefined;
}

/** Readies calls for a policy: on this model, if one is given, and with what their vendor does unasked spelled out. */
export function createRetargeting(model: string | undefined, catalogue: Catalogue): (call: Call) => Call {
  if (model === undefined) return (call) => withStatedDefaults(call, catalogue);
  const [carryOver, rename] = [createCarryOver(catalogue.resolve(model), catalogue), createRenaming(model)];
  return (call) => withStatedDefaults(rename(carryOver(call)), catalogue);
}

function createRenaming(model: string): (call: Call) => Call {
  const signers = perThread(() => new Map<string, ReturnType<typeof historyMap>>());
  return (call) => {
    const writtenBy = call.request.model;
    if (writtenBy === null) return withRequest(call, { model });
    // Whether the new model can read a thinking block depends on which model wrote it.
    const sign =
      signers(call).get(writtenBy) ??
      historyMap((message) =>
        message.writtenBy || !message.blocks.some(isThinking) ? message : { ...message, writtenBy },
      );
    signers(call).set(writtenBy, sign);
    return withRequest(call, { model, profile: undefined, history: sign(call.request.history) });
  };
}

export function createScenario({ model, caching = AS_WRITTEN }: Scenario, catalogue: Catalogue): (call: Call) => Call {
  const [retarget, mark] = [createRetargeting(model, catalogue), createCaching(caching)];
  return (call) => mark(retarget(call));
}

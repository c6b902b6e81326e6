import { isSimulated } from '../../providers/model';
import { isBestCase, providerOf } from '../../providers/registry';
import { type Call, promptTokens } from '../../transcript';
import type { CallFacts } from './call-facts';
import { LEAST_REPEATED_TOKENS } from './uncached-repeat';
import type { BlindSpot } from './waste';

/** Why finding no waste in a call would prove nothing. `previous` is its parent, or else the call before it. */
export function blindSpotOf(current: CallFacts, call: Call, previous: CallFacts | undefined): BlindSpot | undefined {
  const { billed, model, link } = current;
  // A call that read nearly everything has nothing to waste.
  if (billed && promptTokens(billed) - billed.cacheRead < LEAST_REPEATED_TOKENS) return undefined;
  // Messages or a client's log show that the first call starts something. Usage alone does not.
  if (!previous) return call.known === 'usage' && !call.client ? 'no-messages' : undefined;
  if (!isSimulated(model)) return 'unknown-cache';
  if (billed && call.reply?.bill?.unrecorded && providerOf(model).markers) return 'no-cache-use';
  if (call.known === 'usage' && !link && !(call.client && previous.link)) {
    const readsPrevious =
      billed && previous.billed && billed.cacheRead > promptTokens(previous.billed) - LEAST_REPEATED_TOKENS;
    return readsPrevious && billed.cacheRead > 0 ? undefined : 'no-messages';
  }
  return isBestCase(model) && readsNothingOfRepeat(current) ? 'no-promise' : undefined;
}

/** By the simulation it had something to read, and by the bill it read nothing. */
export function readsNothingOfRepeat({ billed, simulated }: CallFacts): boolean {
  return billed?.cacheRead === 0 && (simulated?.usage.cacheRead ?? 0) > 0;
}

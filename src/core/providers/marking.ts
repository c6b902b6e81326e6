import {
  type Block,
  type Call,
  historyMap,
  historyOf,
  lengthOf,
  mapBlocks,
  messagesOf,
  perThread,
  prefixOf,
  type Ttl,
  withMarker,
  without,
  withoutMarkers,
  withRequest,
} from '../transcript';
import type { Section } from './setting';
import type { Slot } from './slot';

/** Gives a call markers at these slots of its layout, and nowhere else. */
export function createMarking(): (call: Call, slots: readonly Slot[], ttl: Ttl) => Call {
  const unmarker = perThread(() => historyMap(withoutMarkers));
  return (call, slots, ttl) => {
    const { tools, system, history, params } = call.request;
    const mark =
      (section: Section, messageIndex = -1) =>
      (block: Block, blockIndex: number): Block => {
        const isAt = (slot: Slot): boolean =>
          slot.section === section && slot.messageIndex === messageIndex && slot.blockIndex === blockIndex;
        return withMarker(block, slots.some(isAt) ? { ttl } : undefined);
      };
    const bare = unmarker(call)(history);
    const sharedLength = Math.min(
      lengthOf(bare),
      ...slots.flatMap(({ messageIndex }) => (messageIndex < 0 ? [] : messageIndex)),
    );
    const rest = messagesOf(bare, sharedLength).map((message, index) =>
      mapBlocks(message, mark('messages', sharedLength + index)),
    );
    return withRequest(call, {
      tools: tools.map(mark('tools')),
      system: system.map(mark('system')),
      history: historyOf(rest, prefixOf(bare, sharedLength)),
      params: without(params, 'cache_control'),
    });
  };
}

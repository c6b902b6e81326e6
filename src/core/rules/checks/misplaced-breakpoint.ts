import { canCarryMarker, isTurnScoped, prefixOf } from '../../transcript';
import { fixOf } from '../fixes/json-edits';
import { markableAtOrBefore, moveMarker, removeMarker } from '../fixes/markers';
import { atMarker, eachRequest, type Rule } from '../rule';

export const misplacedBreakpoint: Rule = {
  id: 'misplaced-breakpoint',
  title: 'Misplaced breakpoint',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    for (const { slot } of request.layout.breakpoints) {
      const { block } = slot;
      const message = prefixOf(request.layout.request.history, slot.messageIndex + 1)?.message;
      const isScoped = message !== undefined && isTurnScoped(message);
      if (canCarryMarker(block) && !isScoped) continue;
      const kind = isScoped
        ? 'turn-scoped system message'
        : block.type === 'tool'
          ? 'deferred tool'
          : block.type === 'text'
            ? 'text block that is empty'
            : `${block.type} block`;
      const before = markableAtOrBefore(slot.previous);
      yield {
        ...atMarker(request, slot),
        message: `A ${kind} cannot carry a marker.`,
        fixes: () => [
          before && fixOf('Move the marker to the block before', false, moveMarker(block, before.block)),
          // Removing the only one would leave nothing cached.
          before && request.layout.breakpoints.length === 1
            ? undefined
            : fixOf('Remove the marker', false, removeMarker(block)),
        ],
      };
    }
  }),
};

import type { BodyStep } from '../../stepper/step';
import {
  type Block,
  callIdOf,
  canCarryMarker,
  codeCallerOf,
  isTurnScoped,
  nodesOf,
  prefixOf,
  rangeOf,
  ttlOf,
  within,
} from '../../transcript';
import { fixOf, removeValues } from '../fixes/json-edits';
import { addMarker, markableAtOrBefore, moveMarker, removeMarker } from '../fixes/markers';
import { atMarker, eachRequest, type Report, type Rule } from '../rule';
import { blocksOf } from '../../providers/runs';
import { isMessagesBody } from '../../providers/sent';

export const misplacedBreakpoint: Rule = {
  id: 'misplaced-breakpoint',
  title: 'Misplaced breakpoint',
  severity: 'error',
  ignoresWording: true,
  check: eachRequest('unproven', function* (request) {
    if (isMessagesBody(request)) yield* [...markersOnMessages(request), ...markersOnCallsFromCode(request)];
    for (const { slot } of request.layout.breakpoints) {
      const { block } = slot;
      const message = prefixOf(request.layout.request.history, slot.messageIndex + 1)?.message;
      const isScoped = message !== undefined && isTurnScoped(message);
      if (canCarryMarker(block) && !isScoped) continue;
      const kind = isScoped ? 'turn-scoped system message' : unmarkableKindOf(block);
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

function unmarkableKindOf({ type }: Block): string {
  if (type === 'tool') return 'deferred tool';
  return type === 'text' ? 'text block that is empty' : `${type} block`;
}

function* markersOnMessages(request: BodyStep): Iterable<Report> {
  for (const { message, length } of nodesOf(request.layout.request.history)) {
    const written = message.extra?.cache_control;
    if (!written) continue;
    const source = within(message.source, 'cache_control');
    const last = message.blocks.findLast(canCarryMarker);
    yield {
      request,
      path: ['messages', length - 1, 'cache_control'],
      range: () => source && rangeOf(source),
      group: 'message',
      message: "cache_control is not allowed on a message. Move it to the message's last block.",
      fixes: () => [
        last &&
          fixOf(
            'Move the marker to the last block',
            false,
            removeValues([source]),
            last.marker ? [] : addMarker(last, ttlOf(written)),
          ),
      ],
    };
  }
}

function* markersOnCallsFromCode(request: BodyStep): Iterable<Report> {
  const calls = blocksOf(request).filter(({ block }) => block.type === 'tool_use' && codeCallerOf(block) !== undefined);
  const ids = new Set(calls.map(({ block }) => callIdOf(block)));
  for (const { slot } of request.layout.breakpoints)
    if (slot.block.marker && ids.has(callIdOf(slot.block) ?? ''))
      yield {
        ...atMarker(request, slot),
        message:
          'The model never sees a call that its code made, or the result, so neither can carry a marker. Mark a block before the code instead.',
        fixes: () => [fixOf('Remove the marker', false, removeMarker(slot.block))],
      };
}

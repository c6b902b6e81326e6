import type { Layout } from '../../providers/layout';
import { lengthOf, messagesOf, textOf } from '../../transcript';
import { textChange } from './divergence';

/** A rewritten message hides the link between two requests. The later still has more messages, and opens much the same. */
export function goesOnFrom(earlier: Layout, later: Layout): boolean {
  if (lengthOf(later.request.history) <= lengthOf(earlier.request.history)) return false;
  const [old, current] = [earlier, later].map(({ request }) => messagesOf(request.history)[0]?.blocks[0]);
  if (!old || !current) return false;
  if (old.hash === current.hash) return true;
  const { before, after, startIndex, sharedEndLength } = textChange(textOf(old), textOf(current));
  const shorter = Math.min(before.length, after.length);
  // A note was added or left out, so one text is all within the other.
  return shorter > 0 && startIndex + sharedEndLength >= shorter;
}

import { providerOf } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import { automaticTtl } from '../../transcript';
import { fixOf } from '../fixes/json-edits';
import { removeMarker } from '../fixes/markers';
import { atMarker, eachRequest, type Rule } from '../rule';

export const tooManyBreakpoints: Rule = {
  id: 'too-many-breakpoints',
  title: 'Too many breakpoints',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const mostCount = providerOf(request.model).markers?.mostCount ?? Infinity;
    const { breakpoints } = request.layout;
    // Those that a message thread inherits have no source, and do not count.
    const marked = breakpoints.map(({ slot }) => slot).filter(({ block }) => block.marker?.source);
    const isAutomatic = automaticTtl(request.layout.request) !== null;
    // The top-level marker may land on a block that has its own. It needs a free slot all the same.
    const takesSlot = isAutomatic && (marked.length < breakpoints.length || marked.length >= mostCount);
    const count = marked.length + (takesSlot ? 1 : 0);
    if (count <= mostCount) return;
    const fifth = marked[mostCount];
    const spare = leastUseful(marked, count - mostCount);
    yield {
      ...(fifth ? atMarker(request, fifth) : { request, path: ['cache_control'] }),
      group: '',
      message: `There are ${count} breakpoints${isAutomatic ? ', counting the top-level cache_control' : ''}; the API allows ${mostCount}.`,
      fixes: () => [
        fixOf(
          `Remove the least useful ${spare.length === 1 ? 'marker' : 'markers'}`,
          false,
          ...spare.map(({ block }) => removeMarker(block)),
        ),
      ],
    };
  }),
};

/** Older markers among the messages go first: the lookback finds their entries anyway. The last one always stays. */
function leastUseful(marked: readonly Slot[], count: number): Slot[] {
  const earlier = marked.slice(0, -1);
  const inMessages = earlier.filter(({ section }) => section === 'messages');
  return [...inMessages, ...earlier.filter((slot) => !inMessages.includes(slot))].slice(0, count);
}

import { type Layout, slotsOf } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import type { Analysis } from '../../stepper/analyze';
import { textChange } from '../../stepper/judge/divergence';
import type { Miss } from '../../stepper/judge/miss';
import type { Step } from '../../stepper/step';
import { summaryIn, summaryStartIn } from '../../stepper/judge/suspects';
import { type Block, type Hash, hashValue, textOf, within } from '../../transcript';
import type { Fix } from '../finding';
import { restoreToolOrder } from './content';
import { allOf, type Edits, fixOf, removeValues } from './json-edits';
import { addMarker, markableAtOrBefore, moveMarker } from './markers';
import { moveSummaryToMessage, moveValuesToEnd } from './move-text';

/** What would prevent a miss. `previous` is the request that had cached what was missed. */
export function fixesForMiss(
  request: Step,
  miss: Miss,
  previous: Step | undefined,
  analysis: Analysis,
): (Fix | undefined)[] {
  const { layout } = request;
  if (!previous) return [];
  // All requests with the same tools get the same fix, or the mended one would differ from the others in a new way.
  const withSameTools = (): Layout[] => {
    const toolsOf = ({ request: { tools } }: Layout): Hash =>
      hashValue(tools.map(({ hash }) => hash).sort((a, b) => a - b));
    const own = toolsOf(layout);
    return analysis.steps.map((step) => step.layout).filter((other) => toolsOf(other) === own);
  };
  const [old, changed] = [miss.divergence?.before[0], miss.divergence?.after[0]];
  switch (miss.cause) {
    case 'tool-order-changed': {
      const layouts = withSameTools();
      const first = previous.index === request.index ? previous.layout : (layouts[0] ?? layout);
      return [
        fixOf(
          'Restore the order of the tools',
          true,
          ...layouts.map((own) => restoreToolOrder(own.request, first.request)),
        ),
      ];
    }
    case 'volatile-value':
      return withSameTools().map((own) => moveValuesToEnd(cachedSystemOf(own), own));
    case 'summary-in-system': {
      if (!old || !changed) return [];
      // Whatever changes belongs to the summary, so it reaches at least to the text that both requests end with.
      const { sharedEndLength } = textChange(textOf(old.block), textOf(changed.block));
      const bothHaveOne = [old, changed].every(({ block }) => summaryStartIn(textOf(block)) >= 0);
      return withSameTools().flatMap((own) =>
        cachedSystemOf(own).map((block) => {
          const text = textOf(block);
          const isChanged = bothHaveOne && [old, changed].some((slot) => slot.block.hash === block.hash);
          const span = summaryIn(text, isChanged ? text.length - sharedEndLength : 0);
          return span && moveSummaryToMessage(block, span, own);
        }),
      );
    }
    case 'volatile-breakpoint': {
      const shared = markableAtOrBefore(changed?.previous);
      const edits = analysis.steps.map(({ layout: own }): Edits => {
        const target = slotsOf(own).find(({ key, isKeyed }) => isKeyed && key === shared?.key);
        const last = own.breakpoints.at(-1);
        if (!target || !last || last.slot.depth <= target.depth) return [];
        if (!last.isAutomatic) return moveMarker(last.slot.block, target.block);
        const unmark = last.implicit ? [] : removeValues([within(own.request.source, 'cache_control')]);
        return allOf([unmark, target.block.marker ? [] : addMarker(target.block, last.ttl)]);
      });
      return [fixOf('Mark the last block that stays the same', false, ...edits)];
    }
    case 'lookback-exceeded': {
      const stored = previous.layout.breakpoints.at(-1);
      let slot: Slot | null = layout.last;
      while (slot && (slot.depth > (stored?.slot.depth ?? 0) || !slot.isKeyed)) slot = slot.previous;
      return slot && stored
        ? [fixOf('Mark where the previous request ended', false, addMarker(slot.block, stored.ttl))]
        : [];
    }
    default:
      return [];
  }
}

function cachedSystemOf(layout: Layout): Block[] {
  const cachedDepth = layout.breakpoints.at(-1)?.slot.depth ?? 0;
  return slotsOf({ ...layout, last: layout.head, compaction: null })
    .filter(({ section, isKeyed, depth }) => section === 'system' && isKeyed && depth <= cachedDepth)
    .map(({ block }) => block);
}

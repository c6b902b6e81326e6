import { slotsOf } from '../../providers/layout';
import { createLayOut } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import { createRetargeting } from '../../stepper/scenario';
import { shortfallsOf } from '../../stepper/shortfalls';
import type { BodyStep } from '../../stepper/step';
import { cachedTokens } from '../../transcript';
import type { Fix } from '../finding';
import { fixOf } from '../fixes/json-edits';
import { isMarkable, moveMarker, removeMarker } from '../fixes/markers';
import { atMarker, type Rule } from '../rule';

export const belowMinimum: Rule = {
  id: 'below-minimum',
  title: 'Breakpoint under the minimum',
  severity: 'warning',
  isForDevelopers: true,
  *check({ analysis: { engine, transcript }, bodies, fallbackModels }) {
    const layOut = createLayOut(engine);
    const retargetings = fallbackModels.map((model) => createRetargeting(model, engine.catalogue));
    for (const request of bodies.filter(({ layout }) => layout.breakpoints.length > 0)) {
      const own = request.layout;
      const others = retargetings
        .map((retarget) => layOut(retarget(request.call)))
        .filter(({ model }) => model.id !== own.model.id);
      for (const layout of [own, ...others]) {
        for (const { breakpoint, message } of shortfallsOf(layout, engine, transcript.template?.asksForCaching)) {
          const isLast = breakpoint === layout.breakpoints.at(-1);
          if (isLast && layout === own && request.recorded && cachedTokens(request.recorded) > 0) continue;
          yield {
            ...atMarker(request, breakpoint.slot),
            group: `${layout.model.id} ${layout.breakpoints.indexOf(breakpoint)}`,
            message: layout === own ? message : `If this request falls back: ${message}`,
            fixes: () => (layout === own && !breakpoint.isAutomatic ? [moveForward(request, breakpoint.slot)] : []),
          };
        }
      }
    }
  },
};

function moveForward({ layout }: BodyStep, { block }: Slot): Fix | undefined {
  const target = slotsOf(layout).find(
    (slot) => isMarkable(slot) && slot.endTokens >= (layout.model.minimumTokens ?? 0) * 1.02,
  );
  if (!target) return undefined;
  if (target.block.marker) return fixOf('Remove this marker; the next one covers it', false, removeMarker(block));
  return fixOf('Move the marker to where the prefix is long enough', false, moveMarker(block, target.block));
}

import type { Fix } from '../../core/rules/finding';
import { type BreakpointPlan, placeBreakpoints } from '../../core/rules/fixes/place-breakpoints';
import { isEditable } from '../../core/rules/lint';
import { OpenFile } from './open-file';

/** What would mend the findings in this part of the text? */
export function fixesAt(
  { checked, text }: OpenFile,
  startOffset: number,
  endOffset: number,
): (Fix & { findingIndex: number })[] {
  return (checked?.findings ?? []).flatMap(({ range, fixes }, findingIndex) =>
    range.start.offset <= endOffset && startOffset <= range.end.offset
      ? fixes(text.whole).map((fix) => ({ ...fix, findingIndex }))
      : [],
  );
}

/** Where should this file's breakpoints go? */
export function breakpointPlanOf({ checked, text }: OpenFile): BreakpointPlan {
  if (!checked || !isEditable(checked.analysis))
    throw new Error('Breakpoints can be placed in a Messages API body, a message list or a request log.');
  const plan = placeBreakpoints(checked.analysis, text.whole);
  if (!plan) throw new Error('The price of this model is not known, so placements cannot be ranked.');
  return plan;
}

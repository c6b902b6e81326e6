import { groupBy } from '../../core/group-by';
import type { Fix } from '../../core/rules/finding';
import type { BreakpointPlan } from '../../core/rules/fixes/place-breakpoints';
import { isEditable } from '../../core/rules/lint';
import { drive } from '../drive';
import { planBreakpoints } from './breakpoint-plan';
import { OpenFile } from './open-file';

/** What would mend the findings in this part of the text? */
export function fixesAt(
  { checked, text }: OpenFile,
  startOffset: number,
  endOffset: number,
): (Fix & { findingIndex: number })[] {
  const fixes = (checked?.findings ?? []).flatMap((finding, findingIndex) =>
    finding.range.start.offset <= endOffset && startOffset <= finding.range.end.offset
      ? finding.fixes(text.whole).map((fix) => ({ ...fix, findingIndex }))
      : [],
  );
  // Two findings can have one cause, and so one fix.
  return [...groupBy(fixes, ({ edits }) => JSON.stringify(edits)).values()].map(([first]) => first);
}

/** Where should this file's breakpoints go? */
export async function breakpointPlanOf({ checked, text, host }: OpenFile): Promise<BreakpointPlan> {
  if (!checked || !isEditable(checked.analysis))
    throw new Error('Breakpoints can be placed in a Messages API body, a message list or a request log.');
  return drive(planBreakpoints(checked.analysis, text.whole), host, {});
}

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
  return (checked?.findings ?? []).flatMap(({ range, fixes }, findingIndex) =>
    range.start.offset <= endOffset && startOffset <= range.end.offset
      ? fixes(text.whole).map((fix) => ({ ...fix, findingIndex }))
      : [],
  );
}

/** Where should this file's breakpoints go? */
export async function breakpointPlanOf({ checked, text, host }: OpenFile): Promise<BreakpointPlan> {
  if (!checked || !isEditable(checked.analysis))
    throw new Error('Breakpoints can be placed in a Messages API body, a message list or a request log.');
  return drive(planBreakpoints(checked.analysis, text.whole), host, {});
}

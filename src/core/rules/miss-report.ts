import { keyedBefore } from '../providers/layout';
import { providerNamed } from '../providers/registry';
import { SECTIONS } from '../providers/setting';
import { blockChange, rangeOfChange } from '../stepper/judge/divergence';
import { leadText } from '../stepper/judge/lead';
import { type Miss, missedText, type MissShare, remedyOf } from '../stepper/judge/miss';
import { MISS_CAUSES, type MissCause } from '../stepper/judge/miss-cause';
import { countedCausesOf, isWaste, missOfShare } from '../stepper/judge/waste';
import type { Step } from '../stepper/step';
import { hasBody } from '../transcript';
import { excerptOf, formatUsd, inSentence, listOf } from '../wording';
import { describeChange } from './describe-change';
import { fixesForMiss } from './fixes/misses';
import { atMarker, atSlot, type Place, type Report, type Rule, type RuleContext } from './rule';

/** For these causes, the fix of the first miss edits every request, so it is worked out only once. */
const CURED_THROUGHOUT: ReadonlySet<MissCause> = new Set(['tool-order-changed', 'volatile-value', 'summary-in-system']);

/** A rule that reports the misses of one cause. */
export function missRule(cause: MissCause, id: string = cause): Rule {
  return { id, title: MISS_CAUSES[cause].title, severity: 'warning', check: (context) => missReports(context, cause) };
}

export function* missReports({ steps, analysis }: RuleContext, cause: MissCause): Iterable<Report> {
  let sharedFixes: Report['fixes'];
  for (const step of steps) {
    const { miss: whole } = step;
    for (const [rank, share] of countedCausesOf(whole).entries()) {
      const miss = share.cause === cause && missOfShare(whole, rank);
      if (!whole || !miss) continue;
      const lead = miss.lead ? ` ${leadText(miss.lead)}` : '';
      const server = miss.serverReason ? ` The server's reason: ${excerptOf(miss.serverReason, 40)}.` : '';
      const fixes: Report['fixes'] = () => fixesForMiss(step, miss, analysis.steps[miss.parentIndex], analysis);
      yield {
        ...placeOfMiss(step, miss),
        // Where no hit is promised, a miss with no visible cause is nobody's fault.
        severity: cause === 'unexplained' && providerNamed(miss.provider).bestCaseOf ? 'info' : 'warning',
        group: miss.divergence?.setting?.after.name ?? miss.lead?.kind ?? 'miss',
        costUsd: miss.costUsd,
        message: `${describeChange(miss)}${consequenceOf(share, whole)}${server}${lead} ${remedyOf(cause, miss, step.call.client)}`,
        fixes: CURED_THROUGHOUT.has(cause) ? (sharedFixes ??= fixes) : fixes,
      };
    }
  }
}

/** Ends the sentence that names a cause. It promises no saving that another cause of the same miss would prevent. */
function consequenceOf(share: MissShare, miss: Miss): string {
  const { causes } = miss;
  const others = listOf(
    causes
      .filter((other) => other !== share && isWaste(other))
      .map(({ cause }) => inSentence(MISS_CAUSES[cause].title)),
  );
  if (share.missedTokens === 0)
    return `. Repairing this alone saves nothing, as the same miss has other causes: ${others}.`;
  const price = share.costUsd === null ? '' : ` (${formatUsd(share.costUsd)})`;
  const rest = others && ` The same miss has other causes to repair as well: ${others}.`;
  const link = share.cause === 'unexplained' ? ', and' : ', so';
  return `${link} ${missedText(share.missedTokens, miss)} could not be read from the cache${price}.${rest}`;
}

/** The changed characters, the changed parameter, or the breakpoint that failed. */
export function placeOfMiss(request: Step, { divergence, cause, lead }: Miss): Place {
  const { layout, usage } = request;
  if (!hasBody(request.call) && !divergence) return { request, path: [] };
  const [old, current] = [divergence?.before[0], divergence?.after[0]];
  const isAboutMarker = cause === 'ttl-expired' || cause === 'volatile-breakpoint';
  if (divergence?.setting && !isAboutMarker) return { request, path: divergence.setting.after.path };
  if (old && current && !isAboutMarker) {
    // Where the last tool or system block was removed, what comes next is not at fault.
    if (SECTIONS.indexOf(old.section) < SECTIONS.indexOf(current.section)) {
      return { request, path: [old.section] };
    }
    return {
      ...atSlot(request, current),
      range: () => rangeOfChange(current.block, blockChange(old.block, current.block)),
    };
  }
  // The breakpoints that are left are not at fault.
  const end = cause === 'breakpoint-removed' && keyedBefore(layout.last, layout);
  if (end) return atSlot(request, end);
  const failed = layout.breakpoints.find(
    ({ slot }) =>
      slot.endTokens > (usage?.cacheRead ?? 0) * 1.02 && slot.endTokens >= (layout.model.minimumTokens ?? 0),
  );
  const slot = (cause === 'ttl-expired' || lead?.kind === 'in-flight' ? failed : layout.breakpoints.at(-1))?.slot;
  return slot
    ? atMarker(request, slot)
    : { request, path: [layout.request.native?.api === 'openai-responses' ? 'input' : 'messages'] };
}

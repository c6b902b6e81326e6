import { providerNamed } from '../providers/registry';
import { SECTIONS } from '../providers/setting';
import type { Slot } from '../providers/slot';
import { blockChange, rangeOfChange, type TextChange } from '../traffic/divergence';
import { leadText } from '../traffic/lead';
import { type Miss, missedText, type MissShare, remedyOf } from '../traffic/miss';
import { MISS_CAUSES, type MissCause } from '../traffic/miss-cause';
import type { Step } from '../traffic/step';
import { asString, hasBody } from '../transcript';
import { excerptOf, formatDuration, formatUsd, inSentence, listOf } from '../wording';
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
    // After an expiry the other causes cost nothing, so they are only named beside it.
    const shares = whole?.cause === 'ttl-expired' ? whole.causes.slice(0, 1) : (whole?.causes ?? []);
    for (const share of shares) {
      if (!whole || share.cause !== cause) continue;
      const miss = { ...whole, ...share, lead: share === whole.causes[0] ? whole.lead : undefined };
      const lead = miss.lead ? ` ${leadText(miss.lead)}` : '';
      const server = miss.serverReason ? ` The server's reason: ${excerptOf(miss.serverReason, 40)}.` : '';
      const fixes: Report['fixes'] = () => fixesForMiss(step, miss, analysis.steps[miss.parentIndex], analysis);
      yield {
        ...placeOfMiss(step, miss),
        // Where no hit is promised, a miss with no visible cause is nobody's fault.
        severity: cause === 'unexplained' && providerNamed(miss.provider).bestCaseOf ? 'info' : 'warning',
        group: miss.divergence?.setting?.after.name ?? miss.lead?.kind ?? 'miss',
        costUsd: miss.costUsd,
        message: `${describeChange(miss) ?? MISS_CAUSES[cause].title}${consequenceOf(share, whole)}${server}${lead} ${remedyOf(cause, miss, analysis.transcript.format)}`,
        fixes: CURED_THROUGHOUT.has(cause) ? (sharedFixes ??= fixes) : fixes,
      };
    }
  }
}

/** Ends the sentence that names a cause. It promises no saving that another cause of the same miss would prevent. */
function consequenceOf(share: MissShare, miss: Miss): string {
  const { causes } = miss;
  const others = listOf(
    causes.filter((other) => other !== share).map(({ cause }) => inSentence(MISS_CAUSES[cause].title)),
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
  const failed = layout.breakpoints.find(
    ({ slot }) =>
      slot.endTokens > (usage?.cacheRead ?? 0) * 1.02 && slot.endTokens >= (layout.model.minimumTokens ?? 0),
  );
  const slot = (cause === 'ttl-expired' || lead?.kind === 'in-flight' ? failed : layout.breakpoints.at(-1))?.slot;
  return slot
    ? atMarker(request, slot)
    : { request, path: [layout.request.native?.api === 'openai-responses' ? 'input' : 'messages'] };
}

/** What changed, as the start of a sentence; undefined where the cause's title says it all. */
export function describeChange({ cause, divergence, gapSeconds, lead, provider }: Miss): string | undefined {
  const { bestCaseOf, implicitTtlOf } = providerNamed(provider);
  if (cause === 'unexplained' && bestCaseOf) return 'No change shows in the prompt';
  if (cause === 'lookback-exceeded' && implicitTtlOf) return 'This request does not look where the previous entry ends';
  if (cause === 'ttl-expired')
    return gapSeconds === null ? undefined : `The cache expired in a pause of ${formatDuration(gapSeconds)}`;
  if (lead?.kind === 'in-flight') return 'The cache entry was not there yet';
  if (lead && cause === 'unexplained' && gapSeconds !== null)
    return `The cache was lost after only ${formatDuration(gapSeconds)}, too soon to have expired`;
  if (cause === 'unexplained') return 'Something that the log does not show changed';
  if (cause === 'volatile-breakpoint') return 'This breakpoint is on content that differs in each request';
  if (cause === 'lookback-exceeded') return 'This breakpoint is over 20 blocks past the previous entry';
  const [old, current] = [divergence?.before[0], divergence?.after[0]];
  if (divergence?.setting) {
    const { before, after } = divergence.setting;
    const show = (value: unknown): string => excerptOf(asString(value) ?? JSON.stringify(value ?? null), 50);
    return `The ${after.name} changed from ${show(before.value)} to ${show(after.value)}${after.isDisputed ? ', which may lose the cache' : ''}`;
  }
  if (!old || !current || cause === 'side-call' || cause === 'history-trimmed' || cause === 'tool-order-changed')
    return undefined;
  if (cause === 'tools-changed') return describeTools(divergence?.before ?? [], divergence?.after ?? []);
  const change = blockChange(old.block, current.block);
  if (change.kind !== 'text' || old.section !== current.section) return undefined;
  const where = current.section === 'system' ? 'the system prompt' : `message ${current.messageIndex}`;
  if (divergence?.before[1]?.block.hash === current.block.hash)
    return `In ${where}, the block "${excerptOf(change.before, 40)}" was removed`;
  const [removed, added] = changedWords(change);
  if (!removed && !added) return `Whitespace changed in ${where}`;
  if (removed && added) return `In ${where}, "${removed}" became "${added}"`;
  return added ? `In ${where}, "${added}" was added` : `In ${where}, "${removed}" was removed`;
}

/** What went and what came, as whole words, dates and times; both empty if only white space differs. */
function changedWords({ before, after, startIndex, sharedEndLength }: TextChange): [string, string] {
  const parts = [before, after].map((text) => text.slice(startIndex, text.length - sharedEndLength));
  if (parts.every((part) => part.trim() === '')) return ['', ''];
  const endIndex = after.length - sharedEndLength;
  const opening = /(\d+[:-])*\w*$/.exec(after.slice(Math.max(0, startIndex - 20), startIndex))?.[0] ?? '';
  const closing = /^\w*([:-]\d+)*/.exec(after.slice(endIndex, endIndex + 20))?.[0] ?? '';
  const lead = parts.some((part) => /^\w/.test(part)) ? opening : '';
  const tail = parts.some((part) => /\w/.test(part.slice(-1))) ? closing : '';
  const [removed = '', added = ''] = parts.map((part) => excerptOf(lead + part + tail, 40));
  return [removed, added];
}

function describeTools(before: readonly Slot[], after: readonly Slot[]): string {
  const namesIn = (slots: readonly Slot[]): string[] =>
    slots
      .filter(({ section }) => section === 'tools')
      .map(({ block }) => excerptOf(asString(block.data.name) ?? 'a tool', 40));
  const [old, current] = [namesIn(before), namesIn(after)];
  const describe = (names: readonly string[], verb: string): string[] => {
    if (names.length === 0) return [];
    return [names.length === 1 ? `${names[0]} was ${verb}` : `${names.length} were ${verb}`];
  };
  const added = current.filter((name) => !old.includes(name));
  const removed = old.filter((name) => !current.includes(name));
  const changes = [...describe(added, 'added'), ...describe(removed, 'removed')];
  return changes.length > 0 ? `The tools changed (${changes.join(', ')})` : `The definition of ${current[0]} changed`;
}

import { providerNamed } from '../providers/registry';
import type { Slot } from '../providers/slot';
import { changedFieldOf } from '../stepper/judge/changed-field';
import { blockChange, type TextChange } from '../stepper/judge/divergence';
import type { Miss } from '../stepper/judge/miss';
import { asString } from '../transcript';
import { excerptOf, formatDuration } from '../wording';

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
  const where = current.section === 'system' ? 'the system prompt' : `message ${current.messageIndex}`;
  const field = changedFieldOf(divergence);
  if (field) {
    const values =
      change.kind === 'text' ? ` from "${excerptOf(change.before, 40)}" to "${excerptOf(change.after, 40)}"` : '';
    return `In ${where}, the ${excerptOf(field, 40)} field of the ${excerptOf(current.block.type, 40)} block changed${values}`;
  }
  if (change.kind !== 'text' || old.section !== current.section) return undefined;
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

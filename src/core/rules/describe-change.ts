import { providerNamed } from '../providers/registry';
import type { Slot } from '../providers/slot';
import { changedFieldOf } from '../stepper/judge/changed-field';
import { wordingOf } from '../templates/values';
import { blockChange, textChange, type TextChange } from '../stepper/judge/divergence';
import type { Miss } from '../stepper/judge/miss';
import { MISS_CAUSES, type MissCause } from '../stepper/judge/miss-cause';
import { asString } from '../transcript';
import { excerptOf, formatDuration } from '../wording';
import { withWholeValues } from './whole-values';

/** For a miss whose first difference is not known, or is not the point. */
const CAUSE_TEXTS: Partial<Record<MissCause, string>> = {
  'ttl-expired': 'The cache expired before this request',
  'side-call': 'This call sent the conversation again under a prefix of its own',
  'history-trimmed': 'Earlier messages were dropped',
  'thinking-dropped': 'The thinking of an earlier reply was left out',
  'context-cleared': 'The server cleared earlier content',
  'compaction-dropped': 'The compaction block was not sent back',
  'breakpoint-removed': 'No breakpoint reaches the end of what was cached',
  compaction: 'A summary replaced the history',
};

/** What changed, as the start of a sentence. */
export function describeChange(miss: Miss): string {
  return describeFromFacts(miss) ?? CAUSE_TEXTS[miss.cause] ?? MISS_CAUSES[miss.cause].title;
}

function describeFromFacts({ cause, divergence, gapSeconds, lead, provider }: Miss): string | undefined {
  const { bestCaseOf, implicitTtlOf, markers } = providerNamed(provider);
  if (cause === 'unexplained' && bestCaseOf) return 'No change shows in the prompt';
  if (cause === 'lookback-exceeded' && implicitTtlOf) return 'This request does not look where the previous entry ends';
  if (cause === 'ttl-expired')
    return gapSeconds === null ? undefined : `The cache expired in a pause of ${formatDuration(gapSeconds)}`;
  if (lead?.kind === 'in-flight') return 'The cache entry was not there yet';
  if (lead && cause === 'unexplained' && gapSeconds !== null)
    return `The cache was lost after only ${formatDuration(gapSeconds)}, too soon to have expired`;
  if (cause === 'unexplained') return 'Something that the log does not show changed';
  if (cause === 'volatile-breakpoint')
    return `${markers ? 'This breakpoint is' : 'The cached prefix ends'} on content that differs in each request`;
  if (cause === 'lookback-exceeded') return 'This breakpoint is over 20 blocks past the previous entry';
  const [old, current] = [divergence?.before[0], divergence?.after[0]];
  if (divergence?.setting) {
    const { before, after } = divergence.setting;
    const show = (value: unknown): string => excerptOf(asString(value) ?? JSON.stringify(value ?? null), 50);
    return `The ${after.name} changed from ${show(before.value)} to ${show(after.value)}${after.isDisputed ? ', which may lose the cache' : ''}`;
  }
  if (!divergence || !old || !current || cause === 'side-call' || cause === 'history-trimmed') return undefined;
  const change = blockChange(old.block, current.block);
  const where = placeText(current);
  if (change.kind === 'key-order') return `In ${where}, the same JSON keys came in another order`;
  if (old.section === 'tools' || current.section === 'tools') return describeTools(divergence.before, divergence.after);
  if (old.section !== current.section)
    return `The system prompt ${current.section === 'system' ? 'gained' : 'lost'} a block`;
  const field = changedFieldOf(divergence);
  if (field) {
    const values =
      change.kind === 'text' ? ` from "${excerptOf(change.before, 40)}" to "${excerptOf(change.after, 40)}"` : '';
    return `In ${where}, the ${excerptOf(field, 40)} field of the ${excerptOf(current.block.type, 40)} block changed${values}`;
  }
  if (change.kind !== 'text') return CAUSE_TEXTS[cause] ?? `In ${where}, a block changed`;
  if (divergence.before[1]?.block.hash === current.block.hash)
    return `In ${where}, the block "${excerptOf(change.before, 40)}" was removed`;
  const clock = cause === 'volatile-value' ? firstLineOf(change) : undefined;
  if (clock) return `In ${where}, "${changedWords(clock).join('" became "')}", and other text after it changed too`;
  const [removed, added] = changedWords(change);
  if (!removed && !added) return `Whitespace changed in ${where}`;
  if (removed && added) return `In ${where}, "${removed}" became "${added}"`;
  return added ? `In ${where}, "${added}" was added` : `In ${where}, "${removed}" was removed`;
}

function placeText({ section, messageIndex, block }: Slot): string {
  if (section === 'tools') return `the definition of ${excerptOf(asString(block.data.name) ?? 'a tool', 40)}`;
  if (section === 'system') return 'the system prompt';
  return messageIndex < 0 ? 'the messages' : `message ${messageIndex}`;
}

/** The change of the first line that differs, if more than numbers and dates change after it. */
function firstLineOf({ before, after, startIndex }: TextChange): TextChange | undefined {
  const [old = -1, current = -1] = [before, after].map((text) => text.indexOf('\n', startIndex));
  if (old < 0 || current < 0) return undefined;
  const [earlier, later] = [before.slice(old), after.slice(current)];
  // Mostly the clock alone differs, and the rest of a long prompt need not be searched.
  if (earlier === later || wordingOf(earlier) === wordingOf(later)) return undefined;
  return textChange(before.slice(0, old), after.slice(0, current));
}

/** What went and what came, as whole values; both empty if only white space differs. */
function changedWords(change: TextChange): string[] {
  const partsOf = ({ before, after, startIndex, sharedEndLength }: TextChange): string[] =>
    [before, after].map((text) => text.slice(startIndex, text.length - sharedEndLength));
  if (partsOf(change).every((part) => part.trim() === '')) return ['', ''];
  return partsOf(withWholeValues(change)).map((part) => excerptOf(part, 40));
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
  if (changes.length > 0) return `The tools changed (${changes.join(', ')})`;
  return old[0] === current[0] || !old[0] || !current[0]
    ? `The definition of ${current[0] ?? old[0]} changed`
    : `The tool order changed (${current[0]} now comes before ${old[0]})`;
}

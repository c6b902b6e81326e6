import type { MovedText } from '../recipes/step';
import type { Slot } from '../providers/slot';
import { blockChange } from '../stepper/judge/divergence';
import type { MissShare } from '../stepper/judge/miss';
import type { MissCause } from '../stepper/judge/miss-cause';
import { asString, textOf } from '../transcript';

/** Text that changed between two requests, with what stood around it. */
export interface ChangedText {
  readonly before: string;
  readonly changed: string;
  readonly after: string;
}

const KEPT_CHARACTERS = 600;

/** The other causes are about order, time or settings, which no string holds. */
const CAUSED_BY_TEXT: ReadonlySet<MissCause> = new Set([
  'tools-changed',
  'system-changed',
  'volatile-value',
  'summary-in-system',
  'history-rewritten',
  'volatile-breakpoint',
]);

export function changedTextOfMiss({ cause, divergence }: MissShare): ChangedText | undefined {
  if (!divergence || divergence.setting || !CAUSED_BY_TEXT.has(cause)) return undefined;
  const [old, current] = [divergence.before[0], divergence.after[0]];
  if (!old || !current) return undefined;
  const whole = onlyIn(divergence.after, divergence.before) ?? onlyIn(divergence.before, divergence.after);
  if (whole) return around(whole, 0, whole.length);
  const change = blockChange(old.block, current.block);
  if (change.kind !== 'text') return undefined;
  const { before, after, startIndex, sharedEndLength } = change;
  // Where text was only taken away, the later request does not hold it.
  const text = startIndex + sharedEndLength >= after.length ? before : after;
  return around(text, startIndex, text.length - sharedEndLength);
}

/** The text of the first slot, if it is a block that the other request has no version of. */
function onlyIn([first]: readonly Slot[], others: readonly Slot[]): string | undefined {
  if (!first || first.section === 'messages') return undefined;
  const peers = others.filter(({ section }) => section === first.section);
  const { name, description } = first.block.data;
  if (first.section === 'tools')
    return peers.some(({ block }) => block.data.name === name) ? undefined : asString(description);
  return peers.length === 0 ? textOf(first.block) : undefined;
}

export function changedTextOfMove({ before: shown, text }: Pick<MovedText, 'before' | 'text'>): ChangedText {
  const start = shown.indexOf(text);
  return around(shown, start, start + text.length);
}

function around(text: string, start: number, end: number): ChangedText {
  const isLong = end - start > 2 * KEPT_CHARACTERS;
  return {
    before: text.slice(Math.max(0, start - KEPT_CHARACTERS), start),
    changed: isLong
      ? `${text.slice(start, start + KEPT_CHARACTERS)}\n${text.slice(end - KEPT_CHARACTERS, end)}`
      : text.slice(start, end),
    after: text.slice(end, end + KEPT_CHARACTERS),
  };
}

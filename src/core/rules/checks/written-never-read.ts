import { groupBy } from '../../group-by';
import type { Slot } from '../../providers/slot';
import { extraUsd, sumKnown, termsOf } from '../../stepper/bill';
import type { Step } from '../../stepper/step';
import { type Hash, hasBody, NO_USAGE, promptTokens, sumUsage, writtenTokens } from '../../transcript';
import { countOf, formatCount } from '../../wording';
import { atMarker, type Rule } from '../rule';

export const writtenNeverRead: Rule = {
  id: 'written-never-read',
  title: 'Written and never read',
  severity: 'warning',
  isForDevelopers: true,
  *check({ steps }) {
    const writers = unreadWritersAmong(steps);
    const [, second] = writers;
    if (!second) return;
    const breakpoint = second.layout.breakpoints.at(-1);
    const total = sumUsage(writers.flatMap(({ usage }) => usage ?? []));
    const surcharges = writers.map(({ usage, model, call }) => {
      const tokens = promptTokens(usage ?? NO_USAGE);
      return extraUsd(tokens, model, usage ?? NO_USAGE, { ...NO_USAGE, input: tokens }, termsOf(call));
    });
    yield {
      ...(breakpoint && hasBody(second.call) ? atMarker(second, breakpoint.slot) : { request: second, path: [] }),
      costUsd: sumKnown(surcharges),
      message:
        `${countOf(writers.length, 'request')} wrote ${formatCount(writtenTokens(total))} tokens to the cache, and none was ever read. ` +
        `A write costs more than plain input: ${breakpoint?.implicit ? 'set prompt_cache_options.mode to "explicit", and ' : ''}mark only what is sent again.`,
    };
  },
};

/** Requests that are marked alike are judged together, whatever the rest of the log does. */
function unreadWritersAmong(steps: readonly Step[]): Step[] {
  const readers = steps.filter(reads);
  // Without the bodies, nothing shows whose write was read.
  if (readers.length > 0 && !steps.every(({ call }) => hasBody(call))) return [];
  // Where a miss made a request write the same again, the rule for that miss reports it.
  const rewritten = new Set(steps.filter(writes).map(({ miss }) => miss?.parentIndex));
  const unread = [...groupBy(steps, markingOf).values()]
    .filter((alike) => !alike.some((step) => reads(step) || step.miss !== undefined || rewritten.has(step.index)))
    .map((alike) => alike.filter(writes))
    // Beside caching that works, a single write is no habit.
    .filter(({ length }) => length > (readers.length > 0 ? 1 : 0));
  if (unread.length === 0) return [];
  const readKeys = prefixKeysOf(readers);
  return unread
    .filter((alike) => !alike.some(({ layout }) => layout.breakpoints.some(({ slot }) => readKeys.has(slot.key))))
    .flat()
    .sort((a, b) => a.index - b.index);
}

function reads({ usage }: Step): boolean {
  return (usage?.cacheRead ?? 0) > 0;
}

function writes({ usage }: Step): boolean {
  return writtenTokens(usage ?? NO_USAGE) > 0;
}

function markingOf({ model, layout }: Step): string {
  return [model.id, ...new Set(layout.breakpoints.map(({ slot }) => slot.section))].join(' ');
}

function prefixKeysOf(steps: readonly Step[]): Set<Hash> {
  const keys = new Set<Hash>();
  for (const { layout } of steps) {
    for (let slot: Slot | null = layout.last; slot; slot = slot.previous) {
      if (!slot.isKeyed) continue;
      // A key stands for all that comes before it too.
      if (keys.has(slot.key)) break;
      keys.add(slot.key);
    }
  }
  return keys;
}

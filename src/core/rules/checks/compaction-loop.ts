import { type Account, accountFor } from '../../context/account';
import { groupBy } from '../../group-by';
import { conversationsIn, type Step } from '../../stepper/step';
import { lengthOf, NO_USAGE, promptTokens } from '../../transcript';
import { countOf, excerptOf, formatCount, listOf } from '../../wording';
import { finish } from '../../work';
import type { Rule } from '../rule';

const LEAST_COMPACTIONS = 3;
const MOST_REQUESTS_BETWEEN = 10;
const LEAST_NAMED_SHARE = 0.15;

/** From the request after one compaction to the last before the next. */
interface Refill {
  readonly first: Step;
  readonly last: Step;
}

export const compactionLoop: Rule = {
  id: 'compaction-loop',
  title: 'Compaction loop',
  severity: 'warning',
  *check({ analysis }) {
    const { steps } = analysis;
    let account: Account | undefined;
    for (const indexes of conversationsIn(steps)) {
      const refills = loopIn(indexes.flatMap((index) => steps[index] ?? []));
      const latest = refills.at(-1);
      if (!latest) continue;
      account ??= finish(accountFor(analysis));
      yield {
        request: latest.first,
        path: [],
        group: '',
        message: `The conversation was compacted ${countOf(refills.length + 1, 'time')} in a row, each within ${MOST_REQUESTS_BETWEEN} requests of the last.${refillText(latest, account)} Make that smaller or load less of it, or it fills the context again after each compaction.`,
      };
    }
  },
};

/** The refills of the first run of compactions that is long enough to be a loop. */
function loopIn(steps: readonly Step[]): Refill[] {
  let run: Refill[] = [];
  let start: number | undefined;
  for (const [position, step] of steps.entries()) {
    const [first, last] = [steps[start ?? -1], steps[position - 1]];
    if (!last || !isCompacted(step, last)) continue;
    if (first && position - (start ?? 0) <= MOST_REQUESTS_BETWEEN) run.push({ first, last });
    else if (run.length + 1 >= LEAST_COMPACTIONS) break;
    else run = [];
    start = position;
  }
  return run.length + 1 >= LEAST_COMPACTIONS ? run : [];
}

/** A clearing of old results is logged like a compaction, but leaves every message in place. */
function isCompacted({ call, miss, usage }: Step, before: Step): boolean {
  return (
    (call.followsCompaction ?? miss?.cause === 'compaction') &&
    lengthOf(call.request.history) <= lengthOf(before.call.request.history) &&
    promptTokens(usage ?? NO_USAGE) < promptTokens(before.usage ?? NO_USAGE)
  );
}

function refillText({ first, last }: Refill, account: Account): string {
  const kept = account.tokensIn(first.index);
  const added = [...account.tokensIn(last.index)].filter(([item]) => !kept.has(item));
  const sum = (own: typeof added): number => own.reduce((total, [, tokens]) => total + tokens, 0);
  const named = [...groupBy(added, ([{ kind, name }]) => (kind === 'tool-result' ? `Results of ${name}` : name))]
    .map(([name, own]) => ({ name, tokens: sum(own) }))
    .filter(({ tokens }) => tokens > sum(added) * LEAST_NAMED_SHARE)
    .sort((a, b) => b.tokens - a.tokens)
    .map(({ name, tokens }) => `${excerptOf(name, 60)} (${formatCount(tokens)} tokens)`);
  return ` What refills it: ${listOf(named) || 'the part that each compaction keeps'}.`;
}

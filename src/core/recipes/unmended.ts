import { groupBy } from '../group-by';
import { parsePolicy } from '../policies/spec';
import { providerNamed } from '../providers/registry';
import type { PolicyScore } from '../replay/compare/compare';
import { prevents } from '../replay/prevented-misses';
import { LEADS } from '../stepper/judge/lead';
import { isWaste } from '../stepper/judge/waste';
import type { Client } from '../transcript';
import { clientRemedyOf, generalRemedyOf, type MissSummary } from '../stepper/judge/miss';
import { MISS_CAUSES, type MissCause } from '../stepper/judge/miss-cause';
import { formatUsd, inSentence } from '../wording';
import type { Proposal } from './step';

/** Only the application knows why it did these, so no policy undoes them. */
const BY_HAND: readonly MissCause[] = [
  'model-changed',
  'thinking-changed',
  'effort-changed',
  'parameter-changed',
  'thinking-dropped',
  'side-call',
  'compaction-dropped',
];
const UNLESS_MOVED: readonly MissCause[] = [
  'tools-changed',
  'system-changed',
  'summary-in-system',
  'history-rewritten',
];

/**
 * The dearest first: a sentence for each cause of misses that the steps leave alone, and that cost more than `leastUsd`.
 * A new breakpoint may make even those cheaper, so after repairs the figure is that of their `score`.
 */
export function unmendedMisses(
  misses: readonly MissSummary[],
  steps: readonly Proposal[],
  score: PolicyScore,
  leastUsd: number,
  client: Client | undefined,
): string[] {
  const isLeft = client ? leftByHabits(steps) : leftByRepairs(steps);
  const isRepaired = !client && steps.length > 0;
  const shares = misses.flatMap((miss) =>
    miss.causes.flatMap(({ cause, costUsd }) => (isLeft(cause, miss) ? { cause, usd: costUsd ?? 0, miss } : [])),
  );
  return [...groupBy(shares, ({ cause, miss }) => `${cause} ${clientRemedyOf(cause, client, miss)}`).values()]
    .map((own) => ({
      own,
      usd: isRepaired ? (score.missesUsd[own[0].cause] ?? 0) : own.reduce((sum, { usd }) => sum + usd, 0),
    }))
    .filter(({ usd }) => usd > leastUsd)
    .sort((a, b) => b.usd - a.usd)
    .map(({ own, usd }) => {
      const [{ cause, miss }] = own;
      const remedy =
        clientRemedyOf(cause, client, miss) ??
        generalRemedyOf(
          cause,
          own.map((share) => share.miss),
        );
      const lead =
        client && cause === miss.cause && own.every((share) => share.miss.lead?.kind === miss.lead?.kind) && miss.lead;
      const title = inSentence(MISS_CAUSES[cause].title) + (lead ? `: ${LEADS[lead.kind].title}` : '');
      return `Misses that no repair can mend cost ${formatUsd(usd)} ${isRepaired ? 'with this recipe' : 'as recorded'} (${title}). ${remedy}`;
    });
}

type IsLeft = (cause: MissCause, miss: MissSummary) => boolean;

function leftByRepairs(steps: readonly Proposal[]): IsLeft {
  const movesText = steps.some(({ moves, appliedBy }) => moves?.length || appliedBy === 'user');
  // Cutting a system prompt into blocks saves what lies before its changing text.
  const cutsText = steps.some(({ spec }) => parsePolicy(spec).steps.some(({ values }) => values.order));
  return (cause) =>
    BY_HAND.includes(cause) ||
    (!movesText && UNLESS_MOVED.includes(cause) && !(cutsText && cause === 'system-changed'));
}

/** A client's requests cannot be repaired, so every miss stays that no setting or habit among the steps prevents. */
function leftByHabits(steps: readonly Proposal[]): IsLeft {
  const has = (opening: string): boolean => steps.some(({ spec }) => spec.startsWith(opening));
  const habits = steps.flatMap(({ spec }) => parsePolicy(spec).steps);
  return (cause, miss) => {
    if (!isWaste({ cause }) || habits.some(({ definition }) => prevents(definition, miss))) return false;
    const isOutlasted = (miss.gapSeconds ?? 0) <= providerNamed(miss.provider).lifetimeSeconds['1h'];
    return cause !== 'ttl-expired' || !(has('compact-before-pause') || (has('lifetime:ttl=1h') && isOutlasted));
  };
}

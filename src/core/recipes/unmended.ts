import { groupBy } from '../group-by';
import { generalRemedyOf, type MissSummary } from '../stepper/judge/miss';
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

/** A sentence for each cause of misses that the steps leave alone, and that cost more than `leastUsd`. */
export function unmendedMisses(misses: readonly MissSummary[], steps: readonly Proposal[], leastUsd: number): string[] {
  const causes = steps.some(({ moves, appliedBy }) => moves?.length || appliedBy === 'user')
    ? BY_HAND
    : [...BY_HAND, ...UNLESS_MOVED];
  const shares = misses.flatMap((miss) => miss.causes.map((share) => ({ ...share, provider: miss.provider })));
  return [...groupBy(shares, ({ cause }) => cause)].flatMap(([cause, own]) => {
    const usd = own.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0);
    if (!causes.includes(cause) || usd <= leastUsd) return [];
    const { title } = MISS_CAUSES[cause];
    return `Misses that no repair can mend cost ${formatUsd(usd)} as recorded (${inSentence(title)}). ${generalRemedyOf(cause, own)}`;
  });
}

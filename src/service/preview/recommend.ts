import { candidateName, type Requirements, verdictText } from '../../core/experiments/compare/recommend';
import { recommendForSamples } from '../recommend';
import type { Watch } from '../watch';
import type { PreviewScenario } from './questions';
import { Session } from './session';
import type { RecommendView } from './views';

export async function recommendOf(
  session: Session,
  { scenario, ...requirements }: Requirements & { scenario: PreviewScenario },
  watch: Watch,
): Promise<RecommendView> {
  const sample = { recording: session.recording, bench: await session.bench() };
  const found = await recommendForSamples(session.host, [sample], requirements, { model: scenario.model }, watch);
  const candidates = [...new Set([...found.candidates, found.baseline])].map((candidate) => {
    const { score, caching, recallShare, qualifies } = candidate;
    const { spec, costUsd, peakTokens } = score;
    const isBest = candidate === found.best;
    return { name: candidateName(candidate), spec, caching, costUsd, peakTokens, recallShare, qualifies, isBest };
  });
  return { verdict: verdictText(found), candidates };
}

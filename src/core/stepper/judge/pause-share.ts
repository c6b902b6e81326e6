// A compaction is meant to cost a miss, but a pause before it also loses what the compaction would have left.
import { cachedTokens, promptTokens, type Usage } from '../../transcript';
import type { CallFacts } from './call-facts';
import { type MissShare, partOf } from './miss';

/** Gives the pause its part of a compaction's share. The compaction stays first, unless nothing is left of it. */
export function withPauseApart(share: MissShare, parent: CallFacts, current: CallFacts, usage: Usage): MissShare[] {
  const expiredTokens = Math.min(share.missedTokens, expiredTokensOf(parent, current, usage));
  const shares: MissShare[] = [
    { ...share, ...partOf(share, share.missedTokens - expiredTokens) },
    { cause: 'ttl-expired', ...partOf(share, expiredTokens) },
  ];
  return shares.filter((each) => each.missedTokens > 0);
}

/** What the call would have read as well, had it come in time. */
function expiredTokensOf(parent: CallFacts, current: CallFacts, usage: Usage): number {
  if (parent.model.id !== current.model.id) return 0;
  const { simulated } = current;
  if (simulated && parent.known === 'body' && current.known === 'body') {
    // It would have read all that its parent cached, whatever our count makes of that.
    if (simulated.expiredTokens >= cachedTokens(parent.simulated?.usage ?? usage)) return Infinity;
    // Our count and the bill differ a little, so a read that comes near it shows that another call kept it warm.
    const keptTokens = usage.cacheRead - simulated.foundTokens;
    const lapsedTokens = simulated.expiredTokens - simulated.foundTokens;
    return keptTokens > lapsedTokens / 2 ? 0 : Math.max(0, simulated.expiredTokens - usage.cacheRead);
  }
  // Usage shows only that the tools and the system prompt are gone. A least entry as large as the prompt holds history.
  return usage.cacheRead === 0 && parent.leastEntryTokens < promptTokens(usage) ? parent.leastEntryTokens : 0;
}

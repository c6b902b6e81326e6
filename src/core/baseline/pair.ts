// One template in this run and in the baseline, and what each comparison of the two needs.
import { costOf } from '../stepper/bill';
import { missedTokensOf, type WasteShare } from '../stepper/judge/waste';
import { NO_USAGE, type Usage } from '../transcript';
import { countOf, formatCount } from '../wording';
import type { Profile } from './baseline-file';
import { type BlockChanges, blockChangesOf } from './block-changes';
import type { Observed } from './observed';
import type { ProfiledTemplate } from './profiler';
import { hasAddedTenants, steadiedTokensOf } from './outline';
import { withDocumentApart } from './sharing';
import type { HeldVariant } from './variants';

/** None of its fields quotes the prompt. */
export interface Regression {
  readonly cause: string;
  readonly text: string;
  readonly remedy: string;
  /** A request that shows it. */
  readonly example: Observed | undefined;
}

export interface Pair {
  readonly now: Profile;
  readonly before: Profile;
  /** Those of this run that the API accepted. */
  readonly requests: readonly Observed[];
  readonly variants: readonly HeldVariant[];
  readonly tolerance: number;
  /** Fixed text that stands where the baseline's changed or had another block, and may be that of this run's only tenant. */
  readonly steadiedTokens: number;
  readonly blocks: BlockChanges;
  /** This run has tenants beside the baseline's one, which could not show what tenants share. */
  readonly hasAddedTenants: boolean;
}

/** A few more words are no growth, even in a small prompt. */
export const LEAST_TOKENS = 20;
/** What the baseline had too must be this many times as frequent, since the mix of tests moves every rate. */
export const LEAST_RISE = 1.5;
/** Tests may ask the same thing, and a live API misses now and then, so up to this share of requests may. */
export const CHANCE_SHARE = 0.1;
export const PARTS = { tools: 'tools', system: 'system prompt', message: 'opening messages' } as const;
export const PART_KEYS = Object.keys(PARTS) as (keyof typeof PARTS)[];
export const ACCEPT = 'If this is meant, save the baseline again.';

export function pairOf(template: ProfiledTemplate, before: Profile, tolerance: number): Pair {
  const requests = template.requests.filter(({ isRejected }) => !isRejected);
  const minimumTokens = requests[0]?.model.minimumTokens ?? 0;
  const [{ profile, prompts }, { outline }] = [template, before];
  const blocks = blockChangesOf(prompts, profile.outline, outline);
  return {
    now: withDocumentApart(profile, before, minimumTokens),
    before: withDocumentApart(before, profile, minimumTokens),
    requests,
    variants: template.variants,
    tolerance,
    steadiedTokens: steadiedTokensOf(prompts, outline) + blocks.replacingTokens,
    blocks,
    hasAddedTenants: hasAddedTenants(prompts, outline),
  };
}

/** What `tokens` cost in 1,000 requests when billed one way, or that way beyond another. */
export function usdFor1000(
  { requests: [first] }: Pick<Pair, 'requests'>,
  tokens: number,
  paid: keyof Usage,
  instead?: keyof Usage,
): number | null {
  const usdOf = (kind: keyof Usage): number | undefined =>
    first && costOf(first.model, { ...NO_USAGE, [kind]: tokens })?.input;
  const usd = usdOf(paid);
  return usd === undefined ? null : (usd - ((instead && usdOf(instead)) ?? 0)) * 1000;
}

/** Added costs are worked out against a breakpoint on the last turn. */
export function cachesLastTurn({ cachedLastTurns, cachedHistories }: Profile): boolean {
  return cachedLastTurns * 2 >= cachedHistories;
}

export function shareText(count: number, total: number, noun = 'request'): string {
  return `${formatCount(count)} of ${countOf(total, noun)}`;
}

export function hasRisen(count: number, total: number, countBefore: number, totalBefore: number): boolean {
  return count > 0 && count / total > (LEAST_RISE * countBefore) / (totalBefore || 1);
}

export function paidAgainText(shares: readonly WasteShare[]): string {
  return `paid again for ${countOf(missedTokensOf(shares), 'token')}`;
}

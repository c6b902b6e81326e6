import type { Engine } from '../engine';
import { createLayOut, isBestCase, providerOf } from '../providers/registry';
import type { Outline, Skim } from '../readers/skim';
import { LEAST_REPEATED_TOKENS } from '../stepper/judge/uncached-repeat';
import { untruePartOf } from '../stepper/made-up-usage';
import type { UsageStep } from '../stepper/step';
import { Stepper } from '../stepper/stepper';
import { SkimmedLogs } from '../traffic/skimmed-logs';
import { cachedTokens, type Call, commonLength, lengthOf, NOISE_TOKENS } from '../transcript';

interface Outlined {
  readonly step: UsageStep;
  readonly outline: Outline;
}

/**
 * Whether reading the requests that a log records could change its report. It cannot if they are one conversation, in
 * which each call read what the one before had cached, unless that had expired or been compacted.
 */
export function needsBodies(skim: Skim, engine: Engine): boolean {
  if (!skim.holdsBodies) return false;
  const [logs, stepper] = [new SkimmedLogs(), new Stepper(engine)];
  const done: Outlined[] = [];
  for (const skimmed of skim.byReplyId.values()) {
    const { outline, missingUuid } = skimmed;
    if (!outline?.ttl || missingUuid !== undefined) return true;
    const current = { step: stepper.stepUsage(logs.callOf(skimmed), done.length), outline };
    const parent = done[current.step.link?.parentIndex ?? -1];
    if (!isPlainlyBilled(current.step) || (parent ? !isExplained(parent, current) : done.length > 0)) return true;
    done.push(current);
  }
  const opening = openingCallOf(skim);
  return !opening || untruePartOf([opening], engine) !== undefined;
}

/** The tools and the system prompt of a log's first call, where it shows them. */
export function overheadTokensOf(skim: Skim, engine: Engine): number | undefined {
  const opening = openingCallOf(skim);
  return opening && createLayOut(engine)(opening).head.endTokens;
}

function openingCallOf(skim: Skim): Call | undefined {
  const [first] = skim.byReplyId.values();
  const request = first?.outline && skim.openingRequest();
  return request && { request: { ...request, model: first.model }, known: 'body', timeMs: null, reply: first.reply };
}

function isPlainlyBilled({ call, model, waste }: UsageStep): boolean {
  const bill = call.reply?.bill;
  if (!bill || bill.lacksLifetimes || waste.blindSpot || isBestCase(model)) return false;
  return bill.context.input < LEAST_REPEATED_TOKENS;
}

function isExplained(parent: Outlined, { step: { call, miss }, outline }: Outlined): boolean {
  const [before, after] = [parent.step.call.reply?.bill?.context, call.reply?.bill?.context];
  if (!miss) return !!before && !!after && cachedTokens(before) - after.cacheRead <= NOISE_TOKENS.body;
  if (miss.causes.length > 1 || miss.ttl !== parent.outline.ttl) return false;
  if (miss.cause !== 'compaction') return miss.cause === 'ttl-expired' && onlyAppends(parent.outline, outline);
  // Only the requests show how much of a compaction's miss had expired before it.
  return miss.gapSeconds !== null && miss.gapSeconds <= providerOf(parent.step.model).lifetimeSeconds[miss.ttl ?? '5m'];
}

function onlyAppends(earlier: Outline, later: Outline): boolean {
  if (!earlier.history || !later.history || earlier.headHash !== later.headHash) return false;
  return commonLength(earlier.history, later.history) === lengthOf(earlier.history);
}

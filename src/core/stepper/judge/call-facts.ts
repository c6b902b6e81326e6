import type { Layout } from '../../providers/layout';
import { isSimulated, type Model } from '../../providers/model';
import type { CacheOutcome } from '../../providers/provider';
import { isBestCase, providerOf } from '../../providers/registry';
import {
  cachedTokens,
  type Call,
  hasBody,
  type Hash,
  type Known,
  lastWrittenTtl,
  type Link,
  promptTokens,
  type Ttl,
  type Usage,
} from '../../transcript';
import type { UsageStep } from '../step';

/** What the judge knows of a call. Only the layout holds any text. */
export interface CallFacts {
  readonly index: number;
  readonly link: Link | null;
  readonly model: Model;
  readonly timeMs: number | null;
  readonly known: Known;
  /** The recorded usage of the prompt that the conversation goes on from, if it describes this call. */
  readonly billed: Usage | undefined;
  readonly simulated: CacheOutcome | undefined;
  /** Identifies the model, the settings, the tools and the system prompt, where the log shows them. */
  readonly headKey: Hash | undefined;
  layout: Layout | undefined;
  /** The lifetime of its last entry. One that only read has its parent's. */
  ttl: Ttl | undefined;
  /** How much of it was already an uncached repeat. */
  repeatedTokens: number;
  readonly servedBy: string | undefined;
  readonly loggedSettings: Call['loggedSettings'];
  readonly clientVersion: string | undefined;
  /** What its conversation read at its start and in its latest misses. */
  floors: readonly number[];
  /** The least that its conversation has read or cached, which is little more than its tools and system prompt. */
  leastEntryTokens: number;
  /** How long after the first call of a burst it started; 0 outside a burst. */
  inFlightSeconds: number;
  /** A later call went on from it, with the same model, tools and system prompt. */
  isContinued: boolean;
  /** The next call has the head of the one before it, but goes on from its messages under the same prompt. */
  isTurn: boolean;
}

const NO_FLOORS: readonly number[] = [];

export function factsOf(
  { index, call, model, link }: Pick<UsageStep, 'index' | 'call' | 'model' | 'link'>,
  isBilled: boolean,
  layout?: Layout,
  simulated?: CacheOutcome,
): CallFacts {
  const { timeMs, known, servedBy, clientVersion } = call;
  const context = isBilled ? call.reply?.bill?.context : undefined;
  const billed = context && asStored(context, model);
  const markedTtl = billed && !hasBody(call) ? undefined : layout?.breakpoints.at(-1)?.ttl;
  const ttl = markedTtl ?? lastWrittenTtl(billed);
  // A replay has no bill, and must find the same causes.
  const usage = billed ?? simulated?.usage;
  const headKey = hasBody(call) ? layout?.head.key : undefined;
  return {
    index,
    link,
    model,
    timeMs,
    known,
    billed,
    simulated: simulated && isBestCase(model) ? { ...simulated, usage: asStored(simulated.usage, model) } : simulated,
    headKey,
    layout,
    ttl,
    repeatedTokens: 0,
    servedBy,
    loggedSettings: call.loggedSettings,
    clientVersion,
    floors: NO_FLOORS,
    leastEntryTokens: (usage && (usage.cacheRead || cachedTokens(usage))) || Infinity,
    inFlightSeconds: 0,
    isContinued: false,
    isTurn: false,
  };
}

/** A vendor that charges for no write reports none. To the judge, all that it may have stored counts as written. */
function asStored(usage: Usage, model: Model): Usage {
  const storedTokens = providerOf(model).bestCaseOf?.(promptTokens(usage), model);
  if (storedTokens === undefined) return usage;
  const written = Math.max(0, Math.min(usage.input, storedTokens - usage.cacheRead));
  return { ...usage, input: usage.input - written, cacheWrite5m: usage.cacheWrite5m + written };
}

/** The usage of two calls from one source, since a recorded figure and a simulated one are not comparable. */
export function comparableUsage(
  parent: CallFacts,
  current: CallFacts,
): { before: Usage; usage: Usage; isRecorded: boolean } | undefined {
  if (!isSimulated(parent.model) || !isSimulated(current.model)) return undefined;
  if (parent.billed && current.billed) return { before: parent.billed, usage: current.billed, isRecorded: true };
  if (!parent.simulated || !current.simulated) return undefined;
  return { before: parent.simulated.usage, usage: current.simulated.usage, isRecorded: false };
}

export function gapSecondsBetween(parent: CallFacts, current: CallFacts): number | null {
  return parent.timeMs === null || current.timeMs === null ? null : (current.timeMs - parent.timeMs) / 1000;
}

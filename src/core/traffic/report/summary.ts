import { groupBy } from '../../group-by';
import type { Catalogue } from '../../providers/catalogue';
import { addUsage, NO_USAGE, promptTokens, type Usage } from '../../transcript';
import { countOf, formatCount, formatUsd } from '../../wording';
import { billedCost, totalUsd } from '../bill';
import type { MissCause } from '../miss-cause';
import { contextOf, exchangeSizes, growthExponent, missesOf, sumOf, type Waste } from './conversation';
import type { Ledger } from './ledger';

export interface Spend {
  requests: number;
  usage: Usage;
  /** Null if the price of any request is unknown. */
  costUsd: number | null;
  /** Of the requests whose price is known. */
  knownCostUsd: number;
  /** What misses cost beyond reads, compactions aside. */
  wasteUsd: number;
}

export interface NamedSpend extends Spend {
  readonly name: string;
}

export interface CauseWaste {
  readonly cause: MissCause;
  misses: number;
  missedTokens: number;
  costUsd: number | null;
}

export interface Spread {
  readonly median: number;
  readonly p90: number;
  readonly mean: number;
}

export interface TrafficReport extends Spend {
  readonly unbilledRequests: number;
  /** Some replies were logged before they ended. */
  readonly outputIsLowerBound: boolean;
  readonly byModel: readonly NamedSpend[];
  /** In UTC. */
  readonly byDay: readonly NamedSpend[];
  readonly byFile: readonly NamedSpend[];
  /** The most wasteful first. */
  readonly byConversation: readonly (NamedSpend & { readonly file: string })[];
  readonly waste: readonly CauseWaste[];
  /** Requests in a conversation. Here and below, one-off calls count only if there is nothing else. */
  readonly turns: Spread | null;
  readonly tokensPerExchange: Spread | null;
  /** The median conversation's tools and system; where a log lacks them, its smallest prompt. */
  readonly overheadTokens: number | null;
  /** Of the median conversation of ten requests or more: 1 is linear growth of cumulative input, 2 quadratic. */
  readonly growthExponent: number | null;
}

export interface FolderReport extends TrafficReport {
  /** Those that were read. */
  readonly files: readonly string[];
  readonly unreadable: readonly { readonly path: string; readonly message: string }[];
  /** Lines that seemed to hold usage but were not valid JSON. */
  readonly brokenLines: number;
}

const noSpend = (): Spend => ({ requests: 0, usage: NO_USAGE, costUsd: 0, knownCostUsd: 0, wasteUsd: 0 });
const DAY_MS = 86_400_000;

export function summarise({ entries, unbilledRequests }: Ledger, catalogue: Catalogue): TrafficReport {
  const total = noSpend();
  const [byModel, byFile, byDay] = [new Map<string, Spend>(), new Map<string, Spend>(), new Map<number, Spend>()];
  const waste = new Map<MissCause, CauseWaste>();
  const conversations = [...groupBy(entries, ({ file, conversation }) => `${file}\n${conversation}`).values()];
  const byConversation = conversations.map((conversation) => {
    const own = noSpend();
    const misses = missesOf(conversation, catalogue);
    conversation.forEach(({ request, file }, index) => {
      const [costUsd, miss] = [totalUsd(billedCost(request, catalogue)), misses[index]];
      const day = request.timeMs === null ? Infinity : Math.floor(request.timeMs / DAY_MS);
      const model = request.model === null ? 'not named' : catalogue.resolve(request.model).id;
      for (const spend of [total, own, spendIn(byModel, model), spendIn(byFile, file), spendIn(byDay, day)]) {
        spend.requests++;
        spend.usage = addUsage(spend.usage, request.reply?.bill?.usage ?? NO_USAGE);
        spend.costUsd = spend.costUsd === null || costUsd === null ? null : spend.costUsd + costUsd;
        spend.knownCostUsd += costUsd ?? 0;
        spend.wasteUsd += miss?.cause === 'compaction' ? 0 : (miss?.costUsd ?? 0);
      }
      if (miss) addWaste(waste, miss);
    });
    return { file: conversation[0].file, name: conversation[0].conversation, ...own };
  });
  // One-off calls, such as those for titles, can outnumber the conversations and would pass for the typical one.
  const ongoing = conversations.filter(({ length }) => length > 1);
  const typical = ongoing.length > 0 ? ongoing : conversations;
  const sizes = typical.map((conversation) => conversation.map((entry) => promptTokens(contextOf(entry))));
  const overheads = typical.map(
    ([{ seen }], index) => seen?.overheadTokens ?? (sizes[index] ?? []).reduce((a, b) => Math.min(a, b)),
  );
  return {
    ...total,
    unbilledRequests,
    outputIsLowerBound: entries.some(({ request }) => request.reply?.bill?.isOutputPartial),
    byModel: dearestFirst(byModel),
    byFile: dearestFirst(byFile),
    byDay: [...byDay].sort(([a], [b]) => a - b).map(([day, spend]) => ({ name: dayName(day), ...spend })),
    byConversation: byConversation.sort((a, b) => b.wasteUsd - a.wasteUsd || b.knownCostUsd - a.knownCostUsd),
    waste: [...waste.values()].sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)),
    turns: spreadOf(sizes.map(({ length }) => length)),
    tokensPerExchange: spreadOf(sizes.flatMap(exchangeSizes)),
    overheadTokens: spreadOf(overheads)?.median ?? null,
    growthExponent: spreadOf(sizes.flatMap((own) => growthExponent(own) ?? []))?.median ?? null,
  };
}

function spendIn<Key>(spends: Map<Key, Spend>, key: Key): Spend {
  const spend = spends.get(key) ?? noSpend();
  spends.set(key, spend);
  return spend;
}

function addWaste(waste: Map<MissCause, CauseWaste>, { cause, missedTokens, costUsd }: Waste): void {
  const sum = waste.get(cause) ?? { cause, misses: 0, missedTokens: 0, costUsd: 0 };
  sum.misses++;
  sum.missedTokens += missedTokens;
  sum.costUsd = sum.costUsd === null || costUsd === null ? null : sum.costUsd + costUsd;
  waste.set(cause, sum);
}

function dearestFirst(spends: ReadonlyMap<string, Spend>): NamedSpend[] {
  return [...spends].map(([name, spend]) => ({ name, ...spend })).sort((a, b) => b.knownCostUsd - a.knownCostUsd);
}

function dayName(day: number): string {
  return Number.isFinite(day) ? new Date(day * DAY_MS).toISOString().slice(0, 10) : 'no time';
}

/** Percentiles are by nearest rank, so each is a value that occurred. */
function spreadOf(values: readonly number[]): Spread | null {
  const sorted = Float64Array.from(values).sort();
  const rank = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return values.length === 0
    ? null
    : { median: rank(0.5), p90: rank(0.9), mean: Math.round(sumOf(values) / values.length) };
}

/** The shape of the traffic, as sentences for the user. */
export function shapeText(report: TrafficReport): string[] {
  const { turns, tokensPerExchange: added, overheadTokens, growthExponent: exponent, unbilledRequests } = report;
  const pace =
    (exponent ?? 0) < 1.2 ? 'about linearly' : (exponent ?? 0) < 1.7 ? 'faster than linearly' : 'about quadratically';
  return [
    turns &&
      `A conversation has ${countOf(turns.median, 'request')} at the median, and ${formatCount(turns.p90)} at the 90th percentile.`,
    added &&
      `An exchange adds ${countOf(added.median, 'token')} at the median, and ${formatCount(added.p90)} at the 90th percentile.`,
    overheadTokens !== null && `Fixed overhead is about ${countOf(overheadTokens, 'token')} a request.`,
    exponent !== null && `Cumulative input grows ${pace}: as requests to the power ${exponent.toFixed(1)}.`,
    unbilledRequests > 0 && `Left out for lack of recorded usage: ${countOf(unbilledRequests, 'request')}.`,
    report.outputIsLowerBound && 'Some replies were logged before they ended, so output and cost are lower bounds.',
  ].filter((sentence) => typeof sentence === 'string');
}

export function spendText({ costUsd, knownCostUsd }: Pick<Spend, 'costUsd' | 'knownCostUsd'>): string {
  return costUsd === null && knownCostUsd > 0 ? `over ${formatUsd(knownCostUsd)}` : formatUsd(costUsd);
}

import { type Group, groupBy } from '../group-by';
import type { Model } from '../providers/model';
import { remembered } from '../remembered';
import { addUsage, NO_USAGE, type Usage } from '../transcript';
import { totalUsd } from '../stepper/bill';
import { leadSummariesOf } from '../stepper/judge/lead';
import { clientRemedyOf, generalRemedyOf } from '../stepper/judge/miss';
import { WASTE_CAUSES, type WasteCause } from '../stepper/judge/miss-cause';
import { missedTokensOf, pricedUsdOf, totalWasteOf, type WasteTotal } from '../stepper/judge/waste';
import { type ConversationFacts, factsOfConversations } from './conversations';
import type { Booking, ConversationRow, Ledger } from './ledger';
import { DAY_MS, dayText, isBounded, isWithin, type Period } from './period';
import { type TrafficShape, trafficShapeOf } from './shape';
import { type LimitWindow, windowsOf } from './windows';

export interface Spend {
  requests: number;
  usage: Usage;
  /** Null if the price of any request is unknown. */
  costUsd: number | null;
  /** Of the requests whose price is known. */
  knownCostUsd: number;
  /** What misses and uncached repeats cost beyond reads, compactions aside. */
  wasteUsd: number;
}

export interface NamedSpend extends Spend {
  readonly name: string;
}

export type ConversationSpend = ConversationFacts & Spend;

export interface ProjectSpend extends NamedSpend {
  readonly folder: string;
}

export interface TemplateSpend extends NamedSpend, TrafficShape {
  /** The one on which it spent most. */
  readonly model: string;
}

export interface WindowSpend extends LimitWindow, Spend {
  /** The dearest first, each with what it spent in the window. */
  readonly conversations: readonly ConversationSpend[];
  readonly causes: readonly { readonly cause: WasteCause; readonly misses: number }[];
}

export const NO_TEMPLATE = 'Other requests';

export interface CauseWaste {
  readonly cause: WasteCause;
  /** The calls to which it applied. One miss may have several causes, which share its tokens and its cost. */
  readonly misses: number;
  readonly missedTokens: number;
  /** Of the calls that have a price; null if none has. */
  readonly costUsd: number | null;
}

export interface TrafficReport extends Spend, TrafficShape, Omit<WasteTotal, 'costUsd'> {
  /** Waste as a share of the cost that is known; null if there is none. */
  readonly avoidableShare: number | null;
  /** Left out because they started outside the period, or have no time to tell by. */
  readonly outsideRequests: number;
  readonly undatedRequests: number;
  readonly unbilledRequests: number;
  /** Those of them whose usage was taken to be a mock's. */
  readonly mockedRequests: number;
  /** Compactions whose call for a summary is not in the log. */
  readonly unbilledCompactions: number;
  /** Came too far out of order to be held against the requests that they continue. */
  readonly lateRequests: number;
  /** Some replies were logged before they ended. */
  readonly outputIsLowerBound: boolean;
  /** The files that state a total of their own, each held against its calls. */
  readonly statedTotals: Ledger['statedTotals'];
  /** They record no cache writes for Claude, or no use of the cache at all. */
  readonly filesLackingCacheUse: readonly string[];
  /** They have calls with usage alone, which cannot be held against one another. */
  readonly filesLackingMessages: readonly string[];
  readonly byModel: readonly NamedSpend[];
  /** In UTC. */
  readonly byDay: readonly NamedSpend[];
  /** Of the agents' calls, the latest first. */
  readonly windows: readonly WindowSpend[];
  readonly byFile: readonly NamedSpend[];
  readonly byProject: readonly ProjectSpend[];
  /** The dearest first. Empty if no request has a template, as in an agent's logs. */
  readonly byTemplate: readonly TemplateSpend[];
  /** Where there are several, the one whose conversations the typical figures describe. */
  readonly typicalTemplate: string | null;
  /** The most wasteful first. */
  readonly byConversation: readonly ConversationSpend[];
  /** Where only one agent's logs show a cause, its remedy is one that a user of that agent can apply. */
  readonly waste: readonly (CauseWaste & { readonly remedy: string })[];
  /** What else the logs show about misses, as sentences. */
  readonly leads: readonly string[];
}

export interface FolderReport extends TrafficReport {
  /** Those that were read. */
  readonly files: readonly string[];
  readonly unreadable: readonly { readonly path: string; readonly message: string }[];
  /** Lines that seemed to hold usage but were not valid JSON. */
  readonly brokenLines: number;
}

const noSpend = (): Spend => ({ requests: 0, usage: NO_USAGE, costUsd: 0, knownCostUsd: 0, wasteUsd: 0 });

/** Every call has been judged by now, so a miss at the start of the period is still held against the call before it. */
export function summarise(ledger: Ledger, period: Period): TrafficReport {
  const all = ledger.bookings;
  const bookings = isBounded(period) ? all.filter(({ timeMs }) => isWithin(period, timeMs)) : all;
  const undatedRequests = isBounded(period) ? all.filter(({ timeMs }) => timeMs === null).length : 0;
  const { unbilledRequests, unbilledCompactions, lateRequests, statedTotals, filesLackingCacheUse } = ledger;
  const total = noSpend();
  const [byModel, byFile, byDay] = [new Map<string, Spend>(), new Map<string, Spend>(), new Map<number, Spend>()];
  const byConversation = new Map<ConversationRow, Spend>();
  for (const run of runsOf(bookings)) {
    const [first] = run;
    const spend = spendOf(run, byModel);
    addSpend(total, spend);
    addSpend(remembered(byConversation, first.conversation, noSpend), spend);
    addSpend(remembered(byFile, first.file, noSpend), spend);
    addSpend(remembered(byDay, dayOf(first), noSpend), spend);
  }
  const missed = bookings.filter(({ waste }) => waste.shares.length > 0);
  const sharesByCause = groupBy(
    missed.flatMap(({ waste }) => waste.shares),
    ({ cause }) => cause,
  );
  const { wastefulRequests, unjudgedRequests, unjudgedText } = totalWasteOf(bookings);
  const groups = [...groupBy(bookings, ({ conversation }) => conversation).values()];
  const conversations = [...factsOfConversations(groups, ledger.labelsByFile)].map(([row, facts]) => ({
    ...facts,
    ...remembered(byConversation, row, noSpend),
  }));
  const whole = isBounded(period) ? wholeConversations(all, byConversation) : groups;
  const byTemplate = templatesOf(bookings, whole);
  const typical =
    byTemplate.length > 1 ? (byTemplate.find(({ turns }) => turns && turns.p90 > 1) ?? byTemplate[0]) : undefined;
  const { turns, tokensPerExchange, overheadTokens, growthExponent } = typical ?? trafficShapeOf(whole);
  return {
    ...total,
    wastefulRequests,
    unjudgedRequests,
    unjudgedText,
    avoidableShare: total.knownCostUsd > 0 ? total.wasteUsd / total.knownCostUsd : null,
    outsideRequests: all.length - bookings.length - undatedRequests,
    undatedRequests,
    unbilledRequests,
    mockedRequests: ledger.mockedRequests,
    unbilledCompactions: unbilledCompactions.size,
    lateRequests,
    statedTotals,
    filesLackingCacheUse,
    filesLackingMessages: ledger.filesLackingMessages,
    outputIsLowerBound: bookings.some(({ bill }) => bill.isOutputPartial),
    byModel: dearestFirst(byModel),
    byFile: dearestFirst(byFile),
    byDay: [...byDay].sort(([a], [b]) => a - b).map(([day, spend]) => ({ name: dayName(day), ...spend })),
    windows: windowSpendsOf(ledger, period),
    byProject: projectsOf(conversations),
    byConversation: conversations.sort((a, b) => b.wasteUsd - a.wasteUsd || b.knownCostUsd - a.knownCostUsd),
    leads: leadSummariesOf(missed.map(({ miss }) => miss)),
    waste: [...sharesByCause]
      .map(([cause, shares]) => ({
        cause,
        misses: shares.length,
        missedTokens: missedTokensOf(shares),
        costUsd: pricedUsdOf(shares),
        remedy: remedyFor(cause, missed),
      }))
      .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)),
    byTemplate,
    typicalTemplate: typical?.name ?? null,
    turns,
    tokensPerExchange,
    overheadTokens,
    growthExponent,
  };
}

/** A window that the period cuts is shown whole, since all of it counted against the limit. */
function windowSpendsOf({ bookings, labelsByFile }: Ledger, period: Period): WindowSpend[] {
  const windows = windowsOf(bookings, (file) => labelsByFile.get(file)?.limits ?? []);
  return windows
    .filter(([, own]) => !isBounded(period) || own.some(({ timeMs }) => isWithin(period, timeMs)))
    .map(([window, own]) => {
      const groups = groupBy(own, ({ conversation }) => conversation);
      const conversations = [...factsOfConversations([...groups.values()], labelsByFile)]
        .map(([row, facts]) => ({ ...facts, ...spendOf(groups.get(row) ?? [], new Map()) }))
        .sort((a, b) => b.knownCostUsd - a.knownCostUsd);
      const shares = groupBy(
        own.flatMap(({ waste }) => waste.shares),
        ({ cause }) => cause,
      );
      const causes = [...shares].map(([cause, { length }]) => ({ cause, misses: length }));
      const spend = noSpend();
      for (const conversation of conversations) addSpend(spend, conversation);
      return { ...window, ...spend, conversations, causes };
    });
}

function templatesOf(bookings: readonly Booking[], conversations: readonly Group<Booking>[]): TemplateSpend[] {
  const templateOf = ({ sorted }: Booking): string | undefined => sorted?.template;
  if (!bookings.some(templateOf)) return [];
  // A conversation may be handed from one prompt to another.
  const parts = conversations.flatMap((conversation) => [...groupBy(conversation, templateOf).values()]);
  const partsByTemplate = groupBy(parts, ([first]) => templateOf(first));
  const rows = [...groupBy(bookings, templateOf)].map(([name, own]) => {
    const byModel = new Map<string, Spend>();
    const spend = spendOf(own, byModel);
    const model = dearestFirst(byModel)[0]?.name ?? '';
    return { name: name ?? NO_TEMPLATE, model, ...spend, ...trafficShapeOf(partsByTemplate.get(name) ?? []) };
  });
  return rows.sort((a, b) => b.knownCostUsd - a.knownCostUsd || b.requests - a.requests);
}

/** A conversation that the period cuts is as long as it ever was, and its overhead shows only at its start. */
function wholeConversations(all: readonly Booking[], inPeriod: ReadonlyMap<ConversationRow, Spend>): Group<Booking>[] {
  const bookings = all.filter(({ conversation }) => inPeriod.has(conversation));
  return [...groupBy(bookings, ({ conversation }) => conversation).values()];
}

function remedyFor(cause: WasteCause, missed: readonly Booking[]): string {
  const affected = missed.filter(({ waste }) => waste.shares.some((share) => share.cause === cause));
  const remedies = new Set(affected.map(({ client }) => clientRemedyOf(cause, client)));
  const [forAgentUser] = remedies.size === 1 ? remedies : [];
  const misses = affected.flatMap(({ miss }) => miss ?? []);
  return forAgentUser ?? (cause === 'not-cached' ? WASTE_CAUSES[cause].remedy : generalRemedyOf(cause, misses));
}

function projectsOf(conversations: readonly ConversationSpend[]): ProjectSpend[] {
  const projects = [...groupBy(conversations, ({ folder }) => folder)].map(([folder, own]) => {
    const project = { name: own[0].project, folder, ...noSpend() };
    for (const spend of own) addSpend(project, spend);
    return project;
  });
  return projects.sort((a, b) => b.knownCostUsd - a.knownCostUsd);
}

type Run = [Booking, ...Booking[]];

/** Neighbours that fall under the same headings, so that each heading is added to once for all of them. */
function runsOf(bookings: readonly Booking[]): Run[] {
  const runs: Run[] = [];
  for (const booking of bookings) {
    const run = runs.at(-1);
    const { conversation, file } = booking;
    if (run?.[0].conversation === conversation && run[0].file === file && dayOf(run[0]) === dayOf(booking))
      run.push(booking);
    else runs.push([booking]);
  }
  return runs;
}

function dayOf({ timeMs }: Booking): number {
  return timeMs === null ? Infinity : Math.floor(timeMs / DAY_MS);
}

/** Adds each model's part to `byModel` on the way. */
function spendOf(bookings: readonly Booking[], byModel: Map<string, Spend>): Spend {
  const parts = new Map<string, Spend>();
  for (const booking of bookings) {
    const partOf = (model: Model): Spend =>
      remembered(parts, booking.isModelNamed || model !== booking.model ? model.id : 'not named', noSpend);
    const own = partOf(booking.model);
    own.requests++;
    own.wasteUsd += booking.waste.costUsd ?? 0;
    for (const { model, usage, cost } of booking.charges) {
      const costUsd = totalUsd(cost);
      addSpend(partOf(model), { requests: 0, usage, costUsd, knownCostUsd: costUsd ?? 0, wasteUsd: 0 });
    }
  }
  const spend = noSpend();
  for (const [name, part] of parts) {
    addSpend(spend, part);
    addSpend(remembered(byModel, name, noSpend), part);
  }
  return spend;
}

function addSpend(sum: Spend, part: Spend): void {
  sum.requests += part.requests;
  sum.usage = addUsage(sum.usage, part.usage);
  sum.costUsd = sum.costUsd === null || part.costUsd === null ? null : sum.costUsd + part.costUsd;
  sum.knownCostUsd += part.knownCostUsd;
  sum.wasteUsd += part.wasteUsd;
}

function dearestFirst(spends: ReadonlyMap<string, Spend>): NamedSpend[] {
  return [...spends].map(([name, spend]) => ({ name, ...spend })).sort((a, b) => b.knownCostUsd - a.knownCostUsd);
}

function dayName(day: number): string {
  return Number.isFinite(day) ? dayText(day * DAY_MS) : 'no time';
}

import { type Group, groupBy } from '../group-by';
import { leadSummariesOf } from '../stepper/judge/lead';
import { generalRemedyOf } from '../stepper/judge/miss';
import { WASTE_CAUSES, type WasteCause } from '../stepper/judge/miss-cause';
import { missedTokensOf, pricedUsdOf, totalWasteOf, type WasteTotal } from '../stepper/judge/waste';
import type { Books, Unbilled } from './books';
import { type ConversationFacts, type ConversationPlace, type ConversationRow, placesOf } from './conversations';
import { DAY_MS, dayText, isBounded, type Period } from './period';
import { cutAt, type RowVerdict, type Run, type Spend, spendOf, timesOf } from './run';
import { type TrafficShape, trafficShapeOf } from './shape';
import { type LimitWindow, windowsOf } from './windows';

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

export interface TrafficReport
  extends
    Spend,
    TrafficShape,
    Omit<WasteTotal, 'costUsd' | 'unjudgedRequests'>,
    Omit<Books, 'runs' | 'labelsByFile' | 'unbilled'> {
  /** Calls that have no recorded usage, and so are in no total. */
  readonly unbilledRequests: number;
  /** Those of them whose usage was taken to be a mock's. */
  readonly mockedRequests: number;
  /** Compactions whose call for a summary is not in the log. */
  readonly unbilledCompactions: number;
  /** Waste as a share of the cost that is known; null if there is none. */
  readonly avoidableShare: number | null;
  /** Left out because they started outside the period, or have no time to tell by. */
  readonly outsideRequests: number;
  readonly undatedRequests: number;
  /** Some replies were logged before they ended. */
  readonly outputIsLowerBound: boolean;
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
  /** Where only agents' logs show a cause, its remedy is what their user can do. */
  readonly waste: readonly (CauseWaste & { readonly remedy: string })[];
  /** What else the logs show about misses, as sentences. */
  readonly leads: readonly string[];
}

export interface FolderReport extends TrafficReport {
  /** Those that were read. */
  readonly files: readonly string[];
  readonly unreadable: readonly { readonly path: string; readonly message: string }[];
  /** Lines that were not valid JSON, or had usage under an unknown type. */
  readonly brokenLines: number;
}

export interface Scope extends Period {
  /** The folder of the one project to add up. One that spent nothing in the period is ignored. */
  readonly project?: string;
}

/** Every call has been judged by now, so a miss at the edge of the scope is still held against the call before it. */
export function summarise(books: Books, scope: Scope): TrafficReport {
  const whole = summaryOf(books, scope);
  const { byProject, windows } = whole;
  if (!byProject.some(({ folder }) => folder === scope.project)) return whole;
  const places = placesOf([...byConversation(books.runs).keys()], books.labelsByFile);
  const runs = books.runs.filter(({ conversation }) => places.get(conversation)?.folder === scope.project);
  const files = new Set(runs.map(({ file }) => file));
  const unbilled = books.unbilled.filter(({ file }) => files.has(file));
  // The other projects can still be chosen, and they all count against one limit.
  return { ...summaryOf({ ...books, runs, unbilled }, scope), byProject, windows };
}

function summaryOf(books: Books, period: Period): TrafficReport {
  const { runs: all, labelsByFile, unbilled, ...notes } = books;
  const { within: runs, outside, undated } = dividedBy(period, all);
  const total = spendOf(runs);
  const verdicts = runs.flatMap((run) => run.verdicts);
  const { wastefulRequests, unjudgedText } = totalWasteOf(verdicts, total.requests);
  const [wholes, inPeriod] = [byConversation(all), byConversation(runs)];
  const places = placesOf([...wholes.keys()], labelsByFile);
  // A conversation that the period cuts is as long as it ever was, and its overhead shows only at its start.
  const whole = [...wholes.values()].filter(([first]) => inPeriod.has(first.conversation));
  const byTemplate = templatesOf(runs, whole);
  const typical =
    byTemplate.length > 1 ? (byTemplate.find(({ turns }) => turns && turns.p90 > 1) ?? byTemplate[0]) : undefined;
  const { turns, tokensPerExchange, overheadTokens, growthExponent } = typical ?? trafficShapeOf(whole);
  const projects = groupBy(runs, ({ conversation }) => places.get(conversation)?.folder ?? '');
  return {
    ...total,
    wastefulRequests,
    unjudgedText,
    avoidableShare: total.knownCostUsd > 0 ? total.wasteUsd / total.knownCostUsd : null,
    outsideRequests: spendOf(outside).requests,
    undatedRequests: spendOf(undated).requests,
    ...unbilledCountsOf(unbilled, period),
    ...notes,
    outputIsLowerBound: runs.some(({ hasPartialOutput }) => hasPartialOutput),
    byModel: spendsBy(runs, 'model'),
    byFile: spendsBy(runs, 'file'),
    byDay: daysOf(runs),
    windows: windowSpendsOf(books, places, period),
    byProject: [...projects]
      .map(([folder, own]) => ({
        name: places.get(own[0].conversation)?.project ?? '',
        folder,
        ...spendOf(own),
      }))
      .sort(dearestFirst),
    byConversation: conversationsOf(runs, places).sort((a, b) => b.wasteUsd - a.wasteUsd || dearestFirst(a, b)),
    leads: leadSummariesOf(verdicts.map(({ miss }) => miss)),
    waste: causesOf(verdicts)
      .map((cause) => ({ ...cause, remedy: remedyFor(cause.cause, verdicts) }))
      .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)),
    byTemplate,
    typicalTemplate: typical?.name ?? null,
    turns,
    tokensPerExchange,
    overheadTokens,
    growthExponent,
  };
}

/** One without a time may lie in any period. */
function unbilledCountsOf(
  unbilled: readonly Unbilled[],
  { sinceMs = -Infinity, untilMs = Infinity }: Period,
): Pick<TrafficReport, 'unbilledRequests' | 'mockedRequests' | 'unbilledCompactions'> {
  const within = unbilled.filter(({ timeMs }) => timeMs === null || (sinceMs <= timeMs && timeMs < untilMs));
  const count = (wanted: Unbilled['kind']): number => within.filter(({ kind }) => kind === wanted).length;
  return {
    unbilledRequests: count('no-usage') + count('mocked'),
    mockedRequests: count('mocked'),
    unbilledCompactions: count('compaction'),
  };
}

function dividedBy(period: Period, runs: readonly Run[]): Record<'within' | 'outside' | 'undated', readonly Run[]> {
  if (!isBounded(period)) return { within: runs, outside: [], undated: [] };
  const parts = cutAt(runs, [period.sinceMs ?? -Infinity, period.untilMs ?? Infinity]);
  const partAt = (key: number): Run[] => parts.get(key) ?? [];
  return { within: partAt(1), outside: [...partAt(0), ...partAt(2)], undated: partAt(Infinity) };
}

function byConversation(runs: readonly Run[]): Map<ConversationRow, Group<Run>> {
  return groupBy(runs, ({ conversation }) => conversation);
}

type Places = ReadonlyMap<ConversationRow, ConversationPlace>;

function conversationsOf(runs: readonly Run[], places: Places): ConversationSpend[] {
  return [...byConversation(runs).values()].map((own) => {
    const startMs = own.reduce((least, run) => Math.min(least, run.startMs), Infinity);
    const endMs = own.reduce((most, run) => Math.max(most, run.endMs), -Infinity);
    const times = startMs <= endMs ? { startMs, endMs } : { startMs: null, endMs: null };
    return Object.assign({}, places.get(own[0].conversation) as ConversationPlace, times, spendOf(own));
  });
}

function daysOf(runs: readonly Run[]): NamedSpend[] {
  const days = new Set<number>();
  const dayOf = (timeMs: number): number => Math.floor(timeMs / DAY_MS);
  for (const run of runs)
    if (dayOf(run.startMs) === dayOf(run.endMs)) days.add(dayOf(run.startMs));
    else for (const timeMs of timesOf([run])) days.add(dayOf(timeMs));
  const startsMs = [...days].sort((a, b) => a - b).map((day) => day * DAY_MS);
  return [...cutAt(runs, startsMs)]
    .sort(([a], [b]) => a - b)
    .map(([key, own]) => ({ name: key === Infinity ? 'no time' : dayText(startsMs[key - 1] ?? 0), ...spendOf(own) }));
}

/** A window that the period cuts is shown whole, since all of it counted against the limit. */
function windowSpendsOf({ runs, labelsByFile }: Books, places: Places, period: Period): WindowSpend[] {
  return windowsOf(runs, (file) => labelsByFile.get(file)?.limits ?? [])
    .filter(([, own]) => dividedBy(period, own).within.length > 0)
    .map(([window, own]) => ({
      ...window,
      ...spendOf(own),
      conversations: conversationsOf(own, places).sort(dearestFirst),
      causes: causesOf(own.flatMap(({ verdicts }) => verdicts))
        .map(({ cause, misses }) => ({ cause, misses }))
        .sort((a, b) => b.misses - a.misses),
    }));
}

function templatesOf(runs: readonly Run[], conversations: readonly Group<Run>[]): TemplateSpend[] {
  const templateOf = ({ template }: Run): string | undefined => template;
  if (!runs.some(templateOf)) return [];
  // A conversation may be handed from one prompt to another.
  const parts = conversations.flatMap((conversation) => [...groupBy(conversation, templateOf).values()]);
  const partsByTemplate = groupBy(parts, ([first]) => first.template);
  const rows = [...groupBy(runs, templateOf)].map(([name, own]) => ({
    name: name ?? NO_TEMPLATE,
    model: spendsBy(own, 'model')[0]?.name ?? '',
    ...spendOf(own),
    ...trafficShapeOf(partsByTemplate.get(name) ?? []),
  }));
  return rows.sort((a, b) => dearestFirst(a, b) || b.requests - a.requests);
}

function causesOf(verdicts: readonly RowVerdict[]): CauseWaste[] {
  const shares = verdicts.flatMap(({ waste }) => waste.shares);
  return [...groupBy(shares, ({ cause }) => cause)].map(([cause, own]) => ({
    cause,
    misses: own.length,
    missedTokens: missedTokensOf(own),
    costUsd: pricedUsdOf(own),
  }));
}

function remedyFor(cause: WasteCause, verdicts: readonly RowVerdict[]): string {
  const rankIn = ({ waste }: RowVerdict): number => waste.shares.findIndex((share) => share.cause === cause);
  const affected = verdicts.filter((verdict) => rankIn(verdict) >= 0);
  const remedies = new Set(affected.map((verdict) => verdict.agentRemedies[rankIn(verdict)]));
  const forAgentUser = remedies.size === 0 || remedies.has(undefined) ? undefined : [...remedies].join(' ');
  const misses = affected.flatMap(({ miss }) => miss ?? []);
  return forAgentUser ?? (cause === 'not-cached' ? WASTE_CAUSES[cause].remedy : generalRemedyOf(cause, misses));
}

function spendsBy(runs: readonly Run[], heading: 'model' | 'file'): NamedSpend[] {
  return [...groupBy(runs, (run) => run[heading])].map(([name, own]) => ({ name, ...spendOf(own) })).sort(dearestFirst);
}

function dearestFirst(a: Spend, b: Spend): number {
  return b.knownCostUsd - a.knownCostUsd;
}

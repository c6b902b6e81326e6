import { accountFor } from '../core/context/account';
import {
  type Amounts,
  byCost,
  type Entry,
  entryOf,
  mergeEntries,
  type Part,
  partsOfEntries,
  sumAmounts,
} from '../core/context/parts';
import { type Suggestion, suggestionsOf } from '../core/context/suggestions';
import { groupBy } from '../core/group-by';
import { GrowingAnalysis } from '../core/stepper/analyze';
import { type Provenance, weakestProvenance } from '../core/stepper/provenance';
import { isAsWritten, type Scenario } from '../core/stepper/scenario';
import { assumptionsOf } from '../core/stepper/totals';
import { asLog } from '../core/traffic/assembly';
import { callsContinuedBy } from '../core/traffic/continued';
import { lastMainIndex, prepareTrafficInSteps, requestCountOf, type Traffic } from '../core/traffic/traffic';
import { type Call, conversationsOf, hashValue, isReplayed, startOrder } from '../core/transcript';
import { countOf } from '../core/wording';
import { analysisOf } from './analyze';
import { type TriedSuggestion, trySuggestions } from './context-savings';
import { drive } from './drive';
import { inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, type FoundFile } from './files/find-files';
import type { Host } from './host';
import { piecesOf } from './traffic/collect';
import { TrafficSource } from './traffic/traffic-source';
import { partOf, type Watch } from './watch';
import type { Workspace } from './workspace';

export interface ContextQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  /** By default, the last of the main conversation. */
  readonly request?: number;
}

export interface ContextAnswer extends Omit<Amounts, 'blocks' | 'timesSent'> {
  /** Null for several files, where `tokens` adds up the last request of each. */
  readonly request: number | null;
  readonly requests: number;
  readonly provenance: Provenance;
  readonly parts: readonly Part[];
  readonly suggestions: readonly (TriedSuggestion & { readonly file: string })[];
  readonly files: readonly string[];
  readonly unreadable: readonly Skipped[];
  readonly notes: readonly string[];
}

/** What is kept of a piece of the traffic, which holds none of its blocks. */
interface PieceContext extends Pick<ContextAnswer, 'requests' | 'provenance' | 'notes'> {
  readonly file: string;
  /** With no tokens: those are in `shown`. */
  readonly entries: readonly Entry[];
  /** By file: the request that is shown of it, and what fills that. */
  readonly shown: ReadonlyMap<string, { readonly request: number; readonly entries: readonly Entry[] }>;
  readonly callsByTool: ReadonlyMap<string, number>;
  readonly suggestions: readonly Suggestion[];
}

const MOST_SUGGESTIONS = 12;

/** What fills a request, and what has each part cost? Over several files, a call that they repeat counts once. */
export async function contextOfPaths(
  workspace: Workspace,
  { paths, scenario, request }: ContextQuestion,
  watch: Watch = {},
): Promise<ContextAnswer> {
  const { host, projects } = workspace;
  const { found, unreadableFolders } = await findFiles(workspace, paths, watch);
  const onlyFile = found.length === 1 && found[0]?.isNamed ? found[0].file : undefined;
  if (onlyFile === undefined && request !== undefined) throw new Error('--request needs a single file.');
  const wanted: FoundFile[] = [];
  for (const each of found) if (each.isNamed || !(await projects.of(each.file)).isPrompt(each.file)) wanted.push(each);
  const source = await TrafficSource.open(workspace, wanted, { readsPrompts: true }, partOf(watch, 0, 10));
  const pieces = new Map<number, PieceContext>();
  let latest: { rank: number; traffic: Traffic } | undefined;
  let lastRequest = -1;
  for await (const piece of trafficsOf(host, source, watch)) {
    latest = piece;
    for (const { origin } of piece.traffic.recorded) lastRequest = Math.max(lastRequest, origin?.request ?? 0);
    pieces.set(piece.rank, await contextOfPiece(host, piece.traffic, scenario, request, watch));
  }
  const all = [...pieces.values()];
  const shown = new Map(all.flatMap((piece) => [...piece.shown]));
  if (onlyFile !== undefined && shown.size === 0) {
    await inFile(onlyFile, () => {
      throw new Error(request === undefined ? 'It holds no request yet.' : noSuchRequestText(request, lastRequest));
    });
  }
  if (all.length === 0) throw new Error(`No transcript with a request was found in ${paths.join(', ')}.`);

  const dearest = new Set(
    all
      .flatMap(({ suggestions }) => suggestions)
      .sort(byCost)
      .slice(0, MOST_SUGGESTIONS),
  );
  const suggestions: ContextAnswer['suggestions'][number][] = [];
  const dearestOf = (rank: number): Suggestion[] =>
    pieces.get(rank)?.suggestions.filter((each) => dearest.has(each)) ?? [];
  const tryOn = async ({ rank, traffic }: { rank: number; traffic: Traffic }): Promise<void> => {
    const { file } = pieces.get(rank) as PieceContext;
    const tried = await inFile(file, () => drive(trySuggestions(traffic, dearestOf(rank), scenario), host, watch));
    suggestions.push(...tried.map((suggestion) => ({ ...suggestion, file })));
  };
  if (latest) await tryOn(latest);
  // Reading the few that matter again keeps no more than two pieces in memory.
  const isDue = (rank: number): boolean => rank !== latest?.rank && dearestOf(rank).length > 0;
  if ([...pieces.keys()].some(isDue))
    for await (const piece of trafficsOf(host, source, watch, isDue)) await tryOn(piece);

  const callsByTool = new Map<string, number>();
  for (const [name, calls] of all.flatMap((piece) => [...piece.callsByTool]))
    callsByTool.set(name, (callsByTool.get(name) ?? 0) + calls);
  const entries = [...all, ...shown.values()].flatMap((each) => each.entries);
  const { tokens, sentTokens, costUsd, knownCostUsd } = sumAmounts(entries);
  return {
    request: shown.get(onlyFile ?? '')?.request ?? null,
    requests: all.reduce((sum, { requests }) => sum + requests, 0),
    tokens,
    sentTokens,
    costUsd,
    knownCostUsd,
    provenance: weakestProvenance(all),
    parts: partsOfEntries(entries, callsByTool),
    suggestions: suggestions.sort(byCost),
    files: source.logs.flatMap(({ file }) => (shown.has(file) ? file : [])),
    unreadable: [...unreadableFolders, ...source.unreadable].map(skippedOf),
    notes: [...new Set(all.flatMap(({ notes }) => notes))],
  };
}

/** The traffic in pieces that fit in memory. Each opens with the calls that it goes on from, which it does not pay for. */
async function* trafficsOf(
  host: Host,
  source: TrafficSource,
  watch: Watch,
  isWanted: (rank: number) => boolean = () => true,
): AsyncGenerator<{ rank: number; traffic: Traffic }> {
  let rank = -1;
  for await (const feed of source.read(watch)) {
    let before: readonly Call[] = [];
    for await (const piece of piecesOf(feed)) {
      const warming = before.length === 0 ? [] : warmingOf(piece.calls, before);
      before = piece.calls;
      if (!isWanted(++rank)) continue;
      const calls = [...warming.map((call): Call => ({ ...call, isCountedElsewhere: true })), ...piece.calls];
      const preparing = prepareTrafficInSteps(asLog({ ...piece, calls }), new GrowingAnalysis(feed.engine));
      const traffic = await drive(preparing, host, { signal: watch.signal });
      if (requestCountOf(traffic) > 0) yield { rank, traffic };
    }
  }
}

/** The calls of the piece before that left something for this one to read: its parents, and one for each head. */
function warmingOf(calls: readonly Call[], before: readonly Call[]): Call[] {
  const ordered = startOrder(before).map((index) => before[index] as Call);
  const byHead = new Map(ordered.map((call) => [hashValue([call.request.model, call.request.system[0]?.hash]), call]));
  return [...new Set([...callsContinuedBy(calls, ordered), ...byHead.values()])];
}

async function contextOfPiece(
  host: Host,
  traffic: Traffic,
  scenario: Scenario,
  wanted: number | undefined,
  { signal }: Watch,
): Promise<PieceContext> {
  const { engine, recorded } = traffic;
  const analysis = isAsWritten(scenario)
    ? traffic.analysis
    : await analysisOf(host, traffic.analysis.transcript, engine, scenario, { signal });
  const steps = analysis.steps.filter(({ call }) => isReplayed(call));
  const account = await drive(
    accountFor({ ...analysis, steps }, ({ call }) => !call.isCountedElsewhere),
    host,
    { signal },
  );
  const own = steps.flatMap(({ call: { origin, isCountedElsewhere }, index }, position) =>
    origin && (!isCountedElsewhere || origin.request === wanted) ? { ...origin, index, position } : [],
  );
  const shown = new Map<string, { request: number; entries: Entry[] }>();
  const byFile = groupBy(own, ({ file }) => file);
  for (const [file, calls] of byFile) {
    const chosen =
      wanted !== undefined
        ? calls.find(({ request }) => request === wanted)
        : (byFile.size === 1 && calls.find(({ index }) => index === lastMainIndex(traffic))) ||
          calls[conversationsOf(calls.map(({ index }) => recorded[index] as Call))[0]?.at(-1) ?? -1];
    if (!chosen) continue;
    const entries = [...account.tokensIn(chosen.position)].flatMap(([item, tokens]) =>
      tokens > 0 ? { ...entryOf(item, tokens), ...NOT_SENT } : [],
    );
    shown.set(file, { request: chosen.request, entries: mergeEntries(entries) });
  }
  const file = own[0]?.file ?? '';
  const nested = recorded.filter(({ isNested }) => isNested).length;
  return {
    file,
    requests: requestCountOf(traffic),
    provenance: weakestProvenance(steps),
    entries: mergeEntries(account.items.map((item) => entryOf(item))),
    shown,
    callsByTool: account.callsByTool,
    suggestions: suggestionsOf(account),
    notes: [
      ...assumptionsOf(analysis),
      ...(nested > 0 ? [`Left out: ${countOf(nested, 'subagent request')} that ${file} mentions in passing.`] : []),
    ],
  };
}

const NOT_SENT = { sentTokens: 0, costUsd: 0, knownCostUsd: 0, blocks: 0, timesSent: 0 };

function noSuchRequestText(wanted: number, lastNumber: number): string {
  return wanted <= lastNumber
    ? `Request ${wanted} is not one of the file's own: it is a subagent's, or the API rejected it.`
    : `There is no request ${wanted}: they are numbered from 0 to ${lastNumber}.`;
}

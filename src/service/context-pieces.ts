import { accountFor } from '../core/context/account';
import { type Entry, entryOf, mergeEntries } from '../core/context/parts';
import { type Suggestion, suggestionsOf } from '../core/context/suggestions';
import { groupBy } from '../core/group-by';
import { GrowingAnalysis } from '../core/stepper/analyze';
import { isAsWritten } from '../core/stepper/scenario';
import { talliesOf, type Tally } from '../core/stepper/tally';
import { assumptionsOfPiece } from '../core/stepper/totals';
import { asLog, type Assembly, type Standing } from '../core/traffic/assembly';
import { callsContinuedBy } from '../core/traffic/continued';
import { lastMainIndex, prepareTrafficInSteps, requestCountOf, type Traffic } from '../core/traffic/traffic';
import { type Call, conversationsOf, hashValue, isReplayed, startOrder } from '../core/transcript';
import { analysisOf } from './analyze';
import type { Order, Task } from './books/reading';
import { drive } from './drive';
import type { Host } from './host';
import { piecesOf } from './traffic/collect';
import type { TrafficSource } from './traffic/traffic-source';
import type { Watch } from './watch';

type ContextOrder = Extract<Order, { name: 'context' }>;

/** What is kept of a piece of the traffic, which holds none of its blocks. */
export interface PieceContext {
  /** Its place among the pieces of the logs that were read together. */
  readonly rank: number;
  /** Of the first log of its cache. */
  readonly opener: Standing & { readonly file: string };
  readonly requests: number;
  /** The highest number that a call has in its file. */
  readonly lastRequest: number;
  readonly tallies: readonly Tally[];
  /** The requests of subagents that its log mentions in passing. */
  readonly nestedRequests: number;
  readonly notes: readonly string[];
  readonly file: string;
  /** With no tokens: those are in `shown`. */
  readonly entries: readonly Entry[];
  /** By file: the request that is shown of it, and what fills that. */
  readonly shown: ReadonlyMap<string, { readonly request: number; readonly entries: readonly Entry[] }>;
  readonly callsByTool: ReadonlyMap<string, number>;
  readonly suggestions: readonly Suggestion[];
}

export interface Piece extends Pick<PieceContext, 'rank' | 'opener'> {
  readonly traffic: Traffic;
}

/** What a reading still holds when it ends, and so need not be read again. */
export interface Leftover {
  readonly pieces: readonly PieceContext[];
  readonly source: TrafficSource;
  readonly last: Piece | undefined;
}

/** What `context` wants of its logs. */
export function contextTask(order: ContextOrder, onRead?: (leftover: Leftover) => void): Task<PieceContext[]> {
  return {
    order,
    options: { readsPrompts: true, dropsText: true },
    async read({ host }, source, assembly, watch) {
      const pieces: PieceContext[] = [];
      let last: Piece | undefined;
      for await (last of trafficsOf(host, source, assembly, watch))
        pieces.push(await contextOfPiece(host, last, order, watch));
      onRead?.({ pieces, source, last });
      return pieces;
    },
  };
}

/** The traffic in pieces that fit in memory. Each opens with the calls that it goes on from, which it does not pay for. */
export async function* trafficsOf(
  host: Host,
  source: TrafficSource,
  assembly: Assembly,
  watch: Watch,
  isWanted: (rank: number) => boolean = () => true,
): AsyncGenerator<Piece> {
  let rank = -1;
  for await (const feed of source.read(watch, assembly)) {
    const opener = { ...assembly.standingOf(feed.logs[0]), file: feed.logs[0].file };
    let before: readonly Call[] = [];
    for await (const piece of piecesOf(feed)) {
      const warming = before.length === 0 ? [] : warmingOf(piece.calls, before);
      before = piece.calls;
      if (!isWanted(++rank)) continue;
      const calls = [...warming.map((call): Call => ({ ...call, isCountedElsewhere: true })), ...piece.calls];
      const preparing = prepareTrafficInSteps(asLog({ ...piece, calls }), new GrowingAnalysis(feed.engine));
      const traffic = await drive(preparing, host, { signal: watch.signal });
      if (requestCountOf(traffic) > 0) yield { rank, opener, traffic };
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
  { rank, opener, traffic }: Piece,
  { scenario, request: wanted }: ContextOrder,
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
      tokens > 0 ? Object.assign(entryOf(item, tokens), NOT_SENT) : [],
    );
    shown.set(file, { request: chosen.request, entries: mergeEntries(entries) });
  }
  const file = own[0]?.file ?? '';
  return {
    rank,
    opener,
    file,
    lastRequest: recorded.reduce((last, { origin }) => Math.max(last, origin?.request ?? 0), -1),
    requests: requestCountOf(traffic),
    tallies: talliesOf(steps.filter(({ call }) => !call.isCountedElsewhere)),
    nestedRequests: recorded.filter(({ isNested }) => isNested).length,
    entries: mergeEntries(account.items.map((item) => entryOf(item))),
    shown,
    callsByTool: account.callsByTool,
    suggestions: suggestionsOf(account),
    notes: assumptionsOfPiece(analysis),
  };
}

const NOT_SENT = { sentTokens: 0, costUsd: 0, knownCostUsd: 0, blocks: 0, timesSent: 0 };

import { groupBy } from '../../group-by';
import type { Layout } from '../../providers/layout';
import { type Block, type Call, conversationsOf, type Hash, type History, perThread, prefixOf } from '../../transcript';
import { asPart, type Work } from '../../work';
import type { Traffic } from '../../traffic/traffic';
import type { RenderedRequest } from '../render';
import { deriveProbes } from './derive';
import { createBlockSearch, EvidenceIndex, includes, membersOf, type ProbeSet, union } from './evidence';
import type { Probe } from './probe';

/** `summarised`: the words are gone, and only asking a model can tell whether the summary holds the fact. */
export type EvidenceState = 'kept' | 'summarised' | 'lost';

export interface PlacedProbe extends Probe {
  readonly request: number;
}

export interface ProbeResult {
  readonly probe: PlacedProbe;
  /** At the probe's request. */
  readonly state: EvidenceState;
  /** The request from which it has not been kept. Null also if the watch did not follow it. */
  readonly fromRequest: number | null;
}

export type Tally = Readonly<Record<EvidenceState, number>>;

/** Of all probes, and of each kind apart: many derived ones would hide the loss of the few that the user wrote. */
export interface RecallTotals extends Tally {
  readonly own: Tally;
  readonly derived: Tally;
}

/** Whether the evidence is still in the prompt. That is not whether the answer would be right. */
export interface Recall extends RecallTotals {
  readonly results: readonly ProbeResult[];
  /** Of each conversation that has a probe. */
  readonly conversations: readonly Tally[];
}

function tallyOf(results: readonly ProbeResult[]): Tally {
  const count = (state: EvidenceState): number => results.filter((result) => result.state === state).length;
  return { kept: count('kept'), summarised: count('summarised'), lost: count('lost') };
}

export function recallOfResults(results: readonly ProbeResult[], conversations: readonly Tally[]): Recall {
  const own = tallyOf(results.filter(({ probe }) => !probe.isDerived));
  const derived = tallyOf(results.filter(({ probe }) => probe.isDerived));
  return { ...tallyOf(results), own, derived, results, conversations };
}

export function totalsOf({ kept, summarised, lost, own, derived }: Recall): RecallTotals {
  return { kept, summarised, lost, own, derived };
}

export function probeCountOf({ kept, summarised, lost }: Tally): number {
  return kept + summarised + lost;
}

/** The share of probes whose evidence is kept; null without any. */
export function keptShare(tally: Tally, countsSummaries = false): number | null {
  const total = probeCountOf(tally);
  return total === 0 ? null : (tally.kept + (countsSummaries ? tally.summarised : 0)) / total;
}

/** The share kept in the conversation that fares worst. */
export function leastKeptShare({ conversations }: Recall, countsSummaries = false): number {
  return conversations.reduce((least, tally) => Math.min(least, keptShare(tally, countsSummaries) ?? 1), 1);
}

export interface RecallWatch {
  /** Pass this to `replay`. */
  readonly observe: (index: number, rendered: RenderedRequest) => void;
  result(): Recall;
}

/** Probes tied to one traffic, to be scored under any number of policies. */
export class ProbeBench {
  readonly probes: readonly PlacedProbe[];
  /** Those whose evidence is nowhere in the transcript before their request. They are not scored. */
  readonly unplaced: readonly Probe[];
  private readonly evidence: EvidenceIndex;
  private readonly inSummaries: EvidenceIndex;
  /** Most policies summarise the same history, so their watches share one search of it. */
  private readonly searchCovered: (history: History) => ProbeSet;
  private readonly recorded: readonly Call[];
  private readonly conversationOf: number[] = [];

  /** With the user's `own` probes and those that the log itself yields. Unlike the constructor, it can be cancelled. */
  static *of(traffic: Traffic, own: readonly Probe[]): Work<ProbeBench> {
    const conversations = conversationsOf(traffic.untrimmed);
    const probes = [...own, ...(yield* asPart(deriveProbes(traffic, conversations), 0, 2))];
    const all = new EvidenceIndex(createBlockSearch(probes));
    // The index remembers what it has searched, which leaves the constructor little to do.
    const searchOf = perThread(() => all.createHistorySearch());
    const asked = new Set(probes.map(({ request }) => request));
    const searched = conversations
      .filter((indexes) => asked.has(undefined) || indexes.some((index) => asked.has(index)))
      .flat();
    for (const [done, index] of searched.entries()) {
      const call = traffic.untrimmed[index] as Call;
      searchOf(call)(call.request.history);
      yield (1 + done / searched.length) / 2;
    }
    return new ProbeBench(traffic, probes, all, conversations);
  }

  constructor(
    traffic: Traffic,
    probes: readonly Probe[],
    all = new EvidenceIndex(createBlockSearch(probes)),
    conversations = conversationsOf(traffic.untrimmed),
  ) {
    const { recorded, untrimmed } = traffic;
    this.recorded = recorded;
    conversations.forEach((indexes, conversation) =>
      indexes.forEach((index) => (this.conversationOf[index] = conversation)),
    );
    const search = all.createHistorySearch();
    const holds = (index: number, probeIndex: number): boolean => {
      const request = untrimmed[index]?.request;
      return request !== undefined && includes(all.inBlocks(request.system, search(request.history)), probeIndex);
    };
    const replayed = new Set(traffic.order);
    const lastIndexes = conversations.flatMap((indexes) => indexes.findLast((index) => replayed.has(index)) ?? []);
    const places = probes.map(({ request }, probeIndex) =>
      (request === undefined ? lastIndexes : [request]).find((index) => holds(index, probeIndex)),
    );
    this.probes = probes.flatMap((probe, index) =>
      places[index] === undefined ? [] : { ...probe, request: places[index] },
    );
    this.unplaced = probes.filter((_, index) => places[index] === undefined);
    const summaries = clientSummariesOf(traffic);
    this.inSummaries = this.unplaced.length === 0 ? all : new EvidenceIndex(createBlockSearch(this.probes));
    this.evidence = new EvidenceIndex((block) => (summaries.has(block.hash) ? 0n : this.inSummaries.inBlock(block)));
    this.searchCovered = this.evidence.createHistorySearch();
  }

  /** Without `follows`, few prompts are searched but those at which a probe is asked. */
  watch(follows = true): RecallWatch {
    const { probes, evidence, inSummaries, searchCovered, recorded, conversationOf } = this;
    const searchPrompt = evidence.createPromptSearch();
    const askedAt = new Map<number, number[]>();
    probes.forEach(({ request }, index) => askedAt.set(request, [...(askedAt.get(request) ?? []), index]));
    // Most conversations of an application have no probe, and the prompts of those need no search.
    const waitingIn = new Map<number | undefined, number>();
    for (const { request } of probes)
      waitingIn.set(conversationOf[request], (waitingIn.get(conversationOf[request]) ?? 0) + 1);
    const presentBefore = new Map<number | undefined, ProbeSet>();
    const droppedBy = new Map<number | undefined, ProbeSet>();
    const goneFrom: number[] = [];
    const results: ProbeResult[] = [];

    const observe = (index: number, { layout, draft }: RenderedRequest): void => {
      const conversation = conversationOf[index];
      const waiting = waitingIn.get(conversation);
      if (!waiting) return;
      const asked = askedAt.get(index);
      const isOnRecorded = draft.original.request.history === recorded[index]?.request.history;
      if (!asked && !follows && !isOnRecorded) return;
      // The client wrote its summary from what it had. A trim that stands in for the client's compaction would have
      // written none, and one that builds on it would have left out what it had dropped by then.
      const dropped = droppedBy.get(conversation) ?? 0n;
      const summary = isOnRecorded ? inSummaries.inBlocks(openingSummaryOf(layout.request.history)) : 0n;
      const present = union(searchPrompt(layout), summary && summary & ~dropped);
      const before = presentBefore.get(conversation) ?? 0n;
      if (present !== before) {
        const gone = before & ~present;
        droppedBy.set(conversation, (dropped | gone) & ~present);
        presentBefore.set(conversation, present);
        for (const probeIndex of membersOf(gone))
          if (conversationOf[(probes[probeIndex] as PlacedProbe).request] === conversation)
            goneFrom[probeIndex] = index;
      }
      if (!asked) return;
      waitingIn.set(conversation, waiting - asked.length);
      for (const probeIndex of asked) {
        const probe = probes[probeIndex] as PlacedProbe;
        const isCondensed = (): boolean =>
          draft.calls.length > 0
            ? draft.calls.some((call) => includes(searchCovered(call.covers), probeIndex))
            : opensWithSummary(layout) && (isOnRecorded || layout.compaction !== null);
        const state = includes(present, probeIndex) ? 'kept' : isCondensed() ? 'summarised' : 'lost';
        const fromRequest = follows && state !== 'kept' ? (goneFrom[probeIndex] ?? index) : null;
        results[probeIndex] = { probe, state, fromRequest };
      }
    };
    const result = (): Recall => {
      const byConversation = groupBy(results, ({ probe }) => conversationOf[probe.request]);
      return recallOfResults(results, [...byConversation.values()].map(tallyOf));
    };
    return { observe, result };
  }
}

/** The client or the server compacted the conversation as it was recorded. */
function opensWithSummary({ compaction, request }: Layout): boolean {
  return compaction !== null || openingSummaryOf(request.history).length > 0;
}

function openingSummaryOf(history: History): readonly Block[] {
  const first = prefixOf(history, 1)?.message;
  return first?.isSummary ? first.blocks : [];
}

/** The blocks of the summaries that the client wrote while the log ran. One that the log begins with is not among them. */
function clientSummariesOf({ recorded, analysis }: Traffic): Set<Hash> {
  const compacted = recorded.filter((_, index) => analysis.steps[index]?.link?.inheritedLength === 0);
  return new Set(compacted.flatMap(({ request }) => openingSummaryOf(request.history).map(({ hash }) => hash)));
}

// Plain data for the webview: sentences and numbers, and no object of the core's that holds a transcript.
import type { Advice } from '../../core/recipes/advice';
import type { WasteTotal } from '../../core/stepper/judge/waste';
import type { PolicyScore } from '../../core/replay/compare/compare';
import type { TtlComparison } from '../../core/replay/compare/views';
import type { RecallCurve } from '../../core/replay/recall/cliff';
import type { ProbeResult, RecallTotals } from '../../core/replay/recall/recall';
import type { ChangedText } from '../../core/locate/changed-text';
import type { Answer } from '../../core/online/ask';
import type { BreakpointState } from '../../core/providers/layout';
import type { Section } from '../../core/providers/setting';
import type { WasteCause } from '../../core/stepper/judge/miss-cause';
import type { Provenance } from '../../core/stepper/provenance';
import type { SpanState } from '../../core/stepper/spans';
import type { Caching, SourceRange, Ttl, Usage } from '../../core/transcript';

export interface ConversationView {
  /** Its opening words. */
  readonly title?: string;
  readonly indexes: readonly number[];
}

export interface Overview {
  readonly format: string;
  /** By request. */
  readonly read: readonly number[];
  readonly written: readonly number[];
  readonly uncached: readonly number[];
  readonly missIndexes: readonly number[];
  readonly lastIndex: number;
  readonly conversations: readonly ConversationView[];
  /** Of input and summarising. */
  readonly costUsd: number | null;
  readonly stepwiseCostUsd?: number | null;
  /** Where only some calls have a price: what those cost, and why there is no more. */
  readonly leastCostUsd?: number;
  readonly unpricedText?: string;
  /** Of the file as recorded, on the chosen model; absent if that is what is shown. */
  readonly baselineUsd?: number | null;
  readonly baseName: string;
  /** With a model chosen: the file as recorded, on the models that it names. */
  readonly ownModelsUsd?: number | null;
  readonly hitRate: number | null;
  readonly peakTokens: number;
  readonly provenance: Provenance;
  readonly modelId: string;
  readonly modelName: string;
  readonly isSimulated: boolean;
  readonly isListed: boolean;
  /** The two lifetimes of the model; absent if it has none to choose. */
  readonly lifetimeSeconds?: Readonly<Record<Ttl, number>>;
  /** False for a prompt, and for the log of a program that the user only runs. */
  readonly isShippable: boolean;
  /** One with neither an index nor a range is about the newest request. */
  readonly warnings: readonly { readonly text: string; readonly index?: number; readonly range?: SourceRange }[];
  readonly notes: readonly string[];
  readonly placeholders: number;
  readonly namedPolicies: Readonly<Record<string, string>>;
}

export interface RequestView {
  readonly index: number;
  readonly timeMs: number | null;
  readonly thread?: string;
  readonly tokens: number;
  readonly provenance: Provenance;
  /** What the rows add up to. They are counted offline, wherever `tokens` came from. */
  readonly rowTokens: number;
  readonly usage: Usage | null;
  readonly costUsd: number | null;
  readonly sections: Readonly<Record<Section, number>>;
  readonly warnings: readonly string[];
  /** The request that this one continues, or is most like. */
  readonly parentIndex?: number;
  /** As JSON, with the betas that it needs. */
  readonly contextManagement?: string;
  readonly isSimulated: boolean;
  readonly isCountable: boolean;
}

export interface RowsView {
  /** The position of the first of `rows`, among the `count` that the listing shows. */
  readonly from: number;
  readonly rows: readonly Row[];
  readonly count: number;
  /** Of the blocks that are shown and sent. */
  readonly tokens: number;
  readonly largestTokens: number;
  readonly openRow?: number;
  /** The kinds of block in the whole request. */
  readonly labels: readonly string[];
}

export interface BlockView {
  readonly id: string;
  readonly text: string;
  /** A tool call's result, or a result's call. */
  readonly counterpartText?: string;
  readonly range: SourceRange | undefined;
}

export type Row = BlockRow | BreakpointRow | FoldRow;

export interface BlockRow {
  readonly kind: 'block';
  readonly id: string;
  readonly label: string;
  /** A tool's name, or for a call and its result `Read src/a.ts`. */
  readonly subject?: string;
  readonly excerpt: string;
  readonly tokens: number;
  readonly caveat?: string;
  readonly state: SpanState | 'dropped';
  readonly note?: string;
}

export interface BreakpointRow {
  readonly kind: 'breakpoint';
  readonly id: string;
  readonly number: number;
  readonly lifetimeSeconds: number;
  readonly tokens: number;
  readonly minimumTokens: number | null;
  readonly state: BreakpointState;
  readonly origin?: 'automatic' | 'implicit' | 'inferred' | 'assumed';
}

/** Stands for a run of blocks, and opens to show them. */
export interface FoldRow {
  readonly kind: 'fold';
  readonly id: string;
  readonly text: string;
  readonly tokens: number;
  readonly state: BlockRow['state'];
  readonly isOpen: boolean;
}

export type Score = Omit<PolicyScore, 'recall'> & {
  readonly recall: RecallTotals | null;
};

export type NamedScore = Score & { readonly name: string };

/** At the requests in `CompareView.indexes`. */
export interface Series {
  readonly cumulativeCostUsd: readonly number[] | null;
  readonly cumulativeTokens: readonly number[];
  readonly historyTokens: readonly number[];
  readonly overheadTokens: readonly number[];
}

export interface CompareView {
  readonly requests: number;
  readonly projectedFrom?: number;
  readonly baseline: Score;
  /** If it has steps, it is one of the policies. */
  readonly recipe: Pick<Advice, 'headline' | 'steps' | 'spec' | 'costBeforeUsd' | 'costAfterUsd'>;
  /** Why the costs are only lower bounds. */
  readonly unpricedText?: string;
  /** The application trims its own history, which a policy puts back before it trims. */
  readonly replacesTrimming: boolean;
  /** The cheapest first. */
  readonly policies: readonly { readonly score: NamedScore; readonly series: Series }[];
  /** Pinned, but not valid. */
  readonly refusedSpecs: readonly { readonly spec: string; readonly reason: string }[];
  /** A long log is charted at a sample of its requests. */
  readonly indexes: readonly number[];
  readonly contextWindowTokens: number | null;
  readonly ttls: TtlComparison;
  readonly fidelity?: string;
  /** The program that wrote the log, if the user only runs it and so cannot apply a policy. */
  readonly client?: string;
}

export interface CandidateView {
  readonly name: string;
  readonly spec: string;
  readonly caching: Caching;
  readonly costUsd: number | null;
  readonly recall: RecallTotals | null;
  readonly peakTokens: number;
  readonly isBest: boolean;
}

export interface RecommendView {
  readonly candidates: readonly CandidateView[];
}

export interface PlanView {
  readonly sentences: readonly string[];
  readonly spec: string | null;
}

/** What one cause cost in one request. */
export interface MissRow {
  readonly index: number;
  readonly missedTokens: number;
  readonly costUsd: number | null;
  readonly change: string;
  /** The likeliest explanation, where the log does not show the cause. */
  readonly lead?: string;
  /** The titles of the same miss's other causes. */
  readonly otherCauses: readonly string[];
  readonly serverReason?: string;
}

export interface MissGroup {
  readonly cause: WasteCause;
  readonly costUsd: number | null;
  /** More than one where the misses differ, as a short pause does from a long one. The dearest first. */
  readonly remedies: readonly { readonly text: string; readonly misses: number; readonly costUsd: number | null }[];
  readonly misses: readonly MissRow[];
}

export interface MissesView {
  /** The dearest first, and compactions last. */
  readonly groups: readonly MissGroup[];
  readonly waste: WasteTotal;
  readonly requests: number;
  readonly inputUsd: number | null;
  readonly isFromUsage: boolean;
}

export interface MissDetail {
  readonly range: SourceRange;
  /** Absent if that request is in the log before. */
  readonly parentIndex?: number;
  /** The first block that differs. */
  readonly place?: string;
  readonly diff: readonly { readonly kind: 'same' | 'added' | 'removed'; readonly text: string }[];
  /** Absent if no text caused the miss. */
  readonly changedText?: ChangedText;
}

export interface RecallView {
  /** Under the chosen policy. */
  readonly results: readonly ProbeResult[];
  readonly byPolicy: readonly Pick<Score, 'spec' | 'recall' | 'costUsd' | 'stepwiseCostUsd'>[];
  readonly unplaced: readonly string[];
  /** Standing instructions that the chosen policy drops, as probes that the user could add. */
  readonly instructions: readonly ProbeResult[];
  readonly curve: RecallCurve;
  readonly answers: readonly Answer[];
}

/** A policy of a comparison that is still running. */
export interface FinishedRow {
  readonly name: string;
  readonly cost: string;
  readonly change: string;
}

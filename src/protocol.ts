// What the webview and the extension say to each other. The webview imports only the types.
import * as z from 'zod/mini';
import { CACHING_MODES, EXPORT_FORMATS, type FolderReport, type Severity, type SourceRange } from './core';
import type { OnlineJob, Queries } from './service/preview/questions';
import type { Summary } from './service/preview/summary';
import type { PlanView } from './service/preview/views';
import type { ShippingWay } from './service/ship/shipping';
import type { Verification } from './service/verify';

const count = z.int().check(z.gte(0));
const amount = z.number().check(z.gte(0));
const position = z.object({ offset: count, line: count, column: count });

const scenario = z.object({
  spec: z.string(),
  model: z.optional(z.string()),
  caching: z.enum(CACHING_MODES),
  ttl: z.optional(z.enum(['5m', '1h'])),
});
/** Without an index: the last request of the main conversation. */
const selection = z.object({ scenario, index: z.optional(count) });
const listing = z.extend(selection, {
  unfolded: z.array(z.string()),
  openId: z.optional(z.string()),
  isOutline: z.optional(z.boolean()),
  filter: z.optional(
    z.object({ text: z.string(), label: z.optional(z.string()), leastTokens: count, isBySize: z.boolean() }),
  ),
});
const comparing = z.object({ scenario, extraSpecs: z.array(z.string()), projectedTurns: z.optional(count) });

const usd = z.nullable(z.number());
const recipe = z.object({
  costBeforeUsd: usd,
  costAfterUsd: usd,
  steps: z.readonly(
    z.array(
      z.object({
        title: z.string(),
        spec: z.string(),
        detail: z.string(),
        appliedBy: z.enum(['library', 'user']),
        dropsContent: z.boolean(),
        savingUsd: usd,
      }),
    ),
  ),
});

/** Answered from the transcript, in a worker. */
export const QUERY_PARAMS = {
  summary: z.null(),
  overview: scenario,
  request: selection,
  rows: z.extend(listing, { from: count, count }),
  block: z.extend(selection, { id: z.string() }),
  suggestedSpecs: z.pick(scenario, { model: true }),
  compare: comparing,
  finishedRows: comparing,
  recipe: z.object({ withTrims: z.boolean() }),
  layers: z.object({ template: z.optional(z.string()) }),
  layersExample: z.object({ template: z.optional(z.string()), index: count }),
  recommend: z.object({
    scenario,
    recallFloor: amount,
    contextLimitTokens: z.optional(count),
    trustsSummaries: z.boolean(),
  }),
  context: z.object({ index: z.optional(count), shown: z.record(z.string(), count), openId: z.optional(count) }),
  contextSuggestions: z.null(),
  contextBlock: count,
  replayPlan: z.object({
    model: z.optional(z.string()),
    budgetUsd: amount,
    p90Turns: z.optional(count),
    medianTurns: z.optional(count),
  }),
  misses: z.null(),
  miss: z.object({ index: count, cause: z.string() }),
  recall: scenario,
} satisfies { [Name in keyof Queries]: z.ZodMiniType<Parameters<Queries[Name]>[0]> };

const ONLINE_JOBS = ['count', 'write', 'ask'] as const satisfies readonly OnlineJob[];

/** Done by the editor. */
export const ACTION_PARAMS = {
  ready: z.null(),
  firstPass: z.null(),
  select: selection,
  /** Null: the file, at no place in particular. */
  reveal: z.nullable(z.object({ start: position, end: position })),
  showInSource: z.array(z.object({ before: z.string(), changed: z.string(), after: z.string() })),
  openBody: z.extend(selection, { asDiff: z.boolean(), againstIndex: z.optional(count) }),
  exportComparison: z.extend(comparing, { format: z.enum(EXPORT_FORMATS) }),
  copy: z.string(),
  addProbe: z.object({ question: z.string(), evidence: z.string(), answer: z.string() }),
  /** Without a recipe, the scenario is made into one. */
  ship: z.object({ scenario, recipe: z.optional(recipe), isForCode: z.optional(z.boolean()) }),
  holdsRecipe: z.object({ file: z.string(), key: z.string() }),
  send: z.enum(ONLINE_JOBS),
  verify: z.object({ scenario, withAnswers: z.boolean(), sendsAgain: z.optional(z.boolean()) }),
  run: z.enum(['acceptBaseline', 'treatModelAs', 'openProbes']),
  /** A new `reading` asks for the same period again. */
  report: z.object({
    since: z.optional(z.string()),
    until: z.optional(z.string()),
    project: z.optional(z.string()),
    reading: count,
  }),
  exportPage: z.object({ since: z.optional(z.string()), until: z.optional(z.string()) }),
  chooseFolder: z.null(),
  openTranscript: z.object({ file: z.string(), name: z.string() }),
  plan: z.object({
    model: z.optional(z.string()),
    traffic: z.object({
      budgetUsd: amount,
      overheadTokens: count,
      tokensPerTurn: count,
      medianTurns: count,
      p90Turns: count,
    }),
  }),
};

type Methods<Params extends Record<string, z.ZodMiniType>, Results extends Record<keyof Params, unknown>> = {
  [Name in keyof Params]: (params: z.infer<Params[Name]>) => Results[Name];
};

export type Actions = Methods<
  typeof ACTION_PARAMS,
  Record<
    Exclude<
      keyof typeof ACTION_PARAMS,
      'ready' | 'firstPass' | 'verify' | 'ship' | 'holdsRecipe' | 'report' | 'plan' | 'addProbe'
    >,
    void
  > & {
    addProbe: true;
    ready: Status;
    firstPass: Summary | undefined;
    ship: Shipment;
    /** Undefined if the user says no. */
    verify: Verification | undefined;
    holdsRecipe: boolean;
    report: FolderReport;
    plan: PlanView;
  }
>;

export type HostApi = Queries & Actions;

export interface WebviewApi {
  update(status: Status): void;
}

export interface Shipment {
  readonly ways: readonly ShippingWay[];
  /** False if every step is for the user to apply. */
  readonly needsFile: boolean;
  /** As the application will open it; undefined if it was not saved. */
  readonly savedAs?: string;
  /** To ask later whether the file still holds these steps. */
  readonly saved?: { readonly file: string; readonly key: string };
}

export interface Alert {
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
  readonly range: SourceRange;
}

/** Where the editor wants the page to go: a request, the end of a conversation, or the answers to the probes. */
export interface Destination {
  readonly index?: number;
  readonly thread?: string;
  readonly showsAnswers?: boolean;
}

export interface Status {
  readonly kind: 'transcript' | 'folder';
  /** Kept in the webview's state, so that a reload can restore it. */
  readonly uri: string;
  readonly name: string;
  /** The text editor cannot show the file. */
  readonly isCompressed?: boolean;
  /** Changes whenever answers may have; 0 until the file has been read once. */
  readonly version: number;
  readonly progress?: number;
  /** The log is large, and its usage gave a summary before its text had been read. */
  readonly hasFirstPass?: boolean;
  /** Why the latest text could not be read. With a version above 0, the last good one is still shown. */
  readonly problem?: string;
  /** The file is a log with no request in it so far. */
  readonly isWaiting?: boolean;
  /** The page goes there each time the serial changes. */
  readonly destination?: Destination & { readonly serial: number };
  /** Findings that the user should see while typing. */
  readonly alerts: readonly Alert[];
}

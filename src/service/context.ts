import { isReplayed } from '../core/transcript';
import { lastMainIndex, prepareTrafficInSteps, type Traffic } from '../core/traffic/traffic';
import { GrowingAnalysis } from '../core/stepper/analyze';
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
import { type Provenance, weakestProvenance } from '../core/stepper/provenance';
import { Ledger } from '../core/report/ledger';
import { isAsWritten, type Scenario } from '../core/stepper/scenario';
import type { Step } from '../core/stepper/step';
import { assumptionsOf } from '../core/stepper/totals';
import { countOf } from '../core/wording';
import { analysisOf } from './analyze';
import { type TriedSuggestion, trySuggestions } from './context-savings';
import { drive } from './drive';
import { inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, readEach } from './files/find-files';
import { readNamedFile } from './files/read-file';
import { loadTraffic } from './samples';
import type { Watch } from './watch';
import type { Workspace } from './workspace';

export interface ContextQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  /** As `analyze` numbers it. By default, the last of the main conversation. */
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

/** What is kept of a file, which holds none of its blocks. */
interface FileContext extends Pick<ContextAnswer, 'requests' | 'provenance' | 'notes'> {
  readonly file: string;
  readonly request: number;
  /** The indexes of the requests that an earlier file held too. */
  readonly repeated: ReadonlySet<number>;
  readonly entries: readonly Entry[];
  readonly callsByTool: ReadonlyMap<string, number>;
  readonly suggestions: readonly Suggestion[];
}

const MOST_SUGGESTIONS = 12;

/** What fills a request, and what has each part cost? Over several files, a call that they repeat counts once. */
export async function contextOfPaths(
  workspace: Workspace,
  question: ContextQuestion,
  watch: Watch = {},
): Promise<ContextAnswer> {
  const { found, unreadableFolders } = await findFiles(workspace, question.paths, watch);
  const isOneFile = found.length === 1 && found[0]?.isNamed === true;
  if (!isOneFile && question.request !== undefined) throw new Error('--request needs a single file.');
  const ledger = isOneFile ? undefined : new Ledger();
  let latest: { file: string; traffic: Traffic } | undefined;
  const { results, unreadable } = await readEach(
    found,
    async ({ file, isNamed }, part) => {
      if (!isNamed && (await workspace.projects.of(file)).isPrompt(file)) return [];
      const read = await contextOfFile(workspace, file, question, ledger, part);
      if (!read && isOneFile) throw new Error('It holds no request yet.');
      latest = read ? { file, traffic: read.traffic } : latest;
      return read?.context ?? [];
    },
    watch,
  );
  const files = results.flat();
  if (files.length === 0) throw new Error(`No transcript with a request was found in ${question.paths.join(', ')}.`);

  const dearest = new Set(
    files
      .flatMap(({ suggestions }) => suggestions)
      .sort(byCost)
      .slice(0, MOST_SUGGESTIONS),
  );
  const suggestions: ContextAnswer['suggestions'][number][] = [];
  const callsByTool = new Map<string, number>();
  for (const { file, ...context } of files) {
    for (const [name, calls] of context.callsByTool) callsByTool.set(name, (callsByTool.get(name) ?? 0) + calls);
    const own = context.suggestions.filter((suggestion) => dearest.has(suggestion));
    if (own.length === 0) continue;
    // Reading the few that matter again keeps no more than two files in memory.
    const traffic = latest?.file === file ? latest.traffic : await loadTraffic(workspace, file, watch);
    const tried = await inFile(file, () =>
      drive(trySuggestions(traffic, own, question.scenario, context.repeated), workspace.host, watch),
    );
    suggestions.push(...tried.map((suggestion) => ({ ...suggestion, file })));
  }
  const entries = files.flatMap((context) => context.entries);
  const { tokens, sentTokens, costUsd, knownCostUsd } = sumAmounts(entries);
  return {
    request: isOneFile ? (files[0]?.request ?? null) : null,
    requests: files.reduce((sum, { requests }) => sum + requests, 0),
    tokens,
    sentTokens,
    costUsd,
    knownCostUsd,
    provenance: weakestProvenance(files),
    parts: partsOfEntries(entries, callsByTool),
    suggestions: suggestions.sort(byCost),
    files: files.map(({ file }) => file),
    unreadable: [...unreadableFolders, ...unreadable].map(skippedOf),
    notes: [...new Set(files.flatMap(({ notes }) => notes))],
  };
}

async function contextOfFile(
  workspace: Workspace,
  file: string,
  { scenario, request: wanted }: ContextQuestion,
  ledger: Ledger | undefined,
  watch: Watch,
): Promise<{ context: FileContext; traffic: Traffic } | undefined> {
  const { host } = workspace;
  const [engine, transcript] = [await workspace.engineFor(file), await readNamedFile(workspace, file)];
  const traffic = await drive(prepareTrafficInSteps(transcript, new GrowingAnalysis(engine)), host, watch);
  if (traffic.recorded.length === 0) return undefined;
  const series = traffic.analysis.transcript;
  const analysis = isAsWritten(scenario) ? traffic.analysis : await analysisOf(host, series, engine, scenario, watch);

  const index = wanted ?? lastMainIndex(traffic);
  if (!traffic.order.includes(index))
    throw new Error(noSuchRequestText(index, series.calls.length - 1, series.calls.length));

  const charged = new Set<Step>(analysis.steps.filter(({ call }) => isReplayed(call) && (ledger?.claim(call) ?? true)));
  const account = await drive(
    accountFor(analysis, (step) => charged.has(step)),
    host,
    watch,
  );
  const tokens = account.tokensIn(index);
  const nested = transcript.calls.filter(({ isNested }) => isNested).length;
  const context = {
    file,
    request: index,
    requests: charged.size,
    repeated: new Set(analysis.steps.flatMap((step) => (charged.has(step) ? [] : step.index))),
    provenance: weakestProvenance(analysis.steps),
    entries: mergeEntries(account.items.map((item) => entryOf(item, tokens.get(item)))),
    callsByTool: account.callsByTool,
    suggestions: suggestionsOf(account),
    notes: [
      ...assumptionsOf(analysis),
      ...(nested > 0 ? [`Left out: ${countOf(nested, 'subagent request')} that ${file} mentions in passing.`] : []),
    ],
  };
  return { context, traffic };
}

function noSuchRequestText(wanted: number, lastNumber: number, calls: number): string {
  return wanted < calls
    ? `Request ${wanted} is not one of the file's own: it is a subagent's, or the API rejected it.`
    : `There is no request ${wanted}: they are numbered from 0 to ${lastNumber}.`;
}

import { type Amounts, byCost, type Part, partsOfEntries, sumAmounts } from '../core/context/parts';
import type { Suggestion } from '../core/context/suggestions';
import { groupBy } from '../core/group-by';
import type { Provenance } from '../core/stepper/provenance';
import type { Scenario } from '../core/stepper/scenario';
import { countingNotesOf, provenanceOfSum } from '../core/stepper/tally';
import { Assembly, byStanding } from '../core/traffic/assembly';
import { countOf } from '../core/wording';
import { readingsOf, skippedIn } from './books/readings';
import { contextTask, type Leftover, type Piece, type PieceContext, trafficsOf } from './context-pieces';
import { type TriedSuggestion, trySuggestions } from './context-savings';
import { drive } from './drive';
import { inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, type FoundFile } from './files/find-files';
import { TrafficSource } from './traffic/traffic-source';
import type { Watch } from './watch';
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

const MOST_SUGGESTIONS = 12;

/** What fills a request, and what has each part cost? Over several files, a call that they repeat counts once. */
export async function contextOfPaths(
  workspace: Workspace,
  { paths, scenario, request }: ContextQuestion,
  watch: Watch = {},
): Promise<ContextAnswer> {
  const { host, projects } = workspace;
  const { found, unreadableFolders } = await findFiles(workspace, paths, { ...watch, opensNothing: true });
  const onlyFile = found.length === 1 && found[0]?.isNamed ? found[0].file : undefined;
  if (onlyFile === undefined && request !== undefined) throw new Error('--request needs a single file.');
  const wanted: FoundFile[] = [];
  for (const each of found) if (each.isNamed || !(await projects.of(each.file)).isPrompt(each.file)) wanted.push(each);
  let leftover: Leftover | undefined;
  const task = contextTask({ name: 'context', scenario, request }, (latest) => (leftover = latest));
  const readings = await readingsOf(workspace, task, wanted, watch);
  const names = wanted.map(({ file }) => file);
  const ranks = new Map(names.map((file, rank) => [file, rank]));
  const rankOf = ({ opener }: PieceContext): number => ranks.get(opener.file) ?? 0;
  const all = readings
    .flatMap(({ result = [] }) => result)
    .sort((a, b) => byStanding(a.opener, b.opener) || rankOf(a) - rankOf(b));
  const shown = new Map(all.flatMap((piece) => [...piece.shown]));
  if (onlyFile !== undefined && shown.size === 0) {
    const lastRequest = all.reduce((last, piece) => Math.max(last, piece.lastRequest), -1);
    await inFile(onlyFile, () => {
      throw new Error(request === undefined ? 'It holds no request yet.' : noSuchRequestText(request, lastRequest));
    });
  }
  if (all.length === 0) throw new Error(`No transcript with a request was found in ${paths.join(', ')}.`);

  const dearest = all
    .flatMap(({ suggestions }) => suggestions)
    .sort(byCost)
    .slice(0, MOST_SUGGESTIONS);
  const tried = new Map<Suggestion, TriedSuggestion & { file: string }>();
  for (const { found: files, result: pieces = [] } of readings) {
    const dearestOf = ({ suggestions }: PieceContext): Suggestion[] =>
      suggestions.filter((each) => dearest.includes(each));
    const due = new Map(pieces.flatMap((piece) => (dearestOf(piece).length > 0 ? [[piece.rank, piece]] : [])));
    const tryOn = async ({ rank, traffic }: Piece): Promise<void> => {
      const piece = due.get(rank);
      if (!piece) return;
      const [{ file }, own] = [piece, dearestOf(piece)];
      const results = await inFile(file, () => drive(trySuggestions(traffic, own, scenario), host, watch));
      for (const [index, result] of results.entries()) tried.set(own[index] as Suggestion, { ...result, file });
      due.delete(rank);
    };
    const left = leftover?.pieces === pieces ? leftover : undefined;
    if (left?.last) await tryOn(left.last);
    if (due.size === 0) continue;
    // Reading the few that matter again keeps no more than two pieces in memory.
    const source = left?.source ?? (await TrafficSource.open(workspace, files, { ...task.options, sniffs: true }));
    for await (const piece of trafficsOf(host, source, new Assembly(source.logs), watch, (rank) => due.has(rank)))
      await tryOn(piece);
  }

  const callsByTool = new Map<string, number>();
  for (const [name, calls] of all.flatMap((piece) => [...piece.callsByTool]))
    callsByTool.set(name, (callsByTool.get(name) ?? 0) + calls);
  const entries = [...all, ...shown.values()].flatMap((each) => each.entries);
  const { tokens, sentTokens, costUsd, knownCostUsd } = sumAmounts(entries);
  const tallies = all.flatMap((piece) => piece.tallies);
  return {
    request: shown.get(onlyFile ?? '')?.request ?? null,
    requests: all.reduce((sum, { requests }) => sum + requests, 0),
    tokens,
    sentTokens,
    costUsd,
    knownCostUsd,
    provenance: provenanceOfSum(tallies),
    parts: partsOfEntries(entries, callsByTool),
    suggestions: dearest.flatMap((each) => tried.get(each) ?? []),
    files: names.filter((file) => shown.has(file)),
    unreadable: [...unreadableFolders.map(skippedOf), ...skippedIn(readings, names)],
    notes: [...new Set(all.flatMap(({ notes }) => notes)), ...countingNotesOf(tallies), ...leftOutTextsOf(all)],
  };
}

function leftOutTextsOf(pieces: readonly PieceContext[]): string[] {
  return [...groupBy(pieces, ({ file }) => file)].flatMap(([file, own]) => {
    const nested = own.reduce((sum, { nestedRequests }) => sum + nestedRequests, 0);
    return nested > 0 ? `Left out: ${countOf(nested, 'subagent request')} that ${file} mentions in passing.` : [];
  });
}

function noSuchRequestText(wanted: number, lastNumber: number): string {
  return wanted <= lastNumber
    ? `Request ${wanted} is not one of the file's own: it is a subagent's, or the API rejected it.`
    : `There is no request ${wanted}: they are numbered from 0 to ${lastNumber}.`;
}

import { type Group, groupBy } from '../../core/group-by';
import { changedTextOfMiss } from '../../core/locate/changed-text';
import { ReadError } from '../../core/readers/read-error';
import { rangeOfPlace } from '../../core/rules/lint';
import { describeChange } from '../../core/rules/describe-change';
import { placeOfMiss } from '../../core/rules/miss-report';
import type { Analysis } from '../../core/stepper/analyze';
import { totalUsd } from '../../core/stepper/bill';
import { leadText } from '../../core/stepper/judge/lead';
import { WASTE_CAUSES, type WasteCause } from '../../core/stepper/judge/miss-cause';
import { brokenLinesText, caveatsText, spendText, wastedText } from '../../core/report/sentences';
import type { FolderReport } from '../../core/report/summary';
import type { Step } from '../../core/stepper/step';
import { assumptionsOf, totalsOf } from '../../core/stepper/totals';
import { type Miss, remedyOfWaste } from '../../core/stepper/judge/miss';
import { missedTokensOf, missOfShare, pricedUsdOf, type WasteShare } from '../../core/stepper/judge/waste';
import { countOf, formatUsd } from '../../core/wording';
import { analysisOf, unpricedTextOf } from '../analyze';
import { FileError } from '../files/file-error';
import { readNamedFile, subagentLogsOf } from '../files/read-file';
import { reportOn } from '../report';
import { type Answer, type Asking, type Item, placeText, skippedNotes } from './answer';
import { quoted, Refusal } from './quoting';

interface Waste extends WasteShare {
  readonly step: Step;
  readonly miss: Miss | undefined;
}

const MOST_NAMED_CAUSES = 5;

/** A file gets the figures of `analyze`. A folder, or a log too large for that, gets those of `report`. */
export async function explainMisses(asking: Asking): Promise<Answer> {
  const { workspace, path } = asking;
  const analysis = (await workspace.host.files.isFolder(path)) ? undefined : await analysisUnlessLarge(asking, path);
  return analysis ? missesOfFile(asking, analysis) : missesOfReport(asking);
}

async function analysisUnlessLarge({ workspace, watch }: Asking, file: string): Promise<Analysis | undefined> {
  try {
    const transcript = await readNamedFile(workspace, file);
    return await analysisOf(workspace.host, transcript, await workspace.engineFor(file), undefined, watch);
  } catch (error) {
    if (error instanceof FileError && error.cause instanceof ReadError && error.cause.kind === 'limit')
      return undefined;
    throw error;
  }
}

async function missesOfFile(asking: Asking, analysis: Analysis): Promise<Answer> {
  const { workspace, path } = asking;
  const { steps, transcript } = analysis;
  if (steps.length < 2) {
    const advice = 'A miss needs two requests, so name a log of several, or use the check tool on this file.';
    return { summary: [`This file holds ${countOf(steps.length, 'request')}. ${advice}`], items: [], notes: [] };
  }
  const { cost, knownCost, waste, provenance } = totalsOf(steps);
  const spent = spendText({ costUsd: totalUsd(cost), knownCostUsd: totalUsd(knownCost) ?? 0 });
  const groups = wasteByCause(steps);
  const noneFound = waste.unjudgedRequests > 0 ? '. Waste cannot be judged.' : '. No miss was found.';
  const verdict =
    groups.length > 0
      ? `, ${wastedText(waste.costUsd, waste.unjudgedRequests)}. Causes, the dearest first:`
      : noneFound;
  const subagents = await subagentLogsOf(workspace.host.files, path);
  const [subagent, problem] = [subagents[0], transcript.problems[0]];
  return {
    summary: [
      `${placeText(asking, path)}: ${countOf(steps.length, 'request')}, cost ${spent} (${provenance})${verdict}`,
    ],
    items: groups.map((group) => () => itemOf(asking, path, group)),
    notes: [
      subagent &&
        `Not included: ${countOf(subagents.length, 'subagent log')}. Ask about ${placeText(asking, workspace.host.files.paths.dirname(subagent))}.`,
      problem &&
        `Skipped: ${countOf(transcript.problems.length, 'broken record')}, the first at ${placeText(asking, path, problem.range.start.line)}.`,
      ...[unpricedTextOf(steps), ...assumptionsOf(analysis)].map((note) => note && quoted(note)),
    ].filter((note) => note !== undefined),
  };
}

/** The dearest first. A cause is split by its lead or its setting, since each has a remedy of its own. */
function wasteByCause(steps: readonly Step[]): Group<Waste>[] {
  const all = steps.flatMap((step) =>
    step.waste.shares.map((share, rank): Waste => ({ ...share, step, miss: missOfShare(step.miss, rank) })),
  );
  const keyOf = ({ cause, miss }: Waste): string =>
    [cause, miss?.lead?.kind, cause !== 'ttl-expired' && miss?.divergence?.setting?.after.name].join();
  const rankOf = (group: Group<Waste>): number =>
    group[0].cause === 'compaction' ? -Infinity : (pricedUsdOf(group) ?? 0);
  return [...groupBy(all, keyOf).values()].sort(
    (a, b) => rankOf(b) - rankOf(a) || missedTokensOf(b) - missedTokensOf(a),
  );
}

function causeText(cause: WasteCause, requests: number, tokens: number, costUsd: number | null): string {
  return `${WASTE_CAUSES[cause].title}: ${formatUsd(costUsd)} for ${countOf(tokens, 'token')} in ${countOf(requests, 'request')}.`;
}

function itemOf(asking: Asking, file: string, group: Group<Waste>): Item {
  const largest = group.reduce((most, each) => (each.missedTokens > most.missedTokens ? each : most));
  const { step, cause, miss } = largest;
  const { start } = rangeOfPlace(miss ? placeOfMiss(step, miss) : { request: step, path: [] });
  const said = [miss && describeChange(miss), miss?.lead && leadText(miss.lead)].filter(Boolean).join('. ');
  const changedText = miss && changedTextOfMiss(miss);
  return {
    lines: [
      causeText(cause, group.length, missedTokensOf(group), pricedUsdOf(group)),
      `Largest in request ${step.index}, at ${placeText(asking, file, start.line)}${said && ` ${quoted(said)}`}`,
      `Remedy: ${remedyOfWaste(cause, step.miss, step.call.client)}`,
    ],
    changedTexts: changedText ? [changedText] : [],
  };
}

interface FileWaste {
  readonly file: string;
  readonly wasteUsd: number;
  readonly remark: string;
}

async function missesOfReport(asking: Asking): Promise<Answer> {
  const report = await reportOn(asking.workspace, [asking.path], asking.watch);
  const { requests, files, waste, byFile, brokenLines } = report;
  const skipped = skippedNotes(asking, report.unreadable);
  if (files.length === 0)
    throw new Refusal([`No log was found in ${placeText(asking, asking.path)}.`, ...skipped].join(' '));
  const billed = byFile.map((row) => ({ file: row.name, wasteUsd: row.wasteUsd, remark: `of ${spendText(row)}` }));
  const wasteful = [...billed, ...(await simulatedWaste(asking, report))]
    .filter(({ wasteUsd }) => wasteUsd > 0)
    .sort((a, b) => b.wasteUsd - a.wasteUsd);
  const total = `${countOf(requests, 'billed request')} in ${countOf(files.length, 'file')}: cost ${spendText(report)}, ${wastedText(report.wasteUsd, report.unjudgedRequests)}.`;
  return {
    summary: [
      requests > 0
        ? total
        : `No usage is recorded in ${countOf(files.length, 'file')}, so each was simulated by itself.`,
      ...waste
        .slice(0, MOST_NAMED_CAUSES)
        .map(({ cause, misses, missedTokens, costUsd }) => `- ${causeText(cause, misses, missedTokens, costUsd)}`),
      wasteful.length > 0 ? 'Files, the most wasteful first:' : 'No waste with a known price was found.',
    ],
    items: wasteful.map((row) => () => itemOfFile(asking, row)),
    notes: [
      ...skipped,
      ...(brokenLines > 0 ? [brokenLinesText(brokenLines)] : []),
      ...(requests > 0 ? caveatsText({ ...report, leads: [] }).map(quoted) : []),
    ],
  };
}

/** A report adds up only what was billed, so it is silent on a log without usage. */
async function simulatedWaste(asking: Asking, { files, byFile, unbilledRequests }: FolderReport): Promise<FileWaste[]> {
  const billed = new Set(byFile.map(({ name }) => name));
  const simulated: FileWaste[] = [];
  for (const file of unbilledRequests > 0 ? files.filter((each) => !billed.has(each)) : []) {
    const { steps = [] } = (await analysisUnlessLarge(asking, file)) ?? {};
    if (steps.some(({ recorded }) => recorded)) continue;
    simulated.push({
      file,
      wasteUsd: totalsOf(steps).waste.costUsd ?? 0,
      remark: 'in a simulation, which no total includes',
    });
  }
  return simulated;
}

async function itemOfFile(asking: Asking, { file, wasteUsd, remark }: FileWaste): Promise<Item> {
  const heading = `${placeText(asking, file)}: ${formatUsd(wasteUsd)} wasted ${remark}.`;
  const analysis = await analysisUnlessLarge(asking, file);
  const [dearest] = wasteByCause(analysis?.steps ?? []);
  if (!analysis || !dearest) return { lines: [heading] };
  const { lines, changedTexts } = itemOf(asking, file, dearest);
  return { lines: [`${heading} Its dearest cause, with the file read by itself:`, ...lines], changedTexts };
}

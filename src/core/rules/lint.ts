import { type Group, groupBy } from '../group-by';
import { providerOf } from '../providers/registry';
import { shapeOf } from '../readers/json/retype';
import type { Analysis } from '../stepper/analyze';
import { pricedUsdOf } from '../stepper/judge/waste';
import { FILE_START, rangeOf, type SourceRange, toPointer, within } from '../transcript';
import { countOf, formatUsd } from '../wording';
import { finish, type Work } from '../work';
import { contextOf } from './context';
import type { Finding, Fix, Occurrence, Severity } from './finding';
import { applyEdits } from './fixes/json-edits';
import { objectionTo } from './fixes/verify';
import { RULES } from './registry';
import type { Place, Report, Rule, RuleContext } from './rule';

export interface LintOptions {
  /** The version that is presumably warm in production. With it, an edit that loses the cache is a finding. */
  readonly baseline?: Analysis;
  readonly severities?: Readonly<Record<string, Severity | 'off'>>;
  /** Other models that requests may be routed to. */
  readonly fallbackModels?: readonly string[];
  /** The version before a keystroke, as linted with the same options. It only saves time. */
  readonly previous?: Linting;
}

export interface Linting {
  readonly analysis: Analysis;
  readonly findings: readonly Finding[];
  readonly shape: object | undefined;
}

export const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];

/** Formats whose text is the request itself. In the others, an edit to the text would not mean the same. */
const EDITABLE_FORMATS = new Set(['anthropic-messages', 'message-array', 'request-log']);
const MOST_FIXED_REPORTS = 200;

export function isEditable({ transcript: { format }, steps }: Analysis): boolean {
  return EDITABLE_FORMATS.has(format) || steps.some(({ model }) => providerOf(model).ownFormats?.includes(format));
}

/** Findings by severity, then by money. */
export function lint(analysis: Analysis, options?: LintOptions): Finding[] {
  return finish(lintInSteps(analysis, options));
}

/** Stops after each rule. */
export function* lintInSteps(
  analysis: Analysis,
  { baseline, severities = {}, fallbackModels = [], previous }: LintOptions = {},
): Work<Finding[]> {
  const context = contextOf(analysis, baseline, fallbackModels);
  const rules = RULES.filter(
    ({ suitsInstructions }) => suitsInstructions ?? !analysis.transcript.template?.isInstructions,
  );
  const found = previous && isRewordingOf(previous, analysis) ? previous.findings : undefined;
  const staysSilent = ({ id, ignoresWording }: Rule): boolean | undefined =>
    ignoresWording && found?.every(({ rule }) => rule !== id);
  const rankOf = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  const findings: Finding[][] = [];
  for (const [index, rule] of rules.entries()) {
    const severity = severities[rule.id];
    if (severity === 'off' || staysSilent(rule)) continue;
    findings.push(groupsOf(reportsOf(rule, context)).map((reports) => findingOf(rule, reports, severity, context)));
    yield (index + 1) / rules.length;
  }
  return findings
    .flat()
    .sort(
      (a, b) =>
        rankOf(a) - rankOf(b) || (b.costUsd ?? 0) - (a.costUsd ?? 0) || a.range.start.offset - b.range.start.offset,
    );
}

/** What to keep as `previous`. It must be made before the next version is read. */
export function lintingOf(analysis: Analysis, findings: readonly Finding[]): Linting {
  return { analysis, findings, shape: shapeOfBody(analysis) };
}

/** In other formats, the reader may make other blocks of other words. */
function shapeOfBody({ transcript: { format, kind, calls } }: Analysis): object | undefined {
  const record = format === 'anthropic-messages' && kind === 'body' ? calls[0]?.request.source?.record : undefined;
  return record && shapeOf(record);
}

function isRewordingOf({ analysis: before, shape }: Linting, after: Analysis): boolean {
  return shape !== undefined && shape === shapeOfBody(after) && before.engine === after.engine;
}

function reportsOf(rule: Rule, context: RuleContext): Report[] {
  return [...rule.check(context)].filter(({ request }) => !(rule.isForDevelopers && request?.call.client));
}

function groupsOf(reports: Iterable<Report>): Group<Report>[] {
  return [...groupBy(reports, ({ group, path }) => group ?? toPointer(path)).values()];
}

function findingOf(rule: Rule, reports: Group<Report>, severity: Severity | undefined, context: RuleContext): Finding {
  const [first] = reports;
  let fixes: readonly Fix[] | undefined;
  const count = new Set(reports.map(({ request }) => request)).size;
  const costUsd = pricedUsdOf(reports);
  const leading = reports.reduce((most, report) => (isDearer(report, most) ? report : most));
  const dearest = leading.request === first.request ? undefined : occurrenceOf(leading);
  const opening = dearest ? `Dearest in request ${dearest.request}: ` : '';
  const since = dearest && first.request ? `, first here in request ${first.request.index}` : '';
  const total = costUsd === null ? '' : `, ${formatUsd(costUsd)} in all`;
  const repeats = count === 1 ? '' : ` Seen in ${count} requests${total}${since}.`;
  return {
    rule: rule.id,
    severity: severity ?? first.severity ?? rule.severity,
    message: opening + leading.message + repeats,
    request: first.request?.index ?? null,
    pointer: toPointer(first.path),
    range: rangeOfPlace(first),
    ...(dearest && { dearest }),
    count,
    costUsd,
    fixes: (text) => (fixes ??= soundFixesOf(rule, reports, text, context)),
  };
}

/** Of occurrences that cost about the same, the earliest is the easiest to find. */
const DEARER_FACTOR = 1.01;

function isDearer(report: Report, other: Report): boolean {
  return (report.costUsd ?? 0) > Math.max(0, other.costUsd ?? 0) * DEARER_FACTOR;
}

function occurrenceOf(report: Report): Occurrence | undefined {
  const { request, path, costUsd } = report;
  return request && costUsd
    ? { request: request.index, pointer: toPointer(path), range: rangeOfPlace(report), costUsd }
    : undefined;
}

export function rangeOfPlace({ request, path, range }: Place): SourceRange {
  const given = typeof range === 'function' ? range() : range;
  const source = request?.layout.request.source;
  return given ?? (source ? rangeOf(within(source, ...path)) : { start: FILE_START, end: FILE_START });
}

function soundFixesOf(rule: Rule, reports: Group<Report>, text: string, context: RuleContext): Fix[] {
  if (!isEditable(context.analysis) || reports.length > MOST_FIXED_REPORTS) return [];
  const mendsError = rule.severity === 'error';
  const aim = { finding: { rule, reportCount: reports.length }, mendsError };
  return proposalsOf(reports).filter((fix) => !objectionTo(fix, aim, text, context));
}

/** Joins the reports' fixes that have the same title, so that one fix mends every place where the cause shows. */
function proposalsOf(reports: Group<Report>): Fix[] {
  const proposals = [...new Set(reports.map(({ fixes }) => fixes))].flatMap((fixes) => fixes?.() ?? []);
  const byTitle = groupBy(
    proposals.filter((fix) => fix !== undefined),
    ({ title }) => title,
  );
  return [...byTitle.values()].map((same) => ({
    ...same[0],
    movedTexts: [...new Set(same.flatMap(({ movedTexts = [] }) => movedTexts))],
    edits: [...new Map(same.flatMap(({ edits }) => edits.map((edit) => [JSON.stringify(edit), edit]))).values()],
  }));
}

const MOST_FIX_ROUNDS = 50;

/** Applies the fixes that leave what the model reads unchanged, one at a time, since each may settle others. */
export function applySafeFixes(
  text: string,
  lintText: (text: string) => readonly Finding[],
): { text: string; titles: string[] } {
  const seen = new Set([text]);
  const titles: string[] = [];
  let current = text;
  while (titles.length < MOST_FIX_ROUNDS) {
    const isSafe = ({ changesPrompt, edits }: Fix): boolean => !changesPrompt && !seen.has(applyEdits(current, edits));
    let fix: Fix | undefined;
    // Trying a fix takes an analysis, so those after the first that passes are not asked for.
    for (const { severity, fixes } of lintText(current)) if (severity !== 'info') fix ??= fixes(current).find(isSafe);
    if (!fix) break;
    seen.add((current = applyEdits(current, fix.edits)));
    titles.push(fix.title);
  }
  return { text: current, titles };
}

/** 1 error, 2 warnings */
export function findingsText(findings: readonly Pick<Finding, 'severity'>[]): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0 ? [] : countOf(count, severity === 'info' ? 'note' : severity);
  });
  return counts.join(', ') || 'No findings';
}

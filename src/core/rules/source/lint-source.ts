import { FILE_START } from '../../transcript';
import type { Finding, Severity } from '../finding';
import { type LintOptions, SEVERITIES } from '../lint';
import type { ImportedPlace, SourceAnalysis, SourceContext, SourceReport } from './analysis';
import { slidingHistories, unorderedTools, volatileValues } from './changing';
import { costlyEdits, lifetimesOutOfOrder, shortPrefixes, tooManyMarkers } from './shared-rules';

const CHECKS: readonly [rule: string, Severity, (context: SourceContext) => Iterable<SourceReport>][] = [
  ['too-many-breakpoints', 'error', tooManyMarkers],
  ['ttl-order', 'error', lifetimesOutOfOrder],
  ['edit-loses-cache', 'warning', costlyEdits],
  ['volatile-value', 'warning', volatileValues],
  ['unordered-tools', 'warning', unorderedTools],
  ['sliding-history', 'warning', slidingHistories],
  ['below-minimum', 'warning', shortPrefixes],
];

const UNFINISHED: SourceReport = {
  range: { start: FILE_START, end: FILE_START },
  message:
    'This file takes more work to follow than Prefix Lens allows for one file, so its requests were not checked.',
};

export type SourceFinding = Finding & { readonly imported?: ImportedPlace };

/** The findings of a source file, one for each place however many requests pass through it. */
export function lintSource(
  { requests, isComplete }: SourceAnalysis,
  { severities = {} }: Pick<LintOptions, 'severities'> = {},
  baseline?: SourceAnalysis,
): SourceFinding[] {
  const context = { requests, baseline: baseline?.requests ?? [] };
  // A finding is certain only if every way to its request was followed.
  const checks: typeof CHECKS = isComplete ? CHECKS : [['unreadable-line', 'info', () => [UNFINISHED]]];
  return checks
    .flatMap(([rule, usual, check]): SourceFinding[] => {
      const chosen = severities[rule];
      if (chosen === 'off') return [];
      // Reversed, so that the first report at each place is the one that stays.
      const byPlace = new Map([...check(context)].reverse().map((report) => [report.range.start.offset, report]));
      return [...byPlace.values()].map(({ range, message, imported, costUsd = null, severity = usual }) => ({
        rule,
        severity: chosen ?? severity,
        message,
        request: null,
        pointer: '',
        range,
        ...(imported && { imported }),
        count: 1,
        costUsd,
        fixes: () => [],
      }));
    })
    .sort(
      (a, b) =>
        SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || a.range.start.offset - b.range.start.offset,
    );
}

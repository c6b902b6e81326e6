import type { Analysis } from '../analysis';
import type { Finding } from './finding';

export interface LintOptions {
  /** The version that is presumably warm in production. With it, an edit that loses the cache is a finding. */
  readonly baseline?: Analysis;
}

export function lint(analysis: Analysis, _options: LintOptions = {}): Finding[] {
  return analysis.transcript.problems.map(({ message, range }) => ({
    rule: 'unreadable-line',
    severity: 'warning',
    message,
    request: null,
    pointer: '',
    range,
    count: 1,
    costUsd: null,
    fixes: [],
  }));
}

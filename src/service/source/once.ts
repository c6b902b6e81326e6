import type { PlainFinding } from '../lint';

/** Adds those that are not listed yet. Several files may send one prompt, and each of them finds its faults. */
export function withFindings(listed: readonly PlainFinding[], added: readonly PlainFinding[]): PlainFinding[] {
  const all = [...listed];
  for (const finding of added) {
    const { line, column } = finding.range.start;
    const isListed = all.some(
      ({ rule, range: { start } }) => rule === finding.rule && start.line === line && start.column === column,
    );
    if (!isListed) all.push(finding);
  }
  return all;
}

import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { version } from '../../package.json';
import { countOf, findingsText, RULES, type Severity } from '../core';
import type { Linted, PlainFinding } from '../service/lint';
import { plain, print, printJson, printSkipped, styled, toJson } from './output';

export const FINDING_FORMATS = ['text', 'json', 'sarif', 'github'] as const;
export type FindingFormat = (typeof FINDING_FORMATS)[number];

export function printFindings(
  { files, unreadableFiles = [], unreadableFolders = [] }: Pick<Linted, 'files'> & Partial<Linted>,
  format: FindingFormat,
): void {
  if (format === 'json') {
    const described = files.map((file) => ({ path: file.path, findings: file.findings.map(describe) }));
    return printJson({ files: described, unreadable: [...unreadableFolders, ...unreadableFiles] });
  }
  printSkipped(unreadableFolders);
  const all = files.flatMap((file) => file.findings.map((finding): Located => ({ ...finding, file: file.path })));
  if (format === 'sarif') print(toJson(sarifOf(all), 2));
  else if (format === 'github') all.forEach((finding) => print(annotationOf(finding)));
  else print(...all.map(lineOf), summaryOf(all, files.length));
}

interface Located extends PlainFinding {
  readonly file: string;
}

function describe({
  rule,
  severity,
  message,
  request,
  pointer,
  range: { start, end },
  count,
  costUsd,
  dearest,
}: PlainFinding): object {
  return {
    rule,
    severity,
    message,
    request,
    pointer,
    line: start.line,
    column: start.column,
    endLine: end.line,
    endColumn: end.column,
    count,
    costUsd,
    dearest: dearest && {
      request: dearest.request,
      pointer: dearest.pointer,
      line: dearest.range.start.line,
      column: dearest.range.start.column,
      costUsd: dearest.costUsd,
    },
  };
}

const COLOURS = { error: 'red', warning: 'yellow', info: 'cyan' } as const;

function lineOf({ file, range: { start }, severity, message, rule }: Located): string {
  return `${plain(file)}:${start.line}:${start.column}  ${styled(COLOURS[severity], severity)}  ${styled('dim', rule)}\n  ${plain(message)}`;
}

function summaryOf(all: readonly Located[], fileCount: number): string {
  return `${all.length > 0 ? '\n' : ''}${findingsText(all)} in ${countOf(fileCount, 'file')}.`;
}

const portable = (file: string): string => path.relative('.', file).split(path.sep).join('/');

function annotationOf({ file, range: { start, end }, severity, message, rule }: Located): string {
  const escape = (text: string, special: RegExp): string => plain(text).replace(special, encodeURIComponent);
  const place = start.line === end.line ? `col=${start.column},endColumn=${end.column}` : `endLine=${end.line}`;
  const command = severity === 'info' ? 'notice' : severity;
  return `::${command} file=${escape(portable(file), /[%:,]/g)},line=${start.line},${place},title=${rule}::${escape(message, /%/g)}`;
}

function sarifOf(all: readonly Located[]): object {
  const levelOf = (severity: Severity): string => (severity === 'info' ? 'note' : severity);
  const uriOf = (file: string): string =>
    portable(file).startsWith('..')
      ? pathToFileURL(file).href
      : portable(file).split('/').map(encodeURIComponent).join('/');
  const rules = RULES.map(({ id, title, severity }) => ({
    id,
    shortDescription: { text: title },
    help: { text: `See docs/rules/${id}.md in the prefix-lens package.` },
    defaultConfiguration: { level: levelOf(severity) },
  }));
  const results = all.map(({ file, rule, severity, message, range: { start, end } }) => ({
    ruleId: rule,
    level: levelOf(severity),
    // SARIF reads brackets as links and braces as placeholders.
    message: { text: message.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: uriOf(file) },
          region: { startLine: start.line, startColumn: start.column, endLine: end.line, endColumn: end.column },
        },
      },
    ],
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'Prefix Lens', version, rules } }, columnKind: 'utf16CodeUnits', results }],
  };
}

import { once } from 'node:events';
import { styleText } from 'node:util';
import type { Skipped } from '../service/files/file-error';
import type { Watch } from '../service/watch';

/** The exit status for bad usage, and for a named file that cannot be used. */
export const BAD_USAGE = 2;

type Style = 'bold' | 'dim' | 'red' | 'yellow' | 'green' | 'cyan';

/** Shows control and direction characters instead of obeying them: a transcript's text must not drive the terminal. */
export function plain(text: string): string {
  return text.replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\n' || character === '\t' ? ' ' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Makes `text` plain, and colours it on a terminal. */
export function styled(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, plain(text)) : plain(text);
}

export function print(...lines: readonly string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** For output of any length: waits while the reader is behind, or else all of it would pile up in memory. */
export async function printInTurn(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}

export function printSkipped(skipped: readonly Skipped[]): void {
  for (const { path, message } of skipped) printError(`${path}: ${message}`);
}

export function printError(message: string): void {
  process.stderr.write(`${plain(message)}\n`);
}

/** JSON leaves the C1 controls and direction marks as they are, and terminals obey those too. */
export function toJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(/[\u007F-\u009F\u202A-\u202E\u2066-\u2069]/g, plain);
}

export function printJson(document: object): void {
  print(toJson({ schema: 1, ...document }, 2));
}

/** A title alone is a column of text. */
type Column = string | { readonly numericTitle: string };

/** Columns that are aligned to the right. */
export function numeric(...titles: readonly string[]): Column[] {
  return titles.map((numericTitle) => ({ numericTitle }));
}

export function table(columns: readonly Column[], rows: readonly (readonly string[])[]): string {
  const titles = columns.map((column) => (typeof column === 'string' ? column : column.numericTitle));
  const cells = [titles, ...rows].map((row) => row.map(plain));
  const widths = columns.map((_, index) => cells.reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0));
  const padded = (cell: string, index: number): string =>
    typeof columns[index] === 'object' ? cell.padStart(widths[index] ?? 0) : cell.padEnd(widths[index] ?? 0);
  const lines = cells.map((row) => row.map(padded).join('  ').trimEnd());
  return lines.map((line, index) => (index === 0 ? styled('dim', line) : line)).join('\n');
}

/** Shows on a terminal what long work is doing. Call it with no text to clear the line. */
export function showProgress(text = ''): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\u001B[K${plain(text).slice(0, process.stderr.columns - 1)}`);
}

let interimLines = 0;

/** On a terminal, shows a part of the result above the progress, until the job ends. */
export function showInterim(line: string): void {
  if (!process.stderr.isTTY) return;
  showProgress(line);
  process.stderr.write('\n');
  interimLines++;
}

/** Runs a long job with its progress on a terminal. */
export async function withProgress<Result>(run: (watch: Watch) => Promise<Result>): Promise<Result> {
  try {
    return await run({ onProgress: (share, detail = '') => showProgress(`${Math.round(share * 100)}% ${detail}`) });
  } finally {
    showProgress();
    // Moves up over them, and clears to the end of the screen.
    if (interimLines > 0) process.stderr.write(`\u001B[${interimLines}A\u001B[J`);
    interimLines = 0;
  }
}

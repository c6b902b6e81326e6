import { stat } from 'node:fs/promises';
import {
  analyze,
  createClaudeCodeUsage,
  type Engine,
  entryOf,
  FILE_START,
  type FolderReport,
  hashValue,
  isJsonLines,
  Ledger,
  parseValues,
  prefixOf,
  PROMPT_FILE,
  readTranscript,
  summarise,
  USAGE_NEEDLES,
} from '../core';
import { findFiles, readEach, readOpening } from './find-files';
import { unlessUnreadable } from './lint-file';
import type { Projects } from './project';
import { scanLines } from './scan-lines';
import { readText, subagentLogsOf } from './transcript-file';

/** Up to this size a log of whole requests is analysed, which names the causes of its misses. */
const MOST_ANALYSED_BYTES = 50_000_000;

export interface Watch {
  readonly onProgress?: (share: number, file: string) => void;
  readonly signal?: AbortSignal;
}

/** Totals and misses over files and folders, from recorded usage. */
export async function reportOn(
  paths: readonly string[],
  projects: Projects,
  engine: Engine,
  { onProgress, signal }: Watch = {},
): Promise<FolderReport> {
  const subagentLogs = (await Promise.all(paths.map(subagentLogsOf))).flat();
  const files = (await findFiles([...paths, ...subagentLogs], projects, signal)).filter(
    ({ file, isNamed }) => isNamed || !PROMPT_FILE.test(file),
  );
  const ledger = new Ledger();
  const { results, unreadable } = await readEach(
    files,
    async ({ file }, index) => {
      const watch: Watch = { signal, onProgress: (share) => onProgress?.((index + share) / files.length, file) };
      return { file, brokenLines: await addFile(file, ledger, engine, watch) };
    },
    signal,
  );
  return {
    ...summarise(ledger, engine.catalogue),
    files: results.map(({ file }) => file),
    unreadable: unreadable.map(({ file, cause }) => ({ path: file, message: cause.message })),
    brokenLines: results.reduce((sum, { brokenLines }) => sum + brokenLines, 0),
  };
}

/** Returns the number of broken lines. */
async function addFile(file: string, ledger: Ledger, engine: Engine, watch: Watch): Promise<number> {
  const [{ size }, opening] = [await stat(file), (await readOpening(file)).replace(/^\uFEFF/, '')];
  watch.onProgress?.(0, file);
  let brokenLines = 0;
  const scan = async (needles: readonly string[], onLine: (text: string) => boolean): Promise<number> => {
    const onProgress = (bytes: number): void => watch.onProgress?.(bytes / size, file);
    await scanLines(file, { ...watch, needles, onProgress, onLine: (text) => (brokenLines += onLine(text) ? 0 : 1) });
    return brokenLines;
  };
  const addRecord = createClaudeCodeUsage(file, ledger);
  const isLog = isJsonLines(opening);
  if (isLog && /"parentUuid"\s*:/.test(opening)) return scan(USAGE_NEEDLES, (text) => addRecords(text, addRecord));
  if (isLog && size > MOST_ANALYSED_BYTES && !opening.includes('"session_meta"'))
    return scan(['{'], (text) => addExchange(text, file, ledger));

  const text = await readText(file);
  const transcript = readTranscript(text);
  // A Claude Code log saved as a list must add up as it does line by line.
  if (transcript.format === 'claude-code') addRecords(text, addRecord);
  else ledger.addAnalysis(file, analyze(transcript, engine));
  return transcript.problems.length;
}

function addRecords(text: string, add: (record: unknown) => void): boolean {
  let values: unknown[];
  let isWhole = true;
  try {
    values = [JSON.parse(text)];
  } catch {
    const parsed = parseValues(text.replace(/^\uFEFF/, ''), FILE_START);
    values = parsed.filter(({ problem }) => !problem).map(({ value }) => value);
    isWhole = values.length === parsed.length;
  }
  for (const value of values.flat()) add(value);
  return isWhole;
}

/** Without the other lines at hand, a conversation is known by its first message. */
function addExchange(line: string, file: string, ledger: Ledger): boolean {
  const requests = unlessUnreadable(() => readTranscript(line))?.requests;
  for (const request of requests ?? [])
    ledger.add(entryOf(file, hashValue(prefixOf(request.history, 1)?.hash).toString(36), request));
  return requests !== undefined;
}

import type { Engine } from '../core/engine';
import { parseValues } from '../core/readers/json/parse-json';
import { isJsonLines, readTranscript } from '../core/readers/read-transcript';
import { PROMPT_FILE } from '../core/readers/sniff';
import { analyze } from '../core/traffic/analyze';
import { createClaudeCodeUsage, USAGE_NEEDLES } from '../core/traffic/report/claude-code-usage';
import { entryOf, Ledger } from '../core/traffic/report/ledger';
import { type FolderReport, summarise } from '../core/traffic/report/summary';
import { FILE_START, hashValue, prefixOf } from '../core/transcript';
import { skippedOf, unlessUnreadable } from './files/file-error';
import { findFiles, readEach } from './files/find-files';
import { subagentLogsOf, wholeTextOf } from './files/read-file';
import type { Host } from './host';
import type { Watch } from './watch';
import { Workspace } from './workspace';

/** Up to this size a log of whole requests is analysed, which names the causes of its misses. */
const MOST_ANALYSED_BYTES = 50_000_000;

/** Where did the money go? Totals and misses over files and folders, from recorded usage. */
export async function reportOn(
  workspace: Workspace,
  paths: readonly string[],
  watch: Watch = {},
): Promise<FolderReport> {
  const { host } = workspace;
  const engine = await workspace.engineFor(paths[0] ?? '.');
  const subagentLogs = (await Promise.all(paths.map((path) => subagentLogsOf(host.files, path)))).flat();
  const { found, unreadableFolders } = await findFiles(workspace, [...paths, ...subagentLogs], watch);
  const ledger = new Ledger();
  const { results, unreadable } = await readEach(
    found.filter(({ file, isNamed }) => isNamed || !PROMPT_FILE.test(file)),
    async ({ file }, part) => ({ file, brokenLines: await addFile(host, file, ledger, engine, part) }),
    watch,
  );
  return {
    ...summarise(ledger, engine.catalogue),
    files: results.map(({ file }) => file),
    unreadable: [...unreadableFolders, ...unreadable].map(skippedOf),
    brokenLines: results.reduce((sum, { brokenLines }) => sum + brokenLines, 0),
  };
}

/** Returns the number of broken lines. */
async function addFile(host: Host, file: string, ledger: Ledger, engine: Engine, watch: Watch): Promise<number> {
  const stream = await host.files.stream(file);
  const { opening, sizeBytes, chunks } = stream;
  let brokenLines = 0;
  const scan = async (needles: readonly string[], readLine: (text: string) => boolean): Promise<number> => {
    await host.scanLines(chunks, {
      needles,
      signal: watch.signal,
      onProgress: (bytes) => watch.onProgress?.(sizeBytes ? Math.min(1, bytes / sizeBytes) : 0),
      onLine: (text) => (brokenLines += readLine(text) ? 0 : 1),
    });
    return brokenLines;
  };
  const addRecord = createClaudeCodeUsage(file, ledger);
  const isLog = isJsonLines(opening);
  if (isLog && /"parentUuid"\s*:/.test(opening)) return scan(USAGE_NEEDLES, (text) => addRecords(text, addRecord));
  if (isLog && (sizeBytes ?? 0) > MOST_ANALYSED_BYTES && !opening.includes('"session_meta"'))
    return scan(['{'], (text) => addExchange(text, file, ledger));

  const text = await (stream.canReadAgain ? host.files.readText(file) : wholeTextOf(stream));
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
    const parsed = parseValues(text, FILE_START);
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

import type { Engine } from '../core/engine';
import { ClaudeCodeSkim } from '../core/readers/logs/claude-code/skim';
import { isJsonLines, readTranscript } from '../core/readers/read-transcript';
import { PROMPT_FILE } from '../core/readers/sniff';
import type { Period } from '../core/report/period';
import { StreamedLog } from '../core/report/streamed-log';
import type { FolderReport } from '../core/report/summary';
import { Tally } from '../core/report/tally';
import type { Work } from '../core/work';
import { drive } from './drive';
import { skippedOf } from './files/file-error';
import { findLogs, readEach } from './files/find-files';
import { wholeTextOf } from './files/read-file';
import type { Host } from './host';
import type { Watch } from './watch';
import type { Workspace } from './workspace';

/** Up to this size, a Claude Code log that also records whole requests is read again to explain its misses. */
const MOST_BYTES_READ_TWICE = 100_000_000;
const DOCUMENT_FILE = /\.(json|jsonc|har|traj)$/i;

/** Where did the money go? Totals and misses over files and folders, from recorded usage. */
export async function reportOn(
  workspace: Workspace,
  paths: readonly string[],
  watch: Watch = {},
  period: Period = {},
): Promise<FolderReport> {
  const { host } = workspace;
  const { found, unreadableFolders } = await findLogs(workspace, paths, watch);
  const tally = new Tally();
  const { results, unreadable } = await readEach(
    found.filter(({ file, isNamed }) => isNamed || !PROMPT_FILE.test(file)),
    async ({ file }, part) => ({
      file,
      brokenLines: await addFile(host, file, tally, await workspace.engineFor(file), part),
    }),
    watch,
  );
  return {
    ...(await drive(tally.close(period), host, { signal: watch.signal })),
    files: results.map(({ file }) => file),
    unreadable: [...unreadableFolders, ...unreadable].map(skippedOf),
    brokenLines: results.reduce((sum, { brokenLines }) => sum + brokenLines, 0),
  };
}

/** Returns the number of broken lines. */
async function addFile(host: Host, file: string, tally: Tally, engine: Engine, watch: Watch): Promise<number> {
  const stream = await host.files.stream(file);
  const { glimpse, sizeBytes, chunks, canReadAgain } = stream;
  const { signal } = watch;
  const isSmallEnough = (sizeBytes ?? Infinity) <= MOST_BYTES_READ_TWICE;
  if (!isJsonLines(glimpse) && !mayBeLog(stream.opening, file)) {
    const text = await (canReadAgain ? host.files.readText(file) : wholeTextOf(stream));
    return drive(addDocument(tally, file, text, engine), host, { signal });
  }
  const log = new StreamedLog(tally, file, engine);
  await host.scanLines(chunks, {
    signal,
    onLine: (line) => log.add(line),
    onProgress: (bytes) => watch.onProgress?.(sizeBytes ? Math.min(1, bytes / sizeBytes) : 0),
  });
  if (log.holdsBodiesToo && isSmallEnough) log.setBodies(readTranscript(await host.files.readText(file)));
  return drive(log.close(), host, { signal });
}

/** A log's first line may be longer than the opening, or be followed by nothing but blank lines. */
function mayBeLog(opening: string, file: string): boolean {
  return isJsonLines(opening) || (!DOCUMENT_FILE.test(file) && /^\{ *"[^\n]*$/.test(opening.trim()));
}

function* addDocument(tally: Tally, file: string, text: string, engine: Engine): Work<number> {
  const transcript = readTranscript(text);
  if (transcript.format !== 'claude-code') yield* tally.addTranscript(file, transcript, text.length, engine);
  else {
    // A log that was saved as a list must add up as it does line by line.
    const skim = new ClaudeCodeSkim(file);
    skim.addText(text);
    tally.addSkim(skim, engine);
  }
  return transcript.problems.length;
}

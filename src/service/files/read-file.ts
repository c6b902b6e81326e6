import { parseValues } from '../../core/readers/json/parse-json';
import { readDocument } from '../../core/readers/read-document';
import { LIMITS, ReadError } from '../../core/readers/read-error';
import { isJsonLines } from '../../core/readers/read-transcript';
import { looksLikeTranscript, PROMPT_FILE } from '../../core/readers/sniff';
import { mayBuildRequest } from '../../core/readers/source/sniff';
import { FILE_START, type Transcript } from '../../core/transcript';
import { formatCount } from '../../core/wording';
import type { Files, FolderEntry, TextStream } from '../host';
import { Workspace } from '../workspace';
import { inFile } from './file-error';
import { createDecoder } from './decoder';

export function checkSize(bytes: number): void {
  if (bytes <= LIMITS.fileBytes) return;
  const limit = formatCount(LIMITS.fileBytes / 1e6);
  throw new ReadError(
    'limit',
    `The file is over the limit of ${limit} MB. \`prefix-lens report\` takes a log of any size.`,
  );
}

/** The whole of a stream. Refuses one over `LIMITS.fileBytes`. */
export async function wholeTextOf({ sizeBytes, chunks }: Pick<TextStream, 'sizeBytes' | 'chunks'>): Promise<string> {
  checkSize(sizeBytes ?? 0);
  const decode = createDecoder();
  let [text, bytes] = ['', 0];
  for await (const chunk of chunks) {
    checkSize((bytes += chunk.length));
    text += decode(chunk);
  }
  return text + decode();
}

/** Like `readDocument`, but a request that is too broken to be recognised is reported as broken. */
export function transcriptIn(text: string, name: string, isPrompt: boolean): Transcript {
  try {
    return readDocument(text, name, isPrompt);
  } catch (error) {
    if (!(error instanceof ReadError && error.kind === 'not-a-transcript')) throw error;
    const isDocument = !PROMPT_FILE.test(name) && looksLikeTranscript(text) && !isJsonLines(text);
    const problem = isDocument && parseValues(text, FILE_START).find((parsed) => parsed.problem)?.problem;
    throw problem ? new ReadError('syntax', problem.message, problem.range.start) : error;
  }
}

/** For a file that the user named, so plain text is taken to be a prompt. `name` tells the kind of file. */
export function readNamedFile(workspace: Workspace, file: string, name = file): Promise<Transcript> {
  return inFile(file, async () => namedTranscriptIn(workspace, await workspace.host.files.readText(file), name));
}

export async function namedTranscriptIn({ projects }: Workspace, text: string, name: string): Promise<Transcript> {
  const project = await projects.of(name);
  if (project.isSource(name) && mayBuildRequest(text))
    throw new ReadError(
      'unsupported',
      'This is code that builds requests, not a request or a log. Check it with `prefix-lens lint`, or get a log of its calls with `prefix-lens record`.',
    );
  return transcriptIn(text, name, project.mayBePrompt(name));
}

/** Claude Code keeps the subagents of `NAME.jsonl` in `NAME/subagents/`. */
export function subagentLogsOf(files: Files, file: string): Promise<string[]> {
  async function logsIn(folder: string): Promise<string[]> {
    const entries = await files.list(folder).catch((): FolderEntry[] => []);
    const logs = entries.map(async ({ name, isFolder }) => {
      const path = files.paths.join(folder, name);
      if (isFolder) return logsIn(path);
      return /^agent-.*\.jsonl$|^calls\.jsonl\.record$/i.test(name) ? [path] : [];
    });
    return (await Promise.all(logs)).flat().sort();
  }
  return logsIn(files.paths.join(file.replace(/(?<=[^./\\])\.[^./\\]*$/, ''), 'subagents'));
}

import { groupBy } from '../group-by';
import { type Labels, MAIN_THREAD, projectFolderOf, promptTokens, type Reply } from '../transcript';
import { countOf, formatCompact } from '../wording';

/** A conversation as a row of the report. */
export interface ConversationRow {
  readonly file: string;
  name: string;
  readonly title?: string;
  /** Its first request in the file, where no thread names it. */
  readonly firstIndex?: number;
  /** A subagent that is known only from what its parent's log mentions in passing. */
  readonly isNested?: true;
  /** Of a subagent whose log says so itself, with its parent's log if that was read. */
  readonly spawned?: { readonly by?: string };
  /** Set if it was resumed or forked: the log that it goes on from, where that was read, and how large the context was there. */
  inherits?: {
    readonly file?: string;
    readonly title?: string;
    readonly tokens?: number;
    /** Its own log holds copies of the earlier requests. */
    readonly isRepeated?: boolean;
  };
}

/** For a conversation that goes on from this reply, which `file` pays for. */
export function inheritanceOf(
  file: string,
  reply: Reply | undefined,
  isRepeated: boolean,
): ConversationRow['inherits'] {
  return { file, tokens: reply?.bill && promptTokens(reply.bill.context), isRepeated };
}

/** What a person knows a conversation of the report by. */
export interface ConversationFacts extends ConversationRow {
  /** Where its agent ran. For other logs, the folder that holds the file. */
  readonly folder: string;
  /** The end of `folder`, with as much of the path as tells it from the other projects. */
  readonly project: string;
  /** Its log names the folder that it ran in, as an agent's does. The name of such a file says nothing. */
  readonly isAgentLog: boolean;
  /** Of a subagent: the log of the conversation that started it. */
  readonly parentFile: string | undefined;
  /** Of its first and its last request in the period. */
  readonly startMs: number | null;
  readonly endMs: number | null;
}

const SUBAGENT_FOLDER = /[\\/]subagents[\\/].*$/;
/** Gemini CLI's logs name no folder, but lie in one that is named after the project. */
const PROJECT_OF_CHATS = /^(.+)[\\/]chats[\\/](?:session-\d{4}-|[\da-f-]{36}[\\/])[^\\/]+$/;

/** The log of the conversation that started a subagent. Any other log is its own. */
export function sessionLogOf(file: string): string {
  return file.replace(SUBAGENT_FOLDER, '.jsonl');
}

/** Where a conversation belongs. */
export type ConversationPlace = Omit<ConversationFacts, 'startMs' | 'endMs'>;

export function placesOf(
  rows: readonly ConversationRow[],
  labelsByFile: ReadonlyMap<string, Labels>,
): Map<ConversationRow, ConversationPlace> {
  const placed = rows.map((row) => {
    const parentFile = row.name.startsWith('agent ') ? sessionLogOf(row.file) : row.spawned?.by;
    const inherits = row.inherits && { ...row.inherits, title: labelsByFile.get(row.inherits.file ?? '')?.title };
    const ranIn =
      labelsByFile.get(parentFile ?? '')?.folder ??
      labelsByFile.get(row.file)?.folder ??
      PROJECT_OF_CHATS.exec(row.file)?.[1];
    const folder = ranIn === undefined ? folderOf(row.file) : projectFolderOf(ranIn);
    return { row, facts: { folder, isAgentLog: ranIn !== undefined, parentFile, inherits } };
  });
  const names = projectNames([...new Set(placed.map(({ facts }) => facts.folder))]);
  return new Map(placed.map(({ row, facts }) => [row, { ...row, ...facts, project: names.get(facts.folder) ?? '' }]));
}

/** Standard input belongs to the working folder, under either of its names. */
function folderOf(file: string): string {
  return file.replace(/^\/dev\/stdin$|[\\/]?[^\\/]*$/, '') || '.';
}

function projectNames(folders: readonly string[], length = 1, names = new Map<string, string>()): Map<string, string> {
  const stepsOf = (folder: string): string[] => folder.split(/[\\/]/).filter(Boolean);
  for (const [name, alike] of groupBy(folders, (folder) => stepsOf(folder).slice(-length).join('/'))) {
    if (alike.length === 1) names.set(alike[0], name || alike[0]);
    else if (alike.some((folder) => stepsOf(folder).length > length)) projectNames(alike, length + 1, names);
    else for (const folder of alike) names.set(folder, folder);
  }
  return names;
}

export function baseNameOf(file: string): string {
  return file.split(/[\\/]/).at(-1) ?? file;
}

/** An agent's log goes by its title, and any other by the name that the user gave its file. */
export function conversationTitle({
  title,
  file,
  name,
  isAgentLog,
  parentFile,
  spawned,
  inherits,
}: ConversationFacts): string {
  if (spawned || parentFile !== undefined) return `Subagent: ${title ?? name.replace('agent ', '')}`;
  if (isAgentLog && title) return inherits?.title === title ? `Resumed: ${title}` : title;
  return baseNameOf(file) + (name === MAIN_THREAD ? '' : ` (${title ?? name})`);
}

/** What it inherits, or why it cannot be opened by itself. */
export function noteOnConversation({ inherits, isNested }: ConversationFacts): string | undefined {
  if (isNested) return 'Its own log is not here, so this opens the conversation that started it.';
  if (!inherits) return undefined;
  if (inherits.file === undefined) return 'Goes on from a conversation that is not among these logs.';
  const { title = baseNameOf(inherits.file), tokens = 0 } = inherits;
  const size = tokens < 1000 ? countOf(tokens, 'token') : `${formatCompact(tokens)} tokens`;
  return `Resumes “${title}” with ${size} of context. The earlier requests are counted there.`;
}

import { asArray, asObject, isObject, type JsonObject, nameIn } from '../transcript';
import type { Recogniser } from './format';
import { ReadError } from './read-error';

const hasAll = (record: JsonObject, ...keys: string[]): boolean => keys.every((key) => key in record);

const CODEX_EXEC = 'the output of `codex exec --json`';
const OPENCODE_RUN = 'the output of `opencode run --format json`';

/** Some of these look enough like a format that has a reader to be half read as that. */
const FORMATS: Readonly<Record<string, (record: JsonObject) => boolean>> = {
  'a ChatGPT export': (record) => hasAll(record, 'mapping', 'current_node'),
  'a Claude.ai export': (record) => hasAll(record, 'uuid', 'chat_messages'),
  [CODEX_EXEC]: ({ type }) => type === 'thread.started',
  'a Copilot CLI session': ({ type, data }) => type === 'session.start' && isObject(data),
  'a Cursor transcript': (record) =>
    hasAll(record, 'role', 'message') && !('type' in record) && 'content' in asObject(record.message),
  'an Amp thread': (record) => hasAll(record, 'v', 'messages') && nameIn(record.id).startsWith('T-'),
  'a Continue session': (record) => hasAll(record, 'sessionId', 'workspaceDirectory', 'history'),
  'a Factory Droid session': (record) => record.type === 'session_start' && 'id' in record,
  'a Qwen Code session': (record) => 'parentUuid' in record && 'parts' in asObject(record.message),
  [OPENCODE_RUN]: (record) => hasAll(record, 'type', 'sessionID', 'part'),
  'an OpenHands SDK event': ({ kind, source }) =>
    /^(Action|Observation|Message|SystemPrompt)Event$/.test(nameIn(kind)) && Boolean(source),
  'an Inspect evaluation log': (record) => hasAll(record, 'eval', 'plan', 'status'),
};

/** Where the same program keeps a log that has a reader. */
const REMEDIES: Readonly<Record<string, string>> = {
  [CODEX_EXEC]: 'Open the log of that run in ~/.codex/sessions/ instead.',
  [OPENCODE_RUN]: 'Save the conversation with `opencode export ID` instead.',
};

/** Names a format that has no reader, which is more use than "not a transcript". */
export const refuseUnsupported: Recogniser = (record) => {
  const first = asObject(asArray(record)[0] ?? record);
  const name = Object.keys(FORMATS).find((candidate) => FORMATS[candidate]?.(first));
  if (name === undefined) return undefined;
  throw new ReadError(
    'unsupported',
    `This is ${name}, which Prefix Lens does not read. ${REMEDIES[name] ?? 'Save the requests themselves instead.'}`,
  );
};

/** Logs that are not JSON. Each is known by its name, or by how it opens when read as text. */
const OTHER_FILES: readonly (readonly [name: RegExp, opening: RegExp, message: string])[] = [
  [
    /(?:^|[\\/])opencode(?:-\w+)?\.db$/i,
    /^SQLite format 3\0/,
    "This is a database, which Prefix Lens does not read. If it is opencode's, save each conversation with `opencode export ID`.",
  ],
  [
    /\.(?:jsonl?|ndjson)\.zst$/i,
    /^\(\uFFFD\/\uFFFD/,
    'This file is packed with zstd, which Prefix Lens does not read. Unpack it with `zstd -d`.',
  ],
  [
    /\.aider\.chat\.history\.md$/i,
    /^\s*# aider chat started at /,
    "This is Aider's chat history, which Prefix Lens does not read. Get a log of its calls with `prefix-lens record`.",
  ],
];

export function namesUnreadLog(file: string): boolean {
  return OTHER_FILES.some(([name]) => name.test(file));
}

/** Throws for a log that is not JSON, saying what to do. Either the name or the text is enough. */
export function refuseUnreadLog({ file = '', text = '' }: { readonly file?: string; readonly text?: string }): void {
  const found = OTHER_FILES.find(([name, opening]) => name.test(file) || opening.test(text));
  if (found) throw new ReadError('unsupported', found[2]);
}

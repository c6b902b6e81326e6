import { asArray, asObject, asString, type Block } from '../transcript';

/** Arguments that say what a call is about, the most telling first. */
const FILE_ARGUMENTS = ['file_path', 'filePath', 'notebook_path', 'target_file', 'filename', 'file'];
const SUBJECT_ARGUMENTS = ['url', 'skill', 'pattern', 'query', 'path', 'command', 'cmd', 'description', 'name', 'id'];
const SHELLS = /^(ba|z)?sh$/;

/** The file that a tool call names. `path` counts unless the call searches under it. */
export function fileOf({ data }: Block): string | undefined {
  const input = asObject(data.input);
  const path = input.pattern === undefined && input.query === undefined ? input.path : undefined;
  return [...FILE_ARGUMENTS.map((key) => input[key]), path].map(asString).find(Boolean);
}

/** The file, command, URL or skill that a tool call is about, or else its first text. A file under `folder` is named from there. */
export function subjectOf(call: Block, folder?: string): string | undefined {
  const file = fileOf(call);
  if (file) return folder ? relativeTo(folder, file) : file;
  const input = asObject(call.data.input);
  return [...SUBJECT_ARGUMENTS, ...Object.keys(input)]
    .map((key) => asString(input[key]) ?? commandOf(input[key]))
    .find(Boolean);
}

/** A file outside the folder keeps its whole path. */
function relativeTo(folder: string, file: string): string {
  const isInside = file.startsWith(folder) && /^[\\/]./.test(file.slice(folder.length));
  return isInside ? file.slice(folder.length + 1) : file;
}

/** Some agents give a command as a list of words, often `bash -lc COMMAND`. */
function commandOf(value: unknown): string {
  const words = asArray(value).flatMap((word) => asString(word) ?? []);
  return (SHELLS.test(words[0] ?? '') ? words.slice(2) : words).join(' ');
}

/** Clients name a server's tools `mcp__SERVER__TOOL`; the API's own connector names the server in a field. */
export function serverOf({ data }: Block): string | undefined {
  return asString(data.server_name ?? data.mcp_server_name) ?? /^mcp__(.+?)__./.exec(asString(data.name) ?? '')?.[1];
}

const [LONG_PATH_CHARACTERS, SHOWN_PATH_STEPS] = [36, 2];

/** The end of a long path, whose start would push the file's name out of sight. Any other text stays as it is. */
export function endOfPath(text: string): string {
  const steps = text.split(/[\\/]/).filter(Boolean);
  const isLongPath = text.length > LONG_PATH_CHARACTERS && steps.length > SHOWN_PATH_STEPS && !/\s|:\/\//.test(text);
  return isLongPath ? `…/${steps.slice(-SHOWN_PATH_STEPS).join('/')}` : text;
}

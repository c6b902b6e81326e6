import { asObject, asString, type Block } from '../../core/transcript';
import { excerptOf } from '../../core/wording';

const PATH_KEYS = ['file_path', 'filePath', 'notebook_path'];
/** The inputs that say most about a call, the most telling first. */
const TELLING_KEYS = [...PATH_KEYS, 'command', 'cmd', 'url', 'pattern', 'query', 'path', 'skill', 'description'];
const MOST_CHARACTERS = 120;
const MOST_PATH_PARTS = 3;

/** A tool call as a person would say it: `Read src/a.ts`. */
export function callLabel({ data }: Block): string {
  const name = (asString(data.name) ?? 'tool').replace(/^mcp__(.+?)__/, '$1: ');
  const input = asObject(data.input);
  const key = [...TELLING_KEYS, ...Object.keys(input)].find((candidate) => asString(input[candidate]));
  const subject = key === undefined ? '' : (asString(input[key]) ?? '');
  return excerptOf(
    `${name} ${key === 'path' || PATH_KEYS.includes(key ?? '') ? endOf(subject) : subject}`,
    MOST_CHARACTERS,
  );
}

/** The start of an absolute path is the same in every row, and would push the file's name out of sight. */
function endOf(path: string): string {
  const parts = path.split(/[\\/]/).filter(Boolean);
  const isAbsolute = /^([\\/]|[a-z]:)/i.test(path);
  return isAbsolute && parts.length > MOST_PATH_PARTS ? `…/${parts.slice(-MOST_PATH_PARTS).join('/')}` : path;
}

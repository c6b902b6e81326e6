import { fileOf, subjectOf } from '../../core/context/subject';
import { asObject, asString, type Block } from '../../core/transcript';
import { excerptOf } from '../../core/wording';

const MOST_CHARACTERS = 160;
const MOST_PATH_PARTS = 3;

/** A tool call as a person would say it: `Read src/a.ts`. Paths are named from `folder`, where the agent worked. */
export function callLabel(call: Block, folder: string | undefined): string {
  const name = (asString(call.data.name) ?? 'tool').replace(/^mcp__(.+?)__/, '$1: ');
  const subject = subjectOf(call, folder) ?? Object.values(asObject(call.data.input)).map(asString).find(Boolean) ?? '';
  const shortened = fileOf(call) ? endOf(subject) : folder ? subject.replaceAll(` ${folder}/`, ' ./') : subject;
  return excerptOf(`${name} ${shortened}`, MOST_CHARACTERS);
}

/** The start of an absolute path is the same in every row, and would push the file's name out of sight. */
function endOf(path: string): string {
  const parts = path.split(/[\\/]/).filter(Boolean);
  const isAbsolute = /^([\\/]|[a-z]:)/i.test(path);
  return isAbsolute && parts.length > MOST_PATH_PARTS ? `…/${parts.slice(-MOST_PATH_PARTS).join('/')}` : path;
}

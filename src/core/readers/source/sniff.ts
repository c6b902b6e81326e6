// Cheap tests that keep the parsers from being loaded. They import nothing, so the editor can run them at once.

export const SOURCE_FILE = /\.(?:[cm]?[jt]s|[jt]sx|py)$/i;
export const MOST_SOURCE_CHARACTERS = 500_000;

const NAMES_CLAUDE = /anthropic|claude|bedrock|cache_?control|cachePoint/i;
const SDK_CALL =
  /\bmessages\s{0,40}(?:\.with_\w+_response)?\.(?:create|stream|parse|tool_?[rR]unner)\b|\b(?:generate|stream)(?:Text|Object)\s?[(<]|\.converse(?:_stream|Stream)?\b|\bConverse(?:Stream)?Command\(|\bToolLoopAgent\(/;
const NAMES_LANGCHAIN = /langchain/;
const LANGCHAIN_CALL = /\.a?(?:invoke|stream)\(/;
const MINIFIED_LINE_CHARACTERS = 400;

/** Matches each call in this text that may send a request. */
export function sendPatternFor(text: string): RegExp {
  return new RegExp(NAMES_LANGCHAIN.test(text) ? `${SDK_CALL.source}|${LANGCHAIN_CALL.source}` : SDK_CALL.source, 'g');
}

/** It may accept a file that builds no request. */
export function mayBuildRequest(text: string): boolean {
  return NAMES_CLAUDE.test(text) && sendPatternFor(text).test(text);
}

/** Goes by the mean length of a line, since a hand-written file may hold one long prompt on a line. */
export function isMinified(text: string): boolean {
  return text.length > 20_000 && text.length / text.split('\n').length > MINIFIED_LINE_CHARACTERS;
}

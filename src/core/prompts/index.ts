import { readTranscript } from '../formats';
import { looksLikeTranscript } from '../sniff';
import type { Transcript } from '../transcript';
import { DIALECTS, PLAIN_PROMPT } from './dialects';
import { readPrompt } from './read-prompt';

/**
 * Reads any file that Prefix Lens knows. Prompt files go by their name, since their content is free text; plain text
 * counts as a prompt only if `isPrompt` says so. Throws a `ReadError`.
 */
export function readDocument(text: string, fileName: string, isPrompt = false): Transcript {
  const dialect = DIALECTS.find((candidate) => candidate.fileName.test(fileName));
  if (dialect) return readPrompt(text, dialect);
  return isPrompt && !looksLikeTranscript(text) && !/\.(json[cl]?|ndjson|har)$/i.test(fileName)
    ? readPrompt(text, PLAIN_PROMPT)
    : readTranscript(text);
}

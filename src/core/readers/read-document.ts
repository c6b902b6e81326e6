import type { Transcript } from '../transcript';
import { readPrompt } from './prompts/read-prompt';
import { PLAIN_PROMPT, PROMPT_SYNTAXES } from './prompts/syntaxes';
import { readTranscript } from './read-transcript';
import { looksLikeTranscript } from './sniff';

/**
 * Reads any file that Prefix Lens knows. Prompt files go by their name, since their content is free text; plain text
 * counts as a prompt only if `isPrompt` says so. Throws a `ReadError`.
 */
export function readDocument(text: string, fileName: string, isPrompt = false): Transcript {
  const syntax = PROMPT_SYNTAXES.find((candidate) => candidate.fileName.test(fileName));
  if (syntax) return readPrompt(text, syntax);
  return isPrompt && !looksLikeTranscript(text) && !/\.(json[cl]?|ndjson|har)$/i.test(fileName)
    ? readPrompt(text, PLAIN_PROMPT)
    : readTranscript(text);
}

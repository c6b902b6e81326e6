import type { Transcript } from '../transcript';
import { isEventStream } from './containers/stream';
import type { ParseDocument } from './json/retype';
import { readPrompt } from './prompts/read-prompt';
import { PLAIN_PROMPT, PROMPT_SYNTAXES } from './prompts/syntaxes';
import { readTranscript } from './read-transcript';
import { DATA_FILE, isCassette, isStampedLog, looksLikeTranscript, PLAIN_TEXT_FILE, SNIFF_CHARACTERS } from './sniff';
import { refuseUnreadLog } from './unsupported';

const REPLACEMENT_CAVEAT =
  'The text holds replacement characters (\uFFFD). If the file is in another encoding, such as Latin-1, its counts are off: save it as UTF-8.';

/**
 * Reads any file that Prefix Lens knows. Prompt files go by their name, since their content is free text; plain text
 * counts as a prompt only if `isPrompt` says so. Throws a `ReadError`.
 */
export function readDocument(text: string, fileName: string, isPrompt = false, parse?: ParseDocument): Transcript {
  const transcript = readByKind(text, fileName, isPrompt, parse);
  // In a log these are mostly what a tool printed, and were sent just so.
  if (transcript.kind === 'log' || !text.includes('\uFFFD')) return transcript;
  return { ...transcript, caveat: [transcript.caveat ?? [], REPLACEMENT_CAVEAT].flat().join(' ') };
}

function readByKind(text: string, fileName: string, isPrompt: boolean, parse: ParseDocument | undefined): Transcript {
  refuseUnreadLog({ file: fileName, text });
  const syntax = PROMPT_SYNTAXES.find((candidate) => candidate.fileName.test(fileName));
  if (syntax) return readPrompt(text, syntax);
  return isPrompt && !holdsData(text, fileName) ? readPrompt(text, PLAIN_PROMPT) : readTranscript(text, parse);
}

/** Tells a transcript that was saved under any name from a prompt that only quotes some JSON. */
function holdsData(text: string, fileName: string): boolean {
  const opening = text.slice(0, SNIFF_CHARACTERS).trimStart();
  if (
    DATA_FILE.test(fileName) ||
    opening.includes('\0') ||
    isEventStream(opening) ||
    isCassette(opening) ||
    isStampedLog(opening)
  )
    return true;
  if (/^(?:\[\s*)?\{\s*"/.test(opening) && !PLAIN_TEXT_FILE.test(fileName)) return true;
  if (!looksLikeTranscript(opening)) return false;
  if (/^(?:\[\s*)*(?:\{\s*["/]|\/[/*]|"\w+"\s*:)/.test(opening)) return true;
  // A log may open with a banner or half a line.
  const lines = opening.split('\n').filter((line) => line.trim() !== '');
  const records = lines.filter((line) => line.startsWith('{"'));
  return !/\.(md|markdown)$/i.test(fileName) && records.join('').length > lines.join('').length / 2;
}

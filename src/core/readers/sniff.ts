// Cheap tests that keep unrelated files from being parsed. They import nothing, so the editor can run them at once.

/** Skills, agents and standing instructions: text that a coding agent sends as it is. */
export const INSTRUCTION_FILE =
  /(?:(?:^|[\\/])(?:skill|agents|claude(?:\.local)?|copilot-instructions)|\.(?:agent|instructions|chatmode)|(?:^|[\\/])\.(?:claude|github)[\\/]agents[\\/][^\\/]+)\.md$/i;
const TEMPLATE_FILE = /\.(prompty|prompt|prompt\.md|prompt\.ya?ml)$/i;
/** A file that is a prompt by its name alone. */
export const PROMPT_FILE = new RegExp(`${TEMPLATE_FILE.source}|${INSTRUCTION_FILE.source}`, 'i');
export const DATA_FILE = /\.(json|jsonc|jsonl|ndjson|har|traj)$/i;
export const PLAIN_TEXT_FILE = /\.(txt|md|markdown)$/i;

/** Enough for the tools and system prompt that come before the first message. */
export const SNIFF_CHARACTERS = 1_000_000;

const TELLTALE =
  /\\?"role\\?"\s*:\s*\\?"(?:user|assistant|system|model|developer)\\?"|"(?:parentUuid|custom_id|max_tokens|session_meta)"|"(?:Human|AI)Message"|"type"\s*:\s*"(?:message|response_item)"|"type"\s*:\s*"human"|\/v1\/messages/i;

/** May say yes to a file that is none, but not no to one that is. */
export function looksLikeTranscript(text: string): boolean {
  const opening = text.slice(0, SNIFF_CHARACTERS);
  return TELLTALE.test(opening) && /^\s*(?:[[{]|\/[/*]|"\w+"\s*:)|\n\{"/.test(opening);
}

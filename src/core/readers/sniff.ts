// Cheap tests that keep unrelated files from being parsed. They import nothing, so the editor can run them at once.

/** Skills, agents and standing instructions: text that a coding agent sends as it is. */
export const INSTRUCTION_FILE =
  /(?:(?:^|[\\/])(?:skill|agents|claude(?:\.local)?|copilot-instructions)|\.(?:agent|instructions|chatmode)|(?:^|[\\/])\.(?:claude|github)[\\/]agents[\\/][^\\/]+)\.md$/i;
const TEMPLATE_FILE = /\.(prompty|prompt|prompt\.md|prompt\.ya?ml)$/i;
/** A file that is a prompt by its name alone. */
export const PROMPT_FILE = new RegExp(`${TEMPLATE_FILE.source}|${INSTRUCTION_FILE.source}`, 'i');
/** A log that was rotated has a number or a date after its name. Claude Code logs its own calls in a `.jsonl.record`. */
export const DATA_FILE = /\.((json|jsonc|jsonl|ndjson|har|traj)([.-]\d[\d_-]*)?|jsonl\.record|gz)$/i;
/** Worth a look inside. Few YAML files are cassettes, and one may as well be a prompt. */
export const SNIFFED_FILE = new RegExp(`${DATA_FILE.source}|\\.ya?ml$`, 'i');
export const PLAIN_TEXT_FILE = /\.(txt|md|markdown)$/i;

/** Enough for the tools and system prompt that come before the first message. */
export const SNIFF_CHARACTERS = 1_000_000;

/** A key or value that request bodies, lists of messages and most logs hold. */
const TELLTALE =
  /\\?"role\\?"\s*:\s*\\?"(?:user|assistant|system|model|developer)\\?"|"(?:parentUuid|custom_id|max_tokens|session_meta)"|"(?:Human|AI)Message"|"type"\s*:\s*"(?:message|response_item)"|"type"\s*:\s*"human"|"model"\s*:\s*"(?:gpt-|o\d)|\/v1\/messages/i;

/** Keys and values of the logs and traces that may hold no `TELLTALE`. */
const TELLTALE_OF_A_RECORD =
  /"(?:num_turns|sessionID|projectHash|part_kind|responderUsername|creationDate|requestMessages|run_type|root_span_id|providerID|resourceLogs|resourceSpans|GENERATION|stopReason|tool_call_metadata|api_req_started|agent_state_changed|chat_messages|thread\.started|api_request)"|"(?:sevt_|ATIF-v|gen_ai\.|llm\.token_count)|ModelInvocationLog/;

/** CI systems and CloudWatch put the time before each line, and `aws logs tail` also the name of the stream. */
export const LINE_STAMP = /^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) (?:aws\/\S+ )?/;
const STAMPED_RECORD = new RegExp(`${LINE_STAMP.source}\\{"`, 'm');

/** Whether the lines start with a `LINE_STAMP`, and some of them hold a JSON record. */
export function isStampedLog(opening: string): boolean {
  return LINE_STAMP.test(opening) && STAMPED_RECORD.test(opening);
}

/** A VCR cassette in YAML. */
export function isCassette(text: string): boolean {
  const firstKey = /^(?!version:)[^\s#%-].*/m.exec(text.slice(0, 1000))?.[0] ?? '';
  return /^(http_)?interactions:\s*$/.test(firstKey);
}

/** It may accept a file that is no transcript, but must never turn a transcript away. */
export function looksLikeTranscript(text: string): boolean {
  const opening = text.slice(0, SNIFF_CHARACTERS);
  if (isCassette(opening) || isStampedLog(opening)) return true;
  return (
    (TELLTALE.test(opening) || TELLTALE_OF_A_RECORD.test(opening)) &&
    /^\s*(?:[[{]|\/[/*]|"\w+"\s*:)|\n\{"/.test(opening)
  );
}

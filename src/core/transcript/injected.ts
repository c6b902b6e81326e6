import type { Source } from './source';

/** A stretch of a user message or a tool result that the client wrote, not the person or the tool. */
export interface Injection {
  readonly kind: 'instructions' | 'skill' | 'reminder' | 'command' | 'summary';
  /** The file, the skill, the command or the opening words. */
  readonly subject: string;
  readonly startIndex: number;
  readonly endIndex: number;
}

/** Text that a client logs beside the messages, and sends inside wording that it does not log. */
export interface Attachment extends Pick<Injection, 'kind' | 'subject'> {
  readonly text: string;
  readonly source: Source;
}

const [REMINDER_START, REMINDER_END] = ['<system-reminder>', '</system-reminder>'];
const INSTRUCTION_FILE = /^Contents of ([^\n]{1,300}?) \([^\n]{0,200}\):$/gm;
const OPENING_CHARACTERS = 400;

/** How agents open a whole message of their own. The subject is the pattern's first group, or else the label. */
const OPENINGS: readonly (readonly [pattern: RegExp, kind: Injection['kind'], label: string])[] = [
  [/^Base directory for this skill: [^\n]*?([^/\\\n]+)$/m, 'skill', 'A skill'],
  [/^# (AGENTS\.md) instructions/, 'instructions', ''],
  [/^<skills_instructions>/, 'skill', 'The list of skills'],
  [/^<(?:session|loaded)_context>/, 'instructions', 'GEMINI.md and the workspace'],
  [/^(?:<summary>)?<state_snapshot>/, 'summary', 'Summary'],
  [/^<user_instructions>/, 'instructions', 'AGENTS.md'],
  [/^<command-(?:name|message)>\/?([^<\s]+)/, 'command', ''],
  [/^(?:<local-command-|<bash-|Caveat: The messages below were generated)/, 'command', 'Output and notes'],
  [/^This session is being continued from a previous conversation/, 'summary', 'Summary'],
  [
    /^<(environment_context|environment_details|task-notification|ide_[a-z_]+|permissions instructions)>/,
    'reminder',
    '',
  ],
  [/^\[Request interrupted by user/, 'reminder', 'Request interrupted'],
];

/** In order and without overlap. */
export function injectionsIn(text: string): Injection[] {
  const opening = text.slice(0, OPENING_CHARACTERS).trimStart();
  for (const [pattern, kind, label] of OPENINGS) {
    const match = pattern.exec(opening);
    if (match?.index === 0) return [{ kind, subject: match[1] ?? label, startIndex: 0, endIndex: text.length }];
  }
  const reminders = remindersIn(text);
  return reminders.length > 0 ? reminders : listsIn(text);
}

/** How Claude Code heads each list that it sends. */
const LISTS: readonly (readonly [heading: string, kind: Injection['kind'], subject: string])[] = [
  ['The following skills are available', 'skill', 'The list of skills'],
  ['Available agent types', 'reminder', 'The list of subagents'],
  ['The following deferred tools are', 'reminder', 'The list of tools to load'],
];

/** Lists that share one message with other text. Each ends at a blank line that no further entry follows. */
function listsIn(text: string): Injection[] {
  const lined = `\n${text}`;
  const lists = LISTS.map(([heading, kind, subject]) => ({ kind, subject, startIndex: lined.indexOf(`\n${heading}`) }))
    .filter(({ startIndex }) => startIndex >= 0)
    .sort((a, b) => a.startIndex - b.startIndex);
  return lists.map((list, rank) => {
    const rest = text.slice(list.startIndex, lists[rank + 1]?.startIndex);
    return { ...list, endIndex: list.startIndex + (/\n\n(?!- )/.exec(rest)?.index ?? rest.length) };
  });
}

/** Only a tag at the start of a line counts, since code and prose also mention it. */
export function remindersIn(text: string): Injection[] {
  const found: Injection[] = [];
  for (let start = text.indexOf(REMINDER_START); start >= 0; start = text.indexOf(REMINDER_START, start + 1)) {
    if (start > 0 && text[start - 1] !== '\n' && start !== found.at(-1)?.endIndex) continue;
    const close = text.indexOf(REMINDER_END, start);
    if (close < 0) break;
    found.push(...splitReminder(text.slice(start, close + REMINDER_END.length), start));
    start = close;
  }
  return found;
}

/** One reminder may carry several instruction files, each under a heading of its own. */
function splitReminder(reminder: string, offset: number): Injection[] {
  const [subject = ''] = /[^\n.:]{1,80}/.exec(reminder.slice(REMINDER_START.length).trimStart()) ?? [];
  const list = LISTS.find(([heading]) => subject.startsWith(heading));
  const starts = [
    { kind: list?.[1] ?? 'reminder', subject: list?.[2] ?? subject, index: 0 },
    ...[...reminder.matchAll(INSTRUCTION_FILE)].map(
      ({ 1: file = '', index }) => ({ kind: 'instructions', subject: file, index }) as const,
    ),
  ];
  return starts.map(({ index, ...named }, rank) => ({
    ...named,
    startIndex: offset + index,
    endIndex: offset + (starts[rank + 1]?.index ?? reminder.length),
  }));
}

/** What is left of a text without these stretches. */
export function withoutInjections(text: string, injections: readonly Injection[]): string {
  const kept = injections.map(({ startIndex }, rank) => text.slice(injections[rank - 1]?.endIndex ?? 0, startIndex));
  return kept.join('') + text.slice(injections.at(-1)?.endIndex ?? 0);
}

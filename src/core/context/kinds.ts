/** What a prompt is made of, in the order in which a chart stacks it. */
export const PART_KINDS = [
  'not-in-log',
  'framing',
  'tool-definition',
  'system',
  'injected',
  'user',
  'media',
  'assistant',
  'thinking',
  'tool-call',
  'tool-result',
] as const;

export type PartKind = (typeof PART_KINDS)[number];

/** What each kind is, for someone who has not met it. */
export const PART_HINTS: Readonly<Record<PartKind, string>> = {
  'not-in-log': 'Text that was billed but is not in this file, such as the system prompt and the tools.',
  framing: 'Instructions and markup that the API puts around what you send.',
  'tool-definition': 'The name, description and schema of each tool, sent with every request.',
  system: 'The instructions that come before the conversation.',
  injected: 'Instruction files, skills, reminders and summaries that the program put into the conversation.',
  user: 'What the user wrote.',
  media: 'Images and documents in messages. Those that a tool returned count as its result.',
  assistant: 'What the model wrote earlier, sent back with each later request.',
  thinking: "The model's earlier reasoning, sent back and billed at its full length.",
  'tool-call': 'The arguments that the model gave to tools, such as the text of an edit.',
  'tool-result': 'What tools returned, such as files and the output of commands.',
};

export const PART_TITLES: Readonly<Record<PartKind, string>> = {
  'not-in-log': 'Not in the log',
  framing: 'Added by the API',
  'tool-definition': 'Tool definitions',
  system: 'System prompt',
  injected: 'Instructions and reminders',
  user: 'User messages',
  media: 'Images and documents',
  assistant: 'Earlier replies',
  thinking: 'Earlier thinking',
  'tool-call': 'Tool calls',
  'tool-result': 'Tool results',
};

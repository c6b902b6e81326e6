import type { FramingId } from '../../model';
import type { MessageEdges } from '../../text-counter';

/** The tokens that the API puts around a request's parts. All measured from billed requests; none is published. */
export interface Framing {
  readonly edges: MessageEdges;
  /** Once per request; it covers the first user message. */
  readonly base: number;
  /** The part of `base` that follows the last block, and so is never cached. */
  readonly trailer: number;
  readonly system: number;
  readonly systemWithTools: number;
  readonly laterUserMessage: number;
  readonly messageWithCalls: number;
  readonly anyCall: number;
  readonly argument: number;
  readonly secondCall: number;
  readonly furtherCall: number;
  readonly emptyResult: number;
  readonly errorResult: number;
  readonly textAfterResults: number;
  readonly thinkingBlock: number;
  readonly thinkingEnabled: number;
  readonly outputSchema: number;
  readonly bashTool: number;
  readonly textEditorTool: number;
  readonly document: number;
  readonly citationPrompt: number;
  readonly deferredTools: number;
  /** The part of the tool instructions that comes before the system prompt; null where no split has been seen. */
  readonly leadingToolPrompt: number | null;
}

const CLAUDE_4: Framing = {
  edges: { trim: false, head: true },
  base: 7,
  trailer: 3,
  system: 0,
  systemWithTools: 1,
  laterUserMessage: 6,
  messageWithCalls: 39,
  anyCall: 1,
  argument: 15,
  secondCall: 61,
  furtherCall: 36,
  emptyResult: 14,
  errorResult: 8,
  textAfterResults: 5,
  thinkingBlock: 8,
  thinkingEnabled: 29,
  outputSchema: 120,
  bashTool: 244,
  textEditorTool: 745,
  document: 38,
  citationPrompt: 525,
  deferredTools: 0,
  leadingToolPrompt: 180,
};

const CLAUDE_4_7: Framing = {
  ...CLAUDE_4,
  base: 11,
  trailer: 6,
  system: 1,
  laterUserMessage: 10,
  messageWithCalls: 41,
  argument: 19,
  emptyResult: 18,
  textAfterResults: 9,
  thinkingEnabled: 0,
  outputSchema: 150,
  bashTool: 325,
  textEditorTool: 974,
  document: 48,
  citationPrompt: 750,
  deferredTools: 93,
  leadingToolPrompt: null,
};

const CLAUDE_4_8: Framing = {
  ...CLAUDE_4_7,
  edges: { trim: false, head: false },
  base: 6,
  trailer: 2,
  laterUserMessage: 4,
  messageWithCalls: 24,
  anyCall: 0,
  errorResult: 6,
  textAfterResults: 2,
};

const CLAUDE_5: Framing = { ...CLAUDE_4_8, edges: { trim: true, head: false } };

export const FRAMINGS: Readonly<Record<FramingId, Framing>> = {
  '4': CLAUDE_4,
  '4.6': { ...CLAUDE_4, system: 1 },
  '4.7': CLAUDE_4_7,
  '4.8': CLAUDE_4_8,
  '5': CLAUDE_5,
  '5.5': { ...CLAUDE_5, base: 8, trailer: 4, textAfterResults: 4 },
};

/** The same on every model, as far as it has been measured. */
export const FIXED_FRAMING = {
  namedToolChoice: 2,
  serialToolPrompt: 288,
  taskBudget: 35,
  image: 3,
  imageInResult: 10,
  pdfPage: 1800,
} as const;

/**
 * Built-in tools by the start of their type, on the old tokenizer. The toolsets follow from published sizes; the
 * rest are typical of billed requests, and vary with the tool's version.
 */
export const BUILT_IN_TOOL_TOKENS: Readonly<Record<string, number>> = {
  browser_toolset: 4850,
  computer_toolset: 3250,
  computer: 1320,
  code_execution: 1450,
  memory: 1075,
  tool_search: 180,
  web_fetch: 520,
  web_search: 1690,
};

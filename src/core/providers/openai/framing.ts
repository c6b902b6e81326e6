// What the API adds around the text. None of it is published: the figures are fitted to recorded requests.
import { asObject, nameIn, type Request } from '../../transcript';
import type { Model } from '../model';
import { NO_TOKENS, type Size } from '../slot';
import type { TextCounter } from '../text-counter';

/** Three open a message and one closes it. A breakpoint falls before the closing one, so that counts with what follows. */
export const MESSAGE_TOKENS = 4;

export interface Framing {
  /** The last message's closing token, and the opening of the reply. */
  readonly trailer: number;
  /** Once, where there are tools. */
  readonly tools: number;
  /** The tools go at the end of the first system message, if there is one, which saves opening another. */
  readonly toolsInSystem?: number;
  readonly requiredTool: number;
  /** A call and its result together. */
  readonly call: number;
  readonly assistantMessage: number;
}

const GPT_4 = { trailer: 4, requiredTool: 0, assistantMessage: 0 };
const GPT_5 = { trailer: 3, requiredTool: 0, assistantMessage: 0 };
const FRAMINGS = {
  gpt4Chat: { ...GPT_4, tools: 15, toolsInSystem: 11, call: 13 },
  gpt4Responses: { ...GPT_4, tools: 9, toolsInSystem: 9, requiredTool: 10, call: 12 },
  chat: { ...GPT_5, tools: 97, call: 18 },
  responses: { ...GPT_5, tools: 15, call: 20, assistantMessage: 2 },
} satisfies Record<string, Framing>;

/** A request that was not written for Chat Completions is taken to go to Responses. */
export function isChat({ native }: Pick<Request, 'native'>): boolean {
  return native?.api === 'openai-chat';
}

export function framingOf({ vendor, generation }: Model, request: Pick<Request, 'native'>): Framing {
  if (vendor === 'openai' && generation < 5) return isChat(request) ? FRAMINGS.gpt4Chat : FRAMINGS.gpt4Responses;
  return isChat(request) && vendor === 'openai' ? FRAMINGS.chat : FRAMINGS.responses;
}

const UNRENDERED_KEYS = new Set(['required', 'additionalProperties', '$schema']);

/** An output schema goes into the system message, or opens one. */
export function schemaSizeOf(format: unknown, { tools, system }: Request, model: Model, counter: TextCounter): Size {
  const { name, schema } = asObject(asObject(format).json_schema ?? format);
  if (schema === undefined) return NO_TOKENS;
  const json = JSON.stringify(schema, (key, value: unknown) => (UNRENDERED_KEYS.has(key) ? undefined : value));
  const opening = 2 + (tools.length + system.length === 0 ? MESSAGE_TOKENS : 0);
  return {
    tokens: counter.count(nameIn(name), model.family) + counter.count(json, model.family) + opening,
    caveat: 'How the API renders an output schema is not published.',
  };
}

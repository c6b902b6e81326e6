import { asObject, isObject, type JsonObject, type Source, within } from '../../transcript';
import { aiSdk } from './ai-sdk';
import { anthropic } from './anthropic';
import { cline } from './cline';
import { converse } from './converse';
import type { Conversation, Dialect } from './dialect';
import { itemsOf } from '../json/items';
import { gemini } from './gemini';
import { langChain } from './langchain';
import { openAiChat } from './openai-chat';
import { openAiResponses } from './openai-responses';

/** The first that the messages show wins, so the more particular come first. */
const DIALECTS: readonly Dialect[] = [
  cline,
  langChain,
  aiSdk,
  converse,
  gemini,
  openAiResponses,
  openAiChat,
  anthropic,
];

const LIST_KEYS = ['messages', 'contents', 'input', 'history', 'data'];

export function dialectOfMessages(body: JsonObject, messages: readonly JsonObject[]): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.shows(body, messages));
}

function listKeyOf(value: unknown): string | undefined {
  return LIST_KEYS.find((key) => Array.isArray(asObject(value)[key]));
}

function listOf(value: unknown): unknown {
  return isObject(value) ? value[listKeyOf(value) ?? 'messages'] : value;
}

/** Of a request body or a bare list of messages. */
export function dialectOf(value: unknown): Dialect | undefined {
  const list = listOf(value);
  return dialectOfMessages(asObject(value), Array.isArray(list) ? list.map(asObject) : []);
}

export function conversationOf(value: unknown, source: Source): Conversation {
  const key = listKeyOf(value);
  let messages: Conversation['messages'] | undefined;
  return {
    body: asObject(value),
    source,
    // A body for the Messages API is read without them.
    get messages() {
      return (messages ??= itemsOf(listOf(value), key ? within(source, key) : source));
    },
  };
}

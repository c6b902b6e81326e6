import { asArray, asObject, EMPTY_REQUEST, historyOf, isObject, type JsonObject, within } from '../transcript';
import { type Format, recordFormat } from './format';
import { readBody, readMessages } from './messages-body';

const WRAPPER_KEYS = ['body', 'params', 'request'];

function isMessage(value: unknown): boolean {
  return isObject(value) && typeof value.role === 'string' && 'content' in value;
}

export function isMessagesBody(value: unknown): value is JsonObject {
  if (!isObject(value) || !('messages' in value)) return false;
  // Malformed `messages` beside a model is a request that the API rejects, not some other kind of file.
  return asArray(value.messages).some(isMessage) || (typeof value.model === 'string' && 'max_tokens' in value);
}

function wrapperKeyOf(record: unknown): string | undefined {
  return WRAPPER_KEYS.find((key) => isMessagesBody(asObject(record)[key]));
}

export const anthropicMessages: Format = recordFormat(
  'anthropic-messages',
  'body',
  (record) => isMessagesBody(record) || wrapperKeyOf(record) !== undefined,
  (record, source) => {
    const key = isMessagesBody(record) ? undefined : wrapperKeyOf(record);
    return key ? readBody(asObject(asObject(record)[key]), within(source, key)) : readBody(asObject(record), source);
  },
);

export const messageArray: Format = recordFormat(
  'message-array',
  'body',
  (record) => asArray(record).filter(isMessage).length * 2 > asArray(record).length,
  (record, source) => ({ ...EMPTY_REQUEST, history: historyOf(readMessages(record, source)), source }),
);

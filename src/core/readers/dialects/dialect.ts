import { asArray, asObject, type Call, type JsonObject, type Reply, type Source } from '../../transcript';
import type { Item } from '../json/embedded-json';

/** A list of messages with what surrounds it. A bare list has an empty `body`. */
export interface Conversation {
  readonly body: JsonObject;
  readonly source: Source;
  readonly messages: readonly Item<JsonObject>[];
  /** The messages were sent together, so any usage on them is that of earlier calls. */
  readonly isOneRequest?: true;
}

/** One vendor's or framework's way of writing messages. */
export interface Dialect {
  readonly id: string;
  readonly caveat?: string;
  shows(body: JsonObject, messages: readonly JsonObject[]): boolean;
  /** One call, or one for each reply where the messages carry their own usage. */
  read(conversation: Conversation): Call[];
  readReply?(response: JsonObject, source: Source): Reply;
}

/** Whether any part in a message's `key` list passes `test`. */
export function hasPart(
  messages: readonly JsonObject[],
  test: (part: JsonObject) => boolean,
  key = 'content',
): boolean {
  return messages.some((message) => asArray(message[key]).some((part) => test(asObject(part))));
}

export function roleOf({ role }: JsonObject): string {
  return typeof role === 'string' ? role.toLowerCase() : '';
}

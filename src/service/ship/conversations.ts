import type { Draft } from '../../core/policies/policy';
import { readBody, readMessage } from '../../core/readers/dialects/messages-body';
import {
  asArray,
  type Call,
  type History,
  historyOf,
  type JsonObject,
  prefixOf,
  type Request,
} from '../../core/transcript';
import { conversationKeyOf } from '../record';

/** Bounds the memory of a server that has many conversations going. */
const MOST_KEPT_CHARACTERS = 32_000_000;
const MOST_CONVERSATIONS = 1000;

type Run = (call: Call) => Draft;

interface Conversation {
  readonly messages: readonly unknown[];
  readonly history: History;
  readonly run: Run;
  readonly characters: number;
}

/**
 * Remembers the last request of recent conversations, so that the next one costs a policy only its new messages.
 * It changes no result: a conversation that it has lost or mistaken is worked out from the first message that differs.
 */
export class Conversations {
  /** The least recently used comes first. */
  private readonly byKey = new Map<number, Conversation>();
  private characters = 0;

  constructor(private readonly createRun: () => Run) {}

  /** `characters` is the size of the body's text. */
  read(body: JsonObject, characters: number): { request: Request; run: Run; forget: () => void } {
    const [key, messages] = [conversationKeyOf(body), asArray(body.messages)];
    const known = this.byKey.get(key);
    let sharedLength = 0;
    while (sharedLength < messages.length && isSameJson(messages[sharedLength], known?.messages[sharedLength]))
      sharedLength++;
    const added = messages.slice(sharedLength);
    const history = historyOf(
      added.map((message) => readMessage(message)),
      prefixOf(known?.history ?? null, sharedLength),
    );
    // A run holds on to the longest history that it has seen, which `characters` would no longer count.
    const run = known && known.messages.length <= messages.length ? known.run : this.createRun();
    // The history holds the earlier copies, so keeping the new ones as well would double the memory.
    this.keep(key, {
      messages: [...(known?.messages.slice(0, sharedLength) ?? []), ...added],
      history,
      run,
      characters,
    });
    return { request: { ...readBody({ ...body, messages: [] }), history }, run, forget: () => this.forget(key) };
  }

  private keep(key: number, conversation: Conversation): void {
    this.forget(key);
    this.characters += conversation.characters;
    for (const oldest of this.byKey.keys()) {
      if (this.characters <= MOST_KEPT_CHARACTERS && this.byKey.size < MOST_CONVERSATIONS) break;
      this.forget(oldest);
    }
    this.byKey.set(key, conversation);
  }

  private forget(key: number): void {
    this.characters -= this.byKey.get(key)?.characters ?? 0;
    this.byKey.delete(key);
  }
}

/** The order of keys counts, as it does to the cache. */
export function isSameJson(one: unknown, other: unknown): boolean {
  if (typeof one !== 'object' || typeof other !== 'object' || !one || !other) return one === other;
  const [keys, otherKeys] = [Object.keys(one), Object.keys(other)];
  return (
    Array.isArray(one) === Array.isArray(other) &&
    keys.length === otherKeys.length &&
    keys.every((key, at) => key === otherKeys[at] && isSameJson((one as JsonObject)[key], (other as JsonObject)[key]))
  );
}

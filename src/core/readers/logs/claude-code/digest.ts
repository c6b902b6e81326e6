import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import {
  type History,
  historyFold,
  isObject,
  type JsonObject,
  type Message,
  messagesOf,
  prefixOf,
  renderBlock,
  sortKeys,
} from '../../../transcript';

type Sha = ReturnType<typeof sha256.create>;

/** Compact JSON with sorted keys. */
function canonical(value: unknown): string {
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value) text += (text && ',') + canonical(item);
    return `[${text}]`;
  }
  if (!isObject(value)) return JSON.stringify(value ?? null);
  for (const key of sortKeys(Object.keys(value))) text += (text && ',') + memberOf(value, key);
  return `{${text}}`;
}

function memberOf(object: JsonObject, key: string): string {
  return `${JSON.stringify(key)}:${canonical(object[key])}`;
}

function withMessage(sha: Sha, { role, blocks, extra }: Message, index: number): Sha {
  return sha.update((index > 0 ? ',' : '') + canonical({ role, content: blocks.map(renderBlock), ...extra }));
}

export function digestOfMessage(message: Message): string {
  return bytesToHex(withMessage(sha256.create(), message, 0).digest());
}

/** All of a body but its messages. */
export interface Frame {
  readonly opening: string;
  /** Each request repeats the one before, so the hash's state is kept after every message. */
  readonly stateAfter: (history: History) => Sha;
  readonly ending: Uint8Array;
}

/** `rest` is the body without its messages. */
export function frameOf(rest: JsonObject, previous: Frame | undefined): Frame {
  const membersOf = (isWanted: (key: string) => boolean): string[] =>
    sortKeys(Object.keys(rest).filter(isWanted)).map((key) => memberOf(rest, key));
  const opening = `{${[...membersOf((key) => key < 'messages'), '"messages":['].join(',')}`;
  const ending = new TextEncoder().encode(`${[']', ...membersOf((key) => key > 'messages')].join(',')}}`);
  if (previous?.opening === opening) return { ...previous, ending };
  const stateAfter = historyFold<Sha>(sha256.create().update(opening), (sha, node) =>
    withMessage(sha.clone(), node.message, node.length - 1),
  );
  return { opening, stateAfter, ending };
}

/** `marked` is `bare` with markers from `sharedLength` on. */
export function digestOfBody(frame: Frame, bare: History, marked: History, sharedLength: number): string {
  const sha = frame.stateAfter(prefixOf(bare, sharedLength)).clone();
  messagesOf(marked, sharedLength).forEach((message, index) => withMessage(sha, message, sharedLength + index));
  return bytesToHex(sha.update(frame.ending).digest());
}

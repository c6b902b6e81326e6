import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { remembered } from '../../../remembered';
import {
  type History,
  historyFold,
  isObject,
  type JsonObject,
  type Message,
  messagesOf,
  prefixOf,
  renderBlock,
} from '../../../transcript';

/** Compact JSON with sorted keys. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalItem).join(',')}]`;
  return isObject(value) ? `{${membersOf(value).join(',')}}` : JSON.stringify(value ?? null);
}

/** Every request lists the same tools again. */
const textByTool = new WeakMap<JsonObject, string>();

function canonicalItem(item: unknown): string {
  return isObject(item) && 'input_schema' in item
    ? remembered(textByTool, item, () => canonical(item))
    : canonical(item);
}

function membersOf(object: JsonObject, isWanted: (key: string) => boolean = () => true): string[] {
  const keys = Object.keys(object).filter(isWanted).sort();
  return keys.map((key) => `${JSON.stringify(key)}:${canonical(object[key])}`);
}

function messageText({ role, blocks, extra }: Message): string {
  return canonical({ role, content: blocks.map(renderBlock), ...extra });
}

export function digestOfMessage(message: Message): string {
  return bytesToHex(sha256.create().update(messageText(message)).digest());
}

/** `rest` is the body without its messages; `marked` is `bare` with markers from `sharedLength` on. */
export type DigestBody = (rest: JsonObject, bare: History, marked: History, sharedLength: number) => string;

type Sha = ReturnType<typeof sha256.create>;

/** Each request repeats the one before, so the hash's state is kept after every message. */
export function createBodyDigest(): DigestBody {
  const withMessage = (sha: Sha, message: Message, index: number): Sha =>
    sha.update((index > 0 ? ',' : '') + messageText(message));
  let latest: { opening: string; stateOf: (history: History) => Sha } | undefined;
  return (rest, bare, marked, sharedLength) => {
    const opening = `{${[...membersOf(rest, (key) => key < 'messages'), '"messages":['].join(',')}`;
    if (latest?.opening !== opening) {
      const stateOf = historyFold<Sha>(sha256.create().update(opening), (sha, node) =>
        withMessage(sha.clone(), node.message, node.length - 1),
      );
      latest = { opening, stateOf };
    }
    const sha = latest.stateOf(prefixOf(bare, sharedLength)).clone();
    messagesOf(marked, sharedLength).forEach((message, index) => withMessage(sha, message, sharedLength + index));
    return bytesToHex(sha.update(`${[']', ...membersOf(rest, (key) => key > 'messages')].join(',')}}`).digest());
  };
}

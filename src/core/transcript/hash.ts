import { TextMemo } from '../text-memo';
import { isObject } from './json';

/** 53 bits, so that a hash is an ordinary number and a Map key. */
export type Hash = number;

const TWO_TO_32 = 2 ** 32;
const LEAST_ENCODED_CHARACTERS = 256;
const [encoder, bytes] = [new TextEncoder(), new Uint8Array(16_384)];

type State = readonly [low: number, high: number];

/** What each text last made of a hasher, so that one that comes again in the same place need not be read. */
export type HashedTexts = TextMemo<{ readonly text: string; step?: { readonly from: State; readonly to: State } }>;

export function rememberHashedTexts(): HashedTexts {
  return new TextMemo((text) => ({ text }));
}

export class Hasher {
  private low = 0x3c6ef372;
  private high = 0x1f83d9ab;

  constructor(private readonly hashed?: HashedTexts) {}

  word(word: number): this {
    const low = Math.imul(this.low ^ word, 0x9e3779b1);
    const high = Math.imul(this.high ^ word, 0x85ebca77);
    this.low = (low << 13) | (low >>> 19);
    this.high = ((high << 17) | (high >>> 15)) ^ low;
    return this;
  }

  hash(hash: Hash): this {
    return this.word(hash | 0).word((hash / TWO_TO_32) | 0);
  }

  text(text: string): this {
    const entry = this.hashed?.entryOf(text);
    if (!entry) return this.characters(text);
    if (entry.step?.from[0] !== this.low || entry.step.from[1] !== this.high) {
      const from: State = [this.low, this.high];
      this.characters(text);
      entry.step = { from, to: [this.low, this.high] };
    }
    [this.low, this.high] = entry.step.to;
    return this;
  }

  json(value: unknown, keyOrder: 'as-written' | 'sorted'): this {
    if (typeof value === 'string') return this.word(1).text(value);
    if (Array.isArray(value)) {
      this.word(2).word(value.length);
      for (const item of value) this.json(item, keyOrder);
      return this;
    }
    if (!isObject(value)) return this.word(3).text(JSON.stringify(value ?? null));
    const keys = keyOrder === 'sorted' ? sortKeys(Object.keys(value)) : Object.keys(value);
    this.word(4).word(keys.length);
    for (const key of keys) this.text(key).json(value[key], keyOrder);
    return this;
  }

  private characters(text: string): this {
    const paired = text.length & ~1;
    for (let index = this.asciiOpening(text); index < paired; index += 2) {
      this.word(text.charCodeAt(index) | (text.charCodeAt(index + 1) << 16));
    }
    if (paired < text.length) this.word(text.charCodeAt(paired));
    return this.word(text.length);
  }

  /** Mixes in as much of a long text as is ASCII, and returns how much. Bytes are read twice as fast as characters. */
  private asciiOpening(text: string): number {
    let done = 0;
    while (text.length - done >= LEAST_ENCODED_CHARACTERS) {
      const length = Math.min(bytes.length, (text.length - done) & ~1);
      const { read, written } = encoder.encodeInto(text.slice(done, done + length), bytes);
      if (read !== length || written !== length) break;
      this.bytePairs(length);
      done += length;
    }
    return done;
  }

  /** `word` for each two of `bytes`, spelt out on local variables: nearly all of a log passes through this loop. */
  private bytePairs(length: number): void {
    let low = this.low | 0;
    let high = this.high | 0;
    for (let index = 0; index < length; index += 2) {
      const word = (bytes[index] as number) | ((bytes[index + 1] as number) << 16);
      const mixed = Math.imul(low ^ word, 0x9e3779b1);
      high = Math.imul(high ^ word, 0x85ebca77);
      low = (mixed << 13) | (mixed >>> 19);
      high = ((high << 17) | (high >>> 15)) ^ mixed;
    }
    this.low = low;
    this.high = high;
  }

  finish(): Hash {
    this.word(0x5be0cd19).word(0x510e527f);
    return (this.high >>> 11) * TWO_TO_32 + (this.low >>> 0);
  }
}

export function chainHash(previous: Hash, next: Hash): Hash {
  return new Hasher().hash(previous).hash(next).finish();
}

export function hashText(text: string): Hash {
  return new Hasher().text(text).finish();
}

export function hashValue(value: unknown): Hash {
  return new Hasher().json(value, 'sorted').finish();
}

/** Sorts in place. Most objects have two or three keys, for which setting up the built-in sort costs more than sorting. */
export function sortKeys(keys: string[]): string[] {
  if (keys.length > 8) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let index = next;
    for (; index > 0 && (keys[index - 1] as string) > key; index--) keys[index] = keys[index - 1] as string;
    keys[index] = key;
  }
  return keys;
}

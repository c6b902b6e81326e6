import { isObject } from './json';

/** 53 bits, so that a hash is an ordinary number and a Map key. */
export type Hash = number;

const TWO_TO_32 = 2 ** 32;

export class Hasher {
  private low = 0x3c6ef372;
  private high = 0x1f83d9ab;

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
    const paired = text.length & ~1;
    // `word`, spelt out on local variables: every character of a log passes through this loop.
    let low = this.low | 0;
    let high = this.high | 0;
    for (let index = 0; index < paired; index += 2) {
      const word = text.charCodeAt(index) | (text.charCodeAt(index + 1) << 16);
      const mixed = Math.imul(low ^ word, 0x9e3779b1);
      high = Math.imul(high ^ word, 0x85ebca77);
      low = (mixed << 13) | (mixed >>> 19);
      high = ((high << 17) | (high >>> 15)) ^ mixed;
    }
    this.low = low;
    this.high = high;
    if (paired < text.length) this.word(text.charCodeAt(paired));
    return this.word(text.length);
  }

  json(value: unknown, keyOrder: 'as-written' | 'sorted'): this {
    if (typeof value === 'string') return this.word(1).text(value);
    if (Array.isArray(value)) {
      this.word(2).word(value.length);
      for (const item of value) this.json(item, keyOrder);
      return this;
    }
    if (!isObject(value)) return this.word(3).text(JSON.stringify(value ?? null));
    const keys = keyOrder === 'sorted' ? Object.keys(value).sort() : Object.keys(value);
    this.word(4).word(keys.length);
    for (const key of keys) this.text(key).json(value[key], keyOrder);
    return this;
  }

  finish(): Hash {
    this.word(0x5be0cd19).word(0x510e527f);
    return (this.high >>> 11) * TWO_TO_32 + (this.low >>> 0);
  }
}

export function chainHash(previous: Hash, next: Hash): Hash {
  return new Hasher().hash(previous).hash(next).finish();
}

export function hashValue(value: unknown): Hash {
  return new Hasher().json(value, 'sorted').finish();
}

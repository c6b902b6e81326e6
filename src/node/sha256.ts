// The build puts this in the place of @noble/hashes, which the core uses and which is several times slower.
import { createHash, type Hash } from 'node:crypto';

class Sha256 {
  constructor(private readonly hash: Hash) {}

  update(content: string | Uint8Array): this {
    this.hash.update(content);
    return this;
  }

  clone(): Sha256 {
    return new Sha256(this.hash.copy());
  }

  digest(): Uint8Array {
    return this.hash.digest();
  }
}

export const sha256 = { create: (): Sha256 => new Sha256(createHash('sha256')) };

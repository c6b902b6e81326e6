import type { Hash } from './hash';

/**
 * A map from hashes. A `Map` boxes each such key and hashes it again, which makes it several times slower, and a
 * replay looks up every block that it lays out. Entries lie in the order in which they came, as replays ask for them.
 */
export class HashMap<Value> {
  // Entry 0 stands for none.
  private readonly keys: Hash[] = [NaN];
  private readonly values: (Value | undefined)[] = [undefined];
  /** The number of an entry stands at the first free place from the one that its key's lowest bits name. */
  private numbers: Int32Array;

  constructor(expectedSize = 4) {
    this.numbers = new Int32Array(2 ** Math.ceil(Math.log2(4 * Math.max(1, expectedSize))));
  }

  get size(): number {
    return this.keys.length - 1;
  }

  hashes(): Float64Array {
    return new Float64Array(this.keys.slice(1));
  }

  get(key: Hash): Value | undefined {
    return this.values[this.numbers[this.placeOf(key)] as number];
  }

  set(key: Hash, value: Value): void {
    const place = this.placeOf(key);
    this.values[(this.numbers[place] ||= this.keys.push(key) - 1)] = value;
    if (this.size * 4 > this.numbers.length) this.grow();
  }

  private placeOf(key: Hash): number {
    const { keys, numbers } = this;
    const mask = numbers.length - 1;
    let place = key & mask;
    while (numbers[place] !== 0 && keys[numbers[place] as number] !== key) place = (place + 1) & mask;
    return place;
  }

  private grow(): void {
    this.numbers = new Int32Array(this.numbers.length * 2);
    for (let number = 1; number < this.keys.length; number++)
      this.numbers[this.placeOf(this.keys[number] as Hash)] = number;
  }
}

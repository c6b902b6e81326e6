import type { Hash } from './hash';

const FIRST_PLACES = 16;

/**
 * A map from hashes. A `Map` boxes each such key and hashes it again, which makes it several times slower, and a
 * replay looks up every block that it lays out. Entries lie in the order in which they came, as replays ask for them.
 */
export class HashMap<Value> {
  private readonly keys: Hash[] = [];
  private readonly values: Value[] = [];
  /** The number of an entry, from 1, stands at the first free place from the one that its key's lowest bits name. */
  private numbers = new Int32Array(FIRST_PLACES);

  get size(): number {
    return this.keys.length;
  }

  get(key: Hash): Value | undefined {
    const number = this.numbers[this.placeOf(key)] as number;
    return number === 0 ? undefined : this.values[number - 1];
  }

  set(key: Hash, value: Value): void {
    const place = this.placeOf(key);
    this.values[(this.numbers[place] ||= this.keys.push(key)) - 1] = value;
    if (this.keys.length * 2 > this.numbers.length) this.grow();
  }

  private placeOf(key: Hash): number {
    const { keys, numbers } = this;
    const mask = numbers.length - 1;
    let place = key & mask;
    while (numbers[place] !== 0 && keys[(numbers[place] as number) - 1] !== key) place = (place + 1) & mask;
    return place;
  }

  private grow(): void {
    this.numbers = new Int32Array(this.numbers.length * 2);
    this.keys.forEach((key, index) => (this.numbers[this.placeOf(key)] = index + 1));
  }
}

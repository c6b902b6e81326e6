import { remembered } from '../../remembered';
import { asCount, isObject, nameIn, type Source } from '../../transcript';
import { type Item, wholeOf } from '../json/embedded-json';
import { type Entry, fieldOf, listIn } from '../json/items';

/** The attributes of a span by their dotted names, whether it lists them as OTLP does or keeps an object. */
export class Attributes {
  private readonly byName = new Map<string, Item>();
  private readonly source: Source;

  constructor(written: Item) {
    this.source = wholeOf(written.source);
    if (isObject(written.value)) this.addObject(written, '');
    for (const pair of listIn(written)) this.byName.set(nameIn(pair.value.key), plain(fieldOf(pair, 'value')));
  }

  /** The first of these that the span has. */
  get(...names: string[]): Item {
    return names.map((name) => this.byName.get(name)).find(Boolean) ?? { value: undefined, source: this.source };
  }

  count(...names: string[]): number | undefined {
    return names.map((name) => asCount(this.byName.get(name)?.value)).find((count) => count !== undefined);
  }

  /** A list that is spelt out as `NAME.0.…`, `NAME.1.…`, with the attributes of each item. */
  list(name: string): Attributes[] {
    const items = new Map<number, Attributes>();
    for (const [key, item] of this.byName) {
      const match = key.startsWith(name) ? /^\.(\d+)\.(.+)/.exec(key.slice(name.length)) : null;
      if (!match) continue;
      const own = remembered(items, Number(match[1]), () => new Attributes({ value: undefined, source: item.source }));
      own.byName.set(match[2] ?? '', item);
    }
    return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
  }

  /** Some backends nest the names that others join with dots. */
  private addObject(item: Item, prefix: string): void {
    for (const key of Object.keys(item.value as object)) {
      const inner = fieldOf(item, Array.isArray(item.value) ? Number(key) : key);
      this.byName.set(prefix + key, inner);
      if (typeof inner.value === 'object' && inner.value) this.addObject(inner, `${prefix}${key}.`);
    }
  }
}

/** OTLP wraps each value in an object that names its type. */
function plain(wrapped: Item): Item {
  if (!isObject(wrapped.value)) return wrapped;
  const [type = ''] = Object.keys(wrapped.value);
  const inner = fieldOf(wrapped, type);
  const values = (): Entry[] => listIn(inner, 'values');
  if (type.startsWith('array'))
    return { value: values().map((item) => plain(item).value), source: wholeOf(inner.source) };
  if (!type.startsWith('kvlist')) return inner;
  const pairs = values().map((pair) => [nameIn(pair.value.key), plain(fieldOf(pair, 'value')).value]);
  return { value: Object.fromEntries(pairs), source: wholeOf(inner.source) };
}

import { chainHash, type Hash, Hasher } from '../transcript';
import type { Column } from './align';
import { type Gap, SUBSTANTIAL_CHARACTERS, type Unit, type UnitKind } from './units';
import { isStamp } from './values';

/** With at most this share of the values of a whole, a part of it is steadier than the whole. */
const STEADIER_SHARE = 0.8;

const GAPS: readonly Gap[] = ['line', 'blank', 'block'];

/** Each pair is what one request has in two places. */
export function changeAlike(pairs: readonly (readonly unknown[])[]): boolean {
  const varietyOf = (valueOf: (pair: readonly unknown[]) => unknown): number => new Set(pairs.map(valueOf)).size;
  const both = varietyOf((pair) => pair.join());
  return both > 0 && [0, 1].every((side) => varietyOf((pair) => pair[side]) > both * STEADIER_SHARE);
}

/** Neighbouring columns that may become a section. */
export class Stretch {
  /** How many different texts the requests have here. */
  readonly variety: number;

  private constructor(
    readonly columns: readonly Column[],
    private readonly values: readonly Hash[],
    /** On average. */
    readonly characters: number,
  ) {
    this.variety = new Set(values).size;
  }

  static of(column: Column): Stretch {
    let characters = 0;
    const values = column.map((units) => {
      const hasher = new Hasher();
      for (const { text, block } of units) {
        characters += block.type === 'text' ? text.length : Math.max(text.length, SUBSTANTIAL_CHARACTERS);
        if (block.type === 'text') hasher.text(text);
        else hasher.hash(block.hash);
      }
      return hasher.finish();
    });
    return new Stretch([column], values, characters / column.length);
  }

  static join(parts: readonly Stretch[]): Stretch {
    if (parts.length === 1) return parts[0] as Stretch;
    const changing = parts.filter(({ isFixed }) => !isFixed);
    const values = (parts[0]?.values ?? []).map((_, at) =>
      changing.reduce((hash, part) => chainHash(hash, part.values[at] as Hash), 0),
    );
    const characters = parts.reduce((sum, part) => sum + part.characters, 0);
    return new Stretch(
      parts.flatMap(({ columns }) => columns),
      values,
      characters,
    );
  }

  get isFixed(): boolean {
    return this.variety <= 1;
  }

  get isSubstantial(): boolean {
    return this.characters >= SUBSTANTIAL_CHARACTERS;
  }

  /** For each request. */
  get units(): Unit[][] {
    return this.values.map((_, at) => this.columns.flatMap((column) => column[at] ?? []));
  }

  get isStamp(): boolean {
    if (this.isFixed || this.isSubstantial) return false;
    return this.units.every((units) => isStamp(units.map(({ text }) => text).join('\n')));
  }

  /** The narrowest that any request has before it. */
  get gap(): Gap {
    return GAPS.find((gap) => this.firstUnits.some((unit) => unit.gap === gap)) ?? 'line';
  }

  get firstUnits(): Unit[] {
    return (this.columns[0] ?? []).flatMap(([unit]) => unit ?? []);
  }

  get lastUnits(): Unit[] {
    return (this.columns.at(-1) ?? []).flatMap((units) => units.at(-1) ?? []);
  }

  /** Whether it opens with the same label in every request. */
  get hasLabel(): boolean {
    return new Set(this.firstUnits.map(({ labelKey }) => labelKey)).size === 1;
  }

  opensWith(...kinds: UnitKind[]): boolean {
    return this.firstUnits.every(({ form }) => kinds.includes(form.kind));
  }

  /** Whether each has a new text when the other has, as the parts of one document do. A request may lack either. */
  changesWith(other: Stretch): boolean {
    const [own, others] = [this.units, other.units];
    return changeAlike(
      this.values.flatMap((value, at) => (own[at]?.length && others[at]?.length ? [[value, other.values[at]]] : [])),
    );
  }

  isSteadierThan(whole: Stretch): boolean {
    return this.variety <= whole.variety * STEADIER_SHARE;
  }
}

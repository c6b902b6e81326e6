import type { Import } from '../sketch';
import type { ParsedFile } from '../syntax/parsed-file';
import type { Field } from './values';

export class Scope {
  readonly variables = new Map<string, Field>();
  /** Names that Python's `global` or `nonlocal` sends to an outer scope. */
  outerNames?: readonly string[];
  /** Of a module: one that it imports with a star, and that has not been read. */
  unread?: Import;
  /** Its variables outlive a call: it is a module, or a function whose inner function is called later. */
  isLasting: boolean;

  constructor(
    readonly file: ParsedFile,
    readonly parent?: Scope,
  ) {
    this.isLasting = parent === undefined;
  }

  get module(): Scope {
    return this.parent?.module ?? this;
  }

  inner(): Scope {
    return new Scope(this.file, this);
  }

  holderOf(name: string): Scope | undefined {
    return this.variables.has(name) ? this : this.parent?.holderOf(name);
  }
}

import type { ParsedFile } from '../syntax/parsed-file';
import type { Field } from './values';

export class Scope {
  readonly variables = new Map<string, Field>();
  /** Names that Python's `global` or `nonlocal` sends to an outer scope. */
  outerNames?: readonly string[];
  /** Its variables outlive a call: it is a module, or a function whose inner function is called later. */
  isLasting: boolean;

  constructor(
    readonly file: ParsedFile,
    readonly parent?: Scope,
  ) {
    this.isLasting = parent === undefined;
  }

  inner(): Scope {
    return new Scope(this.file, this);
  }

  holderOf(name: string): Scope | undefined {
    return this.variables.has(name) ? this : this.parent?.holderOf(name);
  }
}

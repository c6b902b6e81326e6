// The little of TypeScript and Python that building a prompt takes. All else is `unknown`.
import type { Fixed, Span } from '../sketch';

/** An item, property, argument or parameter. Where it is assigned to, `value` is the target. */
export interface Entry {
  readonly span: Span;
  readonly value: Expression;
  readonly key?: string | Expression;
  /** `items` is `*a`, and `...a` outside an object; `fields` is `**a`, and `...a` inside one. */
  readonly spread?: 'items' | 'fields';
  readonly fallback?: Expression;
  /** Of a parameter: its type allows only a number, a truth value or one of some short words. */
  readonly isSmall?: boolean;
}

export interface Interpolation {
  readonly text?: undefined;
  readonly span: Span;
  readonly value: Expression;
  /** What follows the colon in a Python f-string. */
  readonly format?: string;
}

export interface FunctionShape {
  readonly kind: 'function';
  readonly name: string;
  readonly decorators?: string;
  /** Worked out when first called, as most functions never are. */
  readonly code: () => { readonly parameters: readonly Entry[]; readonly body: readonly Statement[] };
}

export type Syntax =
  | { readonly kind: 'text'; readonly parts: readonly (Fixed | Interpolation)[] }
  | { readonly kind: 'constant'; readonly value: number | boolean | null }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'member'; readonly object: Expression; readonly name: string }
  | { readonly kind: 'index'; readonly object: Expression; readonly index: Expression }
  | { readonly kind: 'call'; readonly callee: Expression; readonly entries: readonly Entry[] }
  | { readonly kind: 'list'; readonly entries: readonly Entry[] }
  | { readonly kind: 'object'; readonly entries: readonly Entry[] }
  | { readonly kind: 'unary'; readonly operator: string; readonly operand: Expression }
  | { readonly kind: 'binary'; readonly operator: string; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'choice'; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
  | { readonly kind: 'assign'; readonly target: Expression; readonly value: Expression; readonly declares?: boolean }
  | { readonly kind: 'class'; readonly name: string; readonly members: readonly Statement[] }
  | { readonly kind: 'import'; readonly specifier: string; readonly name?: string }
  | FunctionShape
  | { readonly kind: 'unknown' };

export type Expression = Syntax & { readonly span: Span };
export type Node<Kind> = Extract<Expression | Statement, { readonly kind: Kind }>;

export type Statement = { readonly span: Span } & (
  | { readonly kind: 'do'; readonly value: Expression }
  | { readonly kind: 'return'; readonly value?: Expression }
  | { readonly kind: 'break' | 'continue' | 'throw' }
  | { readonly kind: 'global'; readonly names: readonly string[] }
  | { readonly kind: 'block'; readonly body: readonly Statement[] }
  | { readonly kind: 'if'; readonly test: Expression; readonly yes: Statement; readonly no?: Statement }
  /** Without a source, it runs an unknown number of times. `test` is that of a `while`. */
  | {
      readonly kind: 'loop';
      readonly target?: Expression;
      readonly source?: Expression;
      readonly test?: Expression;
      readonly body: Statement;
    }
);

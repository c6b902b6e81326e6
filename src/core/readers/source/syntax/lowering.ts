import type { SyntaxNode } from '@lezer/common';
import type { Fixed, Span } from '../sketch';
import type { Entry, Expression, FunctionShape, Interpolation, Syntax, Statement } from './nodes';

export const ERROR_NODE = '⚠';
const ESCAPED: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', b: '\b', f: '\f', v: '\v', 0: '\0' };

const SMALL_TYPE = /^(?:number|boolean|int|float|bool|None|null|undefined|\d+|(['"])[\w -]{0,30}\1)$/;

/** Takes an annotation in either language, with its colon. */
export function isSmallType(text: string, annotation: SyntaxNode | undefined): boolean {
  if (!annotation) return false;
  const members = text.slice(annotation.from + 1, annotation.to).split(/(?:Literal|Optional)\[|[|,\]]/);
  return members.every((member) => member.trim() === '' || SMALL_TYPE.test(member.trim()));
}

export function childrenOf(node: SyntaxNode | null | undefined): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling)
    if (!child.name.endsWith('Comment')) children.push(child);
  return children;
}

/** The runs of nodes between separators. Empty ones are left out. */
export function splitAt(nodes: readonly SyntaxNode[], separator: string): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const node of nodes)
    if (node.name === separator) groups.push([]);
    else groups.at(-1)?.push(node);
  return groups.filter((group) => group.length > 0);
}

/** The comma-separated groups inside a node's brackets. */
export function groupsIn(node: SyntaxNode | null | undefined): SyntaxNode[][] {
  return splitAt(
    childrenOf(node).filter(({ name }) => !/^[()[\]{}]$/.test(name)),
    ',',
  );
}

export function after(nodes: readonly SyntaxNode[], name: string): SyntaxNode | undefined {
  const index = nodes.findIndex((node) => node.name === name);
  return index < 0 ? undefined : nodes[index + 1];
}

export function unescaped(escape: string): string {
  const rest = escape.slice(1);
  if (/^[\r\n]/.test(rest)) return '';
  const code = /^[xuU]\{?([\da-fA-F]+)/.exec(rest)?.[1];
  return code ? String.fromCodePoint(Math.min(parseInt(code, 16), 0x10ffff)) : (ESCAPED[rest] ?? rest);
}

/** Turns one language's syntax tree into our own nodes. */
export abstract class Lowering {
  constructor(
    protected readonly file: string,
    protected readonly text: string,
  ) {}

  abstract statement(node: SyntaxNode): Statement[];
  protected abstract shape(node: SyntaxNode, children: SyntaxNode[]): Syntax;

  expression(node: SyntaxNode | null | undefined): Expression {
    if (!node) return { kind: 'unknown', span: this.span(0, 0) };
    const children = childrenOf(node);
    // What is half typed could become anything.
    const isBroken = children.some(({ name }) => name === ERROR_NODE);
    return { span: this.spanOf(node), ...(isBroken ? { kind: 'unknown' } : this.shape(node, children)) };
  }

  statements(node: SyntaxNode | null | undefined): Statement[] {
    return childrenOf(node).flatMap((child) => this.statement(child));
  }

  protected span(start: number, end: number): Span {
    return { file: this.file, start, end };
  }

  protected spanOf(first: SyntaxNode | undefined, last = first): Span {
    return this.span(first?.from ?? 0, last?.to ?? 0);
  }

  protected textOf(node: SyntaxNode | null | undefined): string {
    return node ? this.text.slice(node.from, node.to) : '';
  }

  protected entry(value: Expression): Entry {
    return { span: value.span, value };
  }

  protected define(name: SyntaxNode | null | undefined, value: Expression): Statement {
    const target: Expression = { kind: 'name', name: this.textOf(name), span: this.spanOf(name ?? undefined) };
    return this.assignment(target, value, true);
  }

  protected assignment(target: Expression, value: Expression, declares: boolean): Statement {
    const span = this.span(Math.min(target.span.start, value.span.start), Math.max(target.span.end, value.span.end));
    return { kind: 'do', span, value: { kind: 'assign', target, value, declares, span } };
  }

  /** `a += b` and its like. */
  protected update(target: Expression, operator: string, right: Expression): Syntax {
    const span = this.span(target.span.start, right.span.end);
    return { kind: 'assign', target, value: { kind: 'binary', operator, left: target, right, span } };
  }

  protected lazyFunction(name: string, lower: FunctionShape['code']): FunctionShape {
    let code: ReturnType<typeof lower> | undefined;
    return { kind: 'function', name, code: () => (code ??= lower()) };
  }

  /** The text of a string between `start` and `end`. Each match of `special` stands for what `read` makes of it. */
  protected textParts(
    literal: Span,
    [start, end]: readonly [number, number],
    interpolations: readonly Interpolation[],
    special: RegExp,
    read: (written: string) => string,
  ): (Fixed | Interpolation)[] {
    const parts: (Fixed | Interpolation)[] = [];
    let position = start;
    const take = (to: number, text = this.text.slice(position, to)): void => {
      if (text !== '')
        parts.push({ text, span: this.span(position, to), literal, isTemplate: interpolations.length > 0 });
      position = to;
    };
    for (const interpolation of [...interpolations, undefined]) {
      const [from, to] = [position, interpolation?.span.start ?? end];
      for (const { index, 0: written } of this.text.slice(from, to).matchAll(special)) {
        take(from + index);
        // Both languages read a line break in a string as a line feed, however the file is saved.
        take(from + index + written.length, written.startsWith('\r') ? '\n' : read(written));
      }
      take(to);
      if (interpolation) parts.push(interpolation);
      position = interpolation?.span.end ?? end;
    }
    return parts;
  }
}

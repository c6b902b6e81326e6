import type { Cause, Span } from '../sketch';
import type { Entry, Expression, Node } from '../syntax/nodes';
import { showsMinutes } from './clock';
import { inPlaceOf, settleField, settleVariable, stored } from './lasting';
import { MARKER_KEY } from './library';
import { cutBefore } from './lists';
import type { Machine } from './machine';
import { itemOf, memberOf, setItem, setMember } from './members';
import { compare, isComparison, operate, truthOf } from './operators';
import type { Exploration, Route } from './route';
import type { Scope } from './scope';
import { joined, piecesOf } from './text';
import {
  type Arguments,
  constant,
  copyFields,
  type Hole,
  hole,
  isMany,
  isNothing,
  itemsOf,
  keyOf,
  list,
  madeText,
  manyOf,
  NOTHING,
  numberOf,
  object,
  stringOf,
  type Value,
} from './values';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  text: 'string',
  list: 'object',
  object: 'object',
  function: 'function',
};

/** Works out expressions and assignments. Whatever calls a function is left to a subclass. */
export abstract class Expressions implements Machine {
  rounds: Hole | undefined;
  /** Whether the code runs once for the life of the program: a module, a constructor, a cached function. */
  protected isStartUp = true;

  constructor(
    readonly route: Route,
    protected readonly exploration: Exploration,
  ) {}

  abstract apply(callee: Value, values: readonly Value[], span: Span): Value;
  protected abstract call(node: Node<'call'>, scope: Scope): Value;
  protected abstract define(node: Node<'function' | 'class'>, scope: Scope): Value;
  protected abstract imported(node: Node<'import'>, scope: Scope): Value;
  protected abstract staticsOf(value: Value): Value;

  spend(steps?: number): void {
    this.exploration.spend(steps);
  }

  isTrue(value: Value, wish?: boolean): boolean {
    return truthOf(value, this, wish);
  }

  repeat<Result>(rounds: Hole, action: () => Result): Result {
    const outer = this.rounds;
    this.rounds = rounds;
    const result = action();
    this.rounds = outer;
    return result;
  }

  /** Undefined at start-up, when a value is read once and then stays the same. */
  protected causeOf(kind: Cause['kind'], name: string, span: Span): Cause | undefined {
    return this.isStartUp ? undefined : { kind, name, span, isMadeInLoop: this.rounds !== undefined };
  }

  protected evaluate(node: Expression, scope: Scope): Value {
    this.spend();
    const { span } = node;
    switch (node.kind) {
      case 'text':
        return this.text(node, scope);
      case 'constant':
        return constant(node.value);
      case 'name':
        return this.variable(node.name, span, scope);
      case 'member':
        return this.member(this.evaluate(node.object, scope), node.name, span, scope);
      case 'index':
        return itemOf(this.evaluate(node.object, scope), this.evaluate(node.index, scope), span);
      case 'call':
        return this.call(node, scope);
      case 'list':
        return list([...this.argumentsOf(node, scope).values]);
      case 'object':
        return this.argumentsOf(node, scope).named;
      case 'unary':
        return this.unary(node, scope);
      case 'binary':
        return this.binary(node, scope);
      case 'choice':
        return this.evaluate(this.test(node.test, scope) ? node.yes : node.no, scope);
      case 'assign': {
        const value = this.evaluate(node.value, scope);
        this.assign(node.target, value, scope, node.declares, span);
        return value;
      }
      case 'function':
      case 'class':
        return this.define(node, scope);
      case 'import':
        return this.imported(node, scope);
      case 'unknown':
        return hole(scope.file.text.slice(span.start, Math.min(span.end, span.start + 60)), span);
    }
  }

  /** `wish` is the answer to give where the source leaves it open. */
  protected test(node: Expression, scope: Scope, wish?: boolean): boolean {
    if (node.kind === 'unary' && node.operator === '!')
      return !this.test(node.operand, scope, wish === undefined ? wish : !wish);
    if (node.kind === 'binary') {
      const { operator, left, right } = node;
      if (operator === '&&') return this.test(left, scope, wish) && this.test(right, scope, wish);
      if (operator === '||') return this.test(left, scope, wish) || this.test(right, scope, wish);
      if (isComparison(operator))
        return compare(operator, this.evaluate(left, scope), this.evaluate(right, scope), this, wish);
    }
    const value = this.evaluate(node, scope);
    // An empty list or dictionary is false in Python alone.
    if (value.kind === 'list' && !scope.file.isPython) return true;
    if (value.kind === 'object' && scope.file.isPython && !value.rest) return value.fields.size > 0;
    return this.isTrue(value, wish);
  }

  protected argumentsOf({ entries, span }: { entries: readonly Entry[]; span: Span }, scope: Scope): Arguments {
    const [values, named] = [[] as Value[], object(span)];
    for (const entry of entries) {
      const value = this.evaluate(entry.value, scope);
      const key = this.nameOf(entry, scope);
      if (entry.spread === 'items') for (const item of itemsOf(value, entry.span)) values.push(item);
      else if (entry.spread === 'fields') copyFields(named, value);
      else if (key !== undefined) named.fields.set(key, { value, span: entry.span });
      else if (entry.key === undefined) values.push(value);
      else named.rest = hole('computed', entry.span);
      if (entry.spread) this.spend(values.length + named.fields.size);
    }
    return { values, named, span };
  }

  protected member(subject: Value, name: string, span: Span, scope: Scope): Value {
    const holder = this.staticsOf(subject);
    const field = holder.kind === 'object' ? holder.fields.get(name) : undefined;
    if (field && holder.kind === 'object' && holder.instance && !this.isStartUp)
      settleField(name, field, scope.file, holder.instance, this);
    const value = memberOf(holder, name, span);
    const isProperty = value.kind === 'function' && /property/.test(value.node.decorators ?? '');
    return isProperty ? this.apply(value, [], span) : value;
  }

  protected assign(target: Expression, value: Value, scope: Scope, declares = false, span = target.span): void {
    if (target.kind === 'name') {
      const { name } = target;
      const isLocal = declares || (scope.file.isPython && !scope.outerNames?.includes(name));
      const holder = (isLocal ? scope : (scope.file.isPython ? scope.parent : scope)?.holderOf(name)) ?? scope;
      const isKept = holder.isLasting && holder !== scope;
      const earlier = holder.variables.get(name)?.value;
      const absent = earlier?.kind !== 'hole' || this.route.hasDenied(earlier.key) ? earlier : undefined;
      holder.variables.set(name, {
        value: isKept ? stored(value, this) : inPlaceOf(absent, value),
        span,
        isSettled: isKept && !this.isStartUp,
      });
    } else if (target.kind === 'member' || target.kind === 'index') {
      const subject = this.staticsOf(this.evaluate(target.object, scope));
      const isKept =
        subject.kind === 'hole' ||
        (subject.kind === 'object' && subject.instance) ||
        /cache/i.test(target.object.kind === 'name' ? target.object.name : '');
      const kept = isKept ? stored(value, this) : value;
      // A finding about a marker starts at its name, however long the way to the block is.
      const start = target.kind === 'member' ? target.span.end - target.name.length : target.index.span.start;
      if (target.kind === 'member') setMember(subject, target.name, kept, { ...span, start });
      else setItem(subject, this.evaluate(target.index, scope), kept, { ...span, start });
    } else if (target.kind === 'list' || target.kind === 'object') this.unpack(target, value, scope, declares);
  }

  /** An argument or a property that may be left out. Where it is unknown, both cases are tried. */
  protected orFallback(value: Value | undefined, { value: target, fallback, span }: Entry, scope: Scope): Value {
    if (!fallback) return value ?? hole('missing', span);
    // Of options that are taken apart at once, each is tried both ways by itself.
    if (target.kind === 'object' && value?.kind === 'hole') return value;
    const isLeftOut =
      !value || (value.kind === 'hole' ? !this.isTrue(value) : !scope.file.isPython && isNothing(value));
    if (!isLeftOut) return value;
    const given = this.evaluate(fallback, scope);
    if (given.kind === 'constant' && value?.kind === 'hole') return { ...given, leftOut: value };
    // Python works a default out once, when the function is defined.
    return scope.file.isPython ? stored(given, this) : inPlaceOf(value, given);
  }

  private unpack(target: Node<'list' | 'object'>, value: Value, scope: Scope, declares: boolean): void {
    const names: (string | undefined)[] = [];
    for (const [index, entry] of target.entries.entries()) {
      const name = this.nameOf(entry, scope);
      names.push(name);
      let part: Value = hole(`${keyOf(value)}.${index}`, entry.span);
      if (entry.spread === 'fields') {
        part = object(entry.span);
        copyFields(part, value);
        for (const taken of names) part.fields.delete(taken ?? '');
      } else if (name !== undefined) part = this.member(value, name, entry.span, scope);
      else if (
        value.kind === 'list' &&
        !entry.spread &&
        (value.items.length === target.entries.length || !value.items.some(isMany))
      )
        part = value.items[index] ?? NOTHING;
      else if (entry.spread) part = list([manyOf(part)]);
      this.assign(entry.value, this.orFallback(part, entry, scope), scope, declares);
    }
  }

  private nameOf({ key }: Entry, scope: Scope): string | undefined {
    return typeof key === 'object' ? stringOf(this.evaluate(key, scope)) : key;
  }

  private variable(name: string, span: Span, scope: Scope): Value {
    const holder = scope.holderOf(name);
    const field = holder?.variables.get(name);
    if (!holder || !field) return hole(name, span, { origin: scope.file.isPython ? scope.module.unread : undefined });
    if (holder.isLasting && !this.isStartUp) settleVariable(name, field, holder.file, this);
    return field.value;
  }

  private text({ parts }: Node<'text'>, scope: Scope): Value {
    const pieces = parts.map((part) => {
      if (part.text !== undefined) return [part];
      const value = this.evaluate(part.value, scope);
      const isReshaped =
        part.format !== undefined &&
        (value.kind !== 'hole' || (part.format.includes('%') && !showsMinutes(part.format)));
      return isReshaped ? [{ span: part.span }] : piecesOf(value, part.span, this);
    });
    return joined(pieces, this);
  }

  private unary(node: Node<'unary'>, scope: Scope): Value {
    const { operator, operand, span } = node;
    if (operator === '!') return constant(this.test(node, scope));
    if (operator === 'delete' && (operand.kind === 'member' || operand.kind === 'index')) {
      const subject = this.evaluate(operand.object, scope);
      const name = operand.kind === 'member' ? operand.name : (stringOf(this.evaluate(operand.index, scope)) ?? '');
      if (MARKER_KEY.test(name)) this.route.managesMarkers = true;
      if (subject.kind === 'object' || subject.kind === 'hole') subject.fields?.delete(name);
      return NOTHING;
    }
    // Python's `del history[:-20]`.
    if (operator === 'delete' && operand.kind === 'call' && operand.callee.kind === 'member') {
      const [from, to = NOTHING] = this.argumentsOf(operand, scope).values;
      if (isNothing(from) || numberOf(from) === 0)
        cutBefore(this.evaluate(operand.callee.object, scope), to, span, this);
      return NOTHING;
    }
    const value = this.evaluate(operand, scope);
    const [number, type] = [numberOf(value), TYPE_NAMES[value.kind]];
    if (operator === '-' && number !== undefined) return constant(-number);
    return operator === 'typeof' && type ? madeText(type, span) : hole(`${operator}${keyOf(value)}`, span);
  }

  private binary(node: Node<'binary'>, scope: Scope): Value {
    const { operator, span } = node;
    if (isComparison(operator)) return constant(this.test(node, scope));
    const left = this.evaluate(node.left, scope);
    if (operator === '&&') return this.isTrue(left) ? this.evaluate(node.right, scope) : constant(false);
    if (operator !== '||' && operator !== '??')
      return operate(operator, left, this.evaluate(node.right, scope), span, this);
    const isKept = operator === '??' && left.kind !== 'hole' ? !isNothing(left) : this.isTrue(left);
    return isKept ? left : inPlaceOf(left, this.evaluate(node.right, scope));
  }
}

import { type Send, sendOf } from '../sends';
import { type Import, importsIn, type Span } from '../sketch';
import type { Node } from '../syntax/nodes';
import type { ParsedFile } from '../syntax/parsed-file';
import { changeMadeBy, isClockOrRandom } from './changing';
import { settleVariable } from './lasting';
import { callLibrary } from './library';
import { callMethod } from './members';
import type { Exploration, Route } from './route';
import { Scope } from './scope';
import { Statements } from './statements';
import { afterUnknownCall } from './unknown-call';
import {
  type Arguments,
  type Class,
  type Closure,
  copyFields,
  type Fields,
  hole,
  isMany,
  keyOf,
  list,
  NOTHING,
  object,
  partsOf,
  type Value,
} from './values';

export interface Surroundings {
  /** A module that has been read already. */
  resolve(imported: Import): ParsedFile | undefined;
  /** `callers` are the names of the functions that led to it. */
  onSend(send: Send, callers: string, evaluator: Evaluator): void;
}

const MOST_CALL_DEPTH = 12;
const CONSTRUCTORS = ['constructor', '__init__'];
/** Matches a decorator such as `functools.lru_cache`. */
const RUNS_ONCE = /cache/;
const CALLS_AT_ONCE = /retry|span|trace|observe|stream|promise|\.then$/i;

function originOf(value: Value | undefined): Import | undefined {
  return value?.kind === 'hole' ? value.origin : undefined;
}

/** Follows one route through a file: first the module, then each function that leads to a request. */
export class Evaluator extends Statements {
  private readonly stack: Closure[] = [];
  /** Functions and classes that lead to a request, and that other files may call. */
  private readonly waiting: (Closure | Class)[] = [];
  private readonly sent = new Set<Node<'function'>>();
  private readonly modules = new Map<ParsedFile, Fields>();
  private readonly statics = new Map<Node<'class'>, Fields>();

  constructor(
    private readonly file: ParsedFile,
    private readonly surroundings: Surroundings,
    route: Route,
    exploration: Exploration,
  ) {
    super(route, exploration);
  }

  explore(): void {
    this.moduleOf(this.file);
    const isCalledHere = (each: Closure | Class): boolean =>
      each.kind === 'function' && this.file.callsByName(each.node.name);
    const entered = new Set<unknown>();
    while (this.waiting.length > 0) {
      this.spend(this.waiting.length);
      // Callers go first, as they know the arguments.
      const callerIndex = this.waiting.findIndex((each) => !isCalledHere(each));
      const [next] = this.waiting.splice(Math.max(0, callerIndex), 1);
      if (!next || entered.has(next.node)) continue;
      entered.add(next.node);
      if (next.kind === 'function') this.enter(next);
      else
        for (const member of partsOf(this.instantiate(next))) if (member.kind === 'function') this.keepForLater(member);
    }
  }

  apply(callee: Value, values: readonly Value[], span: Span): Value {
    return this.invoke(callee, { values, named: object(span), span });
  }

  protected define(node: Node<'function' | 'class'>, scope: Scope): Value {
    const value: Closure | Class =
      node.kind === 'class' ? { kind: 'class', node, scope } : { kind: 'function', node, scope };
    this.keepForLater(value);
    return value;
  }

  protected imported({ specifier, name, span }: Node<'import'>, scope: Scope): Value {
    const origin: Import = { file: scope.file.name, specifier };
    const neighbour = this.surroundings.resolve(origin);
    const path = name === undefined || name === 'default' ? specifier : `${specifier}.${name}`;
    const unknown = hole(path.replace(/^node:/, ''), span, { origin: neighbour ? undefined : origin });
    const module = neighbour && this.moduleOf(neighbour);
    if (name === '*') {
      // Its names become this module's own. Until it is read, any name that is missing may be one of them.
      this.spend(module?.fields.size);
      for (const [each, field] of module?.fields ?? [])
        if (!scope.variables.has(each)) scope.variables.set(each, field);
      const unread = module ? module.rest?.origin : origin;
      if (unread) scope.unread = { ...unread, others: [...(unread.others ?? []), ...importsIn(scope.unread)] };
      return NOTHING;
    }
    if (!module) return unknown;
    if (name === undefined) return module;
    return module.fields.get(name)?.value ?? { ...unknown, origin: module.rest?.origin };
  }

  protected staticsOf(value: Value): Value {
    if (value.kind !== 'class') return value;
    return this.statics.get(value.node) ?? this.membersOf(value, (members) => this.statics.set(value.node, members));
  }

  protected call(node: Node<'call'>, scope: Scope): Value {
    const { callee, span } = node;
    if (callee.kind !== 'member') return this.invoke(this.evaluate(callee, scope), this.argumentsOf(node, scope));
    const subject = this.evaluate(callee.object, scope);
    const call = this.argumentsOf(node, scope);
    const member = subject.kind === 'hole' ? undefined : this.member(subject, callee.name, span, scope);
    if (member?.kind === 'function' || member?.kind === 'class') return this.invoke(member, call);
    const name = member?.kind === 'hole' && subject.kind === 'object' ? member.key : `${keyOf(subject)}.${callee.name}`;
    const isOwn = subject.kind === 'object' && subject.instance !== undefined;
    const known =
      this.callKnown(name, call, subject) ?? (isOwn ? undefined : callMethod(subject, callee.name, call, this));
    return known ?? this.callUnknown(name, call, subject);
  }

  private keepForLater(value: Closure | Class): void {
    const { scope, node } = value;
    if (scope.file === this.file && this.file.leadsToSend(node.span)) this.waiting.push(value);
  }

  /** Calls a function as another file would, with arguments that are not known. */
  private enter(closure: Closure): void {
    const { node, scope } = closure;
    const { isEntry } = this.exploration;
    if (!isEntry.has(node.span.start)) isEntry.set(node.span.start, !this.sent.has(node));
    if (!isEntry.get(node.span.start)) return;
    for (let outer: Scope | undefined = scope; outer; outer = outer.parent) outer.isLasting = true;
    this.isStartUp = false;
    this.callClosure(closure, undefined);
  }

  private moduleOf(file: ParsedFile): Fields {
    const known = this.modules.get(file);
    if (known) return known;
    const [scope, span] = [new Scope(file), { file: file.name, start: 0, end: 0 }];
    const module: Fields = { kind: 'object', span, fields: scope.variables, rest: hole(file.name, span) };
    this.modules.set(file, module);
    this.atStartUp(() => this.run(file.statements, scope));
    module.rest = hole(file.name, span, { origin: scope.unread });
    if (file !== this.file) for (const [name, field] of scope.variables) settleVariable(name, field, file, this);
    return module;
  }

  private atStartUp<Result>(action: () => Result): Result {
    const { isStartUp } = this;
    this.isStartUp = true;
    const result = action();
    this.isStartUp = isStartUp;
    return result;
  }

  private invoke(callee: Value, call: Arguments): Value {
    if (callee.kind === 'function') return this.callClosure(callee, call);
    if (callee.kind === 'class') return this.instantiate(callee, call);
    const name = keyOf(callee);
    return (
      this.callKnown(name, call, callee.kind === 'hole' ? callee : undefined) ?? this.callUnknown(name, call, callee)
    );
  }

  private callKnown(name: string, call: Arguments, subject?: Value): Value | undefined {
    const send = sendOf(name, call, subject);
    if (send) {
      for (const { node } of this.stack) this.sent.add(node);
      this.surroundings.onSend(send, this.stack.map(({ node }) => node.name).join(' '), this);
      return hole('reply', call.span);
    }
    const [first] = call.values;
    const movesIn = first?.kind === 'hole' && /(?:^Date|fromtimestamp)$/.test(name) ? first.movesIn : undefined;
    const change = movesIn === undefined ? changeMadeBy(name, call) : 'clock';
    if (!change) return callLibrary(name, call, this);
    const cause = this.causeOf(change, name, call.span);
    return hole(`${name}()`, call.span, { cause: cause && { ...cause, movesIn }, origin: originOf(subject) });
  }

  private callUnknown(name: string, call: Arguments, subject: Value): Value {
    const { values, named, span } = call;
    const given = [...values, ...partsOf(named)];
    // A wrapper that retries or traces runs the function that it is given at once.
    // A function that is handed over at start-up is taken to be a handler, which runs later.
    const callsAtOnce = CALLS_AT_ONCE.test(name);
    for (const value of this.isStartUp ? [] : [...given, ...(callsAtOnce ? given.flatMap(partsOf) : [])]) {
      if (value.kind !== 'function' || !value.scope.file.leadsToSend(value.node.span)) continue;
      if (callsAtOnce || value.node.code().parameters.length === 0) this.callClosure(value, undefined);
    }
    // An imported format or template is worth reading too, once a clock goes through it.
    const inputs = [subject, ...given];
    const origins = (inputs.some(isClockOrRandom) ? inputs : [subject]).flatMap((value) => originOf(value) ?? []);
    for (const origin of origins.length > 1 ? origins : []) this.exploration.wanted.push(origin);
    const result = hole(`${name}(${given.slice(0, 4).map(keyOf).join()})`, span, { origin: origins[0] });
    return afterUnknownCall(result, name, subject, call, this);
  }

  private membersOf({ node, scope }: Class, onMade?: (members: Fields) => void): Fields {
    const inner = scope.inner();
    const setUp = node.members.find(
      (each) =>
        each.kind === 'do' &&
        each.value.kind === 'assign' &&
        each.value.target.kind === 'name' &&
        CONSTRUCTORS.includes(each.value.target.name),
    );
    const self: Fields = {
      ...object(node.span),
      rest: hole(node.name, node.span),
      instance: { node, setUp: setUp?.span },
    };
    onMade?.(self);
    const outer = scope.inner();
    outer.variables.set('this', { value: self, span: node.span, isSettled: true });
    inner.variables.set('this', { value: self, span: node.span, isSettled: true });
    for (const member of node.members) {
      this.spend();
      const definition = member.kind === 'do' && member.value.kind === 'assign' ? member.value : undefined;
      if (definition?.target.kind !== 'name') continue;
      const { target, value: written, span } = definition;
      const value: Value =
        written.kind === 'function'
          ? { kind: 'function', node: written, scope: outer, self }
          : this.atStartUp(() => this.evaluate(written, inner));
      self.fields.set(target.name, { value, span });
      if (scope.file.isPython) inner.variables.set(target.name, { value, span });
    }
    return self;
  }

  /** Without a `call`, the constructor's arguments are not known. */
  private instantiate(type: Class, call?: Arguments): Fields {
    const self = this.membersOf(type);
    const constructor = CONSTRUCTORS.map((name) => self.fields.get(name)?.value).find(Boolean);
    if (constructor?.kind === 'function') this.atStartUp(() => this.callClosure(constructor, call));
    // A Python data class takes its fields as arguments, so what the class gives them is only a default.
    else if (call) copyFields(self, call.named);
    else if (type.scope.file.isPython) this.overrideDefaults(self, type.scope.file);
    for (const field of self.fields.values()) field.isSettled = false;
    if (call && !constructor) this.runFactories(self);
    return self;
  }

  /** A default that is made for each instance changes as often as an instance is made. */
  private runFactories({ fields }: Fields): void {
    for (const field of fields.values()) {
      const factory = field.value.kind === 'hole' ? field.value.factory : undefined;
      const made = factory && this.apply(factory, [], field.span);
      if (made && isClockOrRandom(made)) Object.assign(field, { value: made, isSettled: true });
    }
  }

  private overrideDefaults({ fields }: Fields, file: ParsedFile): void {
    for (const [name, field] of fields) {
      const given = hole(`self.${name}`, field.span);
      if (file.text.startsWith(`${name}:`, field.span.start) && this.isTrue(given)) field.value = given;
    }
  }

  private callClosure(closure: Closure, call: Arguments | undefined): Value {
    const { node } = closure;
    if (this.stack.length >= MOST_CALL_DEPTH || this.stack.some((each) => each.node === node))
      return hole(`${node.name}()`, node.span);
    const [scope, { isStartUp, isOnWayToSend }] = [closure.scope.inner(), this];
    this.stack.push(closure);
    this.isOnWayToSend = scope.file.leadsToSend(node.span);
    this.isStartUp =
      RUNS_ONCE.test(node.decorators ?? '') ||
      node.name === 'main' ||
      (isStartUp && !(this.isOnWayToSend && node.name !== ''));
    this.bind(closure, call, scope);
    const exit = this.run(node.code().body, scope);
    this.stack.pop();
    [this.isStartUp, this.isOnWayToSend] = [isStartUp, isOnWayToSend];
    if (exit?.kind === 'return') return exit.value;
    // A stub or a generator gives what the file does not show.
    const { body } = node.code();
    const isOpen =
      exit !== undefined || body.length <= 1 || /\byield\b/.test(scope.file.text.slice(node.span.start, node.span.end));
    return isOpen ? hole(`${node.name}()`, node.span) : NOTHING;
  }

  private bind({ node, self }: Closure, call: Arguments | undefined, scope: Scope): void {
    const takesSelf = self && scope.file.isPython && !/staticmethod/.test(node.decorators ?? '');
    const values = [...(takesSelf ? [self] : []), ...(call?.values ?? [])];
    const named = object(node.span);
    if (call) copyFields(named, call.named);
    for (const entry of node.code().parameters) {
      const name = entry.value.kind === 'name' ? entry.value.name : '';
      const unknown = (): Value =>
        hole(`${node.name}:${name}`, entry.span, {
          cause: this.isStartUp ? undefined : { kind: 'argument', span: entry.span, name },
          isSmall: entry.isSmall,
        });
      let value: Value | undefined;
      if (call && entry.spread) value = entry.spread === 'items' ? list(values.splice(0)) : named;
      else
        value =
          named.fields.get(name)?.value ??
          values.shift() ??
          (!call || named.rest || isMany(call.values.at(-1)) ? unknown() : undefined);
      named.fields.delete(name);
      const isOptional = call && !entry.fallback && !scope.file.isPython;
      this.assign(entry.value, this.orFallback(value ?? (isOptional ? NOTHING : undefined), entry, scope), scope, true);
    }
  }
}

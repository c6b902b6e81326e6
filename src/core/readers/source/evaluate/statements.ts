import type { Expression, Node, Statement } from '../syntax/nodes';
import { Expressions } from './expressions';
import { forgetCut, open, stored } from './lasting';
import { cutBefore, visit } from './lists';
import type { Scope } from './scope';
import { constant, hole, itemsOf, keyOf, manyOf, NOTHING, numberOf, type Value } from './values';

/** How a statement ends, if not by going on to the next. */
export type Exit =
  { readonly kind: 'return'; readonly value: Value } | { readonly kind: 'break' | 'continue' | 'throw' };

const LOGGING = /^(?:print|console|_?log(?:ger|ging)?|debug)$/i;
const READS_INPUT = /\binput\(|\.question\(|\breadline\b/;
const MOST_ROUNDS = 200;

function lastOf(statement: Statement | undefined): Statement | undefined {
  return statement?.kind === 'block' ? lastOf(statement.body.at(-1)) : statement;
}

/** The list of which a statement does nothing but drop the first item, once or more. */
function shiftedBy(statement: Statement): Expression | undefined {
  if (statement.kind === 'block') {
    const lists = statement.body.map(shiftedBy);
    return lists.every(Boolean) ? lists[0] : undefined;
  }
  if (statement.kind !== 'do' || statement.value.kind !== 'call') return undefined;
  const { callee, entries } = statement.value;
  const index = entries[0]?.value;
  if (callee.kind !== 'member') return undefined;
  const isFirst =
    callee.name === 'pop' ? index?.kind === 'constant' && index.value === 0 : /^(?:shift|popleft)$/.test(callee.name);
  return isFirst ? callee.object : undefined;
}

/** JavaScript lets a function be called above its declaration. */
function isHoisted(node: Expression, { file }: Scope): boolean {
  return !file.isPython && node.kind === 'assign' && node.declares === true && node.value.kind === 'function';
}

/** Runs statements: blocks, branches and loops. */
export abstract class Statements extends Expressions {
  /** Whether the function that is running leads to a request. */
  protected isOnWayToSend = true;

  protected run(statements: readonly Statement[], scope: Scope): Exit | undefined {
    for (const each of statements)
      if (each.kind === 'do' && isHoisted(each.value, scope)) this.evaluate(each.value, scope);
    for (const statement of statements) {
      const exit = this.execute(statement, scope);
      if (exit) return exit;
    }
    return undefined;
  }

  private execute(statement: Statement, scope: Scope): Exit | undefined {
    this.spend();
    switch (statement.kind) {
      case 'do':
        this.perform(statement, scope);
        return undefined;
      case 'return':
        return { kind: 'return', value: statement.value ? this.evaluate(statement.value, scope) : NOTHING };
      case 'global':
        scope.outerNames = [...(scope.outerNames ?? []), ...statement.names];
        return undefined;
      case 'block':
        return this.run(statement.body, scope.file.isPython ? scope : scope.inner());
      case 'if': {
        if (!statement.no && this.trimsToLength(statement.test, statement.yes, scope)) return undefined;
        const branch = this.test(statement.test, scope, this.wishFor(statement, scope)) ? statement.yes : statement.no;
        if (branch) this.exploration.taken.add(`${branch.span.file} ${branch.span.start}`);
        return branch && this.execute(branch, scope);
      }
      case 'loop':
        return this.trimsToLength(statement.test, statement.body, scope) ? undefined : this.loop(statement, scope);
      default:
        return statement;
    }
  }

  /** Runs `while len(history) > 20: history.pop(0)`, or the same with `if`, as the cut that it is. False for other code. */
  private trimsToLength(test: Expression | undefined, body: Statement, scope: Scope): boolean {
    if (test?.kind !== 'binary' || !test.operator.startsWith('>')) return false;
    const shifted = shiftedBy(body);
    if (!shifted) return false;
    const subject = this.evaluate(shifted, scope);
    const [length, most] = [this.evaluate(test.left, scope), this.evaluate(test.right, scope)];
    if (length.kind !== 'constant' || length.measure?.of !== keyOf(subject)) return false;
    const count = numberOf(most);
    return cutBefore(
      subject,
      count === undefined ? hole(`-${keyOf(most)}`, test.span) : constant(-count),
      test.span,
      this,
    );
  }

  /** An unknown function whose result is not used is called for what it does, perhaps to its arguments. */
  private perform({ value: node }: Node<'do'>, scope: Scope): void {
    if (isHoisted(node, scope)) return;
    if (node.kind !== 'call') return void this.evaluate(node, scope);
    const owner = node.callee.kind === 'member' ? node.callee.object : node.callee;
    const isLogging = (owner.kind === 'name' || owner.kind === 'member') && LOGGING.test(owner.name);
    if (isLogging && !scope.file.leadsToSend(node.span)) return;
    if (this.evaluate(node, scope).kind !== 'hole' || scope.file.leadsToSend(node.span)) return;
    for (const { value } of node.entries)
      if (value.kind === 'name') open(this.evaluate(value, scope), value.name, node.span);
  }

  /** Steers towards a request that has not been seen yet, and away from a branch that gives up before sending any. */
  private wishFor({ yes, no }: Node<'if'>, { file }: Scope): boolean | undefined {
    const isNew = (branch: Statement | undefined): boolean =>
      branch !== undefined &&
      file.leadsToSend(branch.span) &&
      !this.exploration.taken.has(`${file.name} ${branch.span.start}`);
    const givesUp = (branch: Statement | undefined): boolean => {
      const kind = lastOf(branch)?.kind;
      return (
        kind === 'throw' ||
        (kind === 'return' && this.isOnWayToSend && branch !== undefined && !file.leadsToSend(branch.span))
      );
    };
    if (isNew(yes) || givesUp(no)) return true;
    if (isNew(no) || givesUp(yes)) return false;
    return this.route.seeksMarkers && file.mentionsMarker(yes.span) ? true : undefined;
  }

  private loop({ target, source, body, span }: Node<'loop'>, scope: Scope): Exit | undefined {
    const { file } = scope;
    const unknown = [manyOf(hole(target?.kind === 'name' ? target.name : 'round', span))];
    const items = source ? [...itemsOf(this.evaluate(source, scope), span)] : unknown;
    const { isStartUp } = this;
    const wasLasting = scope.isLasting;
    // What a program works out before it starts to talk with its user is its start-up.
    if (file.leadsToSend(span) && (isStartUp || READS_INPUT.test(file.text.slice(span.start, span.end)))) {
      [this.isStartUp, scope.isLasting] = [false, false];
      this.keepVariables(scope);
    }
    let exit: Exit | undefined;
    for (const item of items.length > MOST_ROUNDS ? unknown : items) {
      const inner = file.isPython ? scope : scope.inner();
      if (target) this.assign(target, item, inner, true);
      exit = visit(item, this, () => this.execute(body, inner));
      if (exit && exit.kind !== 'continue') break;
    }
    [this.isStartUp, scope.isLasting] = [isStartUp, wasLasting];
    return exit?.kind === 'return' || exit?.kind === 'throw' ? exit : undefined;
  }

  private keepVariables(scope: Scope | undefined): void {
    for (let each = scope; each && !each.isLasting; each = each.parent)
      for (const field of each.variables.values()) {
        field.value = stored(field.value, this);
        forgetCut(field.value);
      }
  }
}

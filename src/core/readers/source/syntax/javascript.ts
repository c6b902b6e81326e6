import type { SyntaxNode } from '@lezer/common';
import { after, childrenOf, ERROR_NODE, groupsIn, isSmallType, Lowering, splitAt, unescaped } from './lowering';
import type { Entry, Expression, Syntax, Statement } from './nodes';

const SPECIAL = /\r\n?|\\(?:\r\n|x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|[^])/g;
const TARGET = /^(?:VariableDefinition|ObjectPattern|ArrayPattern)$/;
const PROPERTY_NAME = /^(?:Private)?Property(?:Definition|Name)$/;

/** Types that the grammar cannot read: a type predicate of an arrow function, and the type of a caught error. */
const UNREAD_TYPE = /\)(: \w+ is [^=;`()\n]{1,200})(?==>)|catch \(\w+(: \w+)/g;

/** The same text for the parser, with spaces where it would stumble and lose the code around. */
export function withoutUnreadTypes(text: string): string {
  return text.replace(UNREAD_TYPE, (whole, predicate?: string, caught?: string) =>
    whole.slice(0, -(predicate ?? caught ?? '').length).padEnd(whole.length),
  );
}

export class JavaScriptLowering extends Lowering {
  statement(node: SyntaxNode): Statement[] {
    const [span, children] = [this.spanOf(node), childrenOf(node)];
    const [first, second, third] = children;
    switch (node.name) {
      case 'ExpressionStatement':
        return [{ kind: 'do', span, value: this.expression(first) }];
      case 'VariableDeclaration':
        return splitAt(children, ',').map((group) => {
          const { value: target, fallback } = this.parameter(group);
          const isBroken = group.some(({ name }) => name === ERROR_NODE);
          return this.assignment(
            target,
            fallback && !isBroken ? fallback : { kind: 'unknown', span: target.span },
            true,
          );
        });
      case 'FunctionDeclaration':
      case 'ClassDeclaration':
        return [this.define(node.getChild('VariableDefinition'), { span, ...this.shape(node, children) })];
      case 'MethodDeclaration':
      case 'PropertyDeclaration': {
        const name = children.find((child) => PROPERTY_NAME.test(child.name));
        if (node.name === 'MethodDeclaration') return [this.define(name, { span, ...this.functionOf(node) })];
        return node.getChild('Equals') ? [this.define(name, this.expression(after(children, 'Equals')))] : [];
      }
      case 'ExportDeclaration':
        return this.exported(node, children);
      case 'ImportDeclaration':
        return this.imported(node);
      case 'Block':
        return [{ kind: 'block', span, body: this.statements(node) }];
      case 'IfStatement': {
        const no = after(children, 'else');
        return [{ kind: 'if', span, test: this.expression(second), yes: this.body(third), no: no && this.body(no) }];
      }
      case 'ForStatement':
        return [this.forLoop(node)];
      case 'WhileStatement':
        return [{ kind: 'loop', span, test: this.expression(second), body: this.body(third) }];
      case 'DoStatement':
        return [{ kind: 'loop', span, body: this.body(second) }];
      case 'TryStatement':
        return [this.body(second), ...this.statements(node.getChild('FinallyClause'))];
      case 'LabeledStatement':
        return [this.body(children.at(-1))];
      case 'SwitchStatement':
        return this.cases(this.expression(second), childrenOf(third));
      case 'ReturnStatement':
        return [{ kind: 'return', span, value: second && second.name !== ';' ? this.expression(second) : undefined }];
      case 'BreakStatement':
        return [{ kind: 'break', span }];
      case 'ContinueStatement':
        return [{ kind: 'continue', span }];
      case 'ThrowStatement':
        return [{ kind: 'throw', span }];
      default:
        return [];
    }
  }

  protected shape(node: SyntaxNode, children: SyntaxNode[]): Syntax {
    const [first, second, third] = children;
    // The grammar ends the type of a cast too early in `a as B<C>[0]`, and reads the rest as comparisons.
    const cast = this.textOf(second) === '>' && first?.name === 'BinaryExpression' ? first.firstChild : undefined;
    if (cast?.getChild('as')) return this.expression(cast);
    switch (node.name) {
      case 'String':
      case 'TemplateString':
        return this.string(node);
      case 'TaggedTemplateExpression': {
        const entries = [this.entry(this.expression(second))];
        return { kind: 'call', callee: this.expression(first), entries };
      }
      case 'Number':
        return { kind: 'constant', value: Number(this.textOf(node).replaceAll('_', '')) };
      case 'BooleanLiteral':
        return { kind: 'constant', value: this.textOf(node) === 'true' };
      case 'null':
      case 'this':
      case 'VariableName':
      case 'VariableDefinition':
      case 'PropertyDefinition': {
        const name = this.textOf(node);
        return name === 'undefined' || name === 'null' ? { kind: 'constant', value: null } : { kind: 'name', name };
      }
      case 'MemberExpression': {
        const [object, index] = [this.expression(first), after(children, '[')];
        return index
          ? { kind: 'index', object, index: this.expression(index) }
          : { kind: 'member', object, name: this.textOf(children.at(-1)) };
      }
      case 'CallExpression':
      case 'NewExpression': {
        const callee = this.expression(node.name === 'NewExpression' ? second : first);
        return { kind: 'call', callee, entries: groupsIn(node.getChild('ArgList')).map((group) => this.item(group)) };
      }
      case 'ArrayExpression':
        return { kind: 'list', entries: groupsIn(node).map((group) => this.item(group)) };
      case 'ArrayPattern':
        return { kind: 'list', entries: groupsIn(node).map((group) => this.parameter(group)) };
      case 'ObjectExpression':
      case 'ObjectPattern':
        return { kind: 'object', entries: groupsIn(node).flatMap((group) => group.map((each) => this.property(each))) };
      case 'ParenthesizedExpression':
      case 'AwaitExpression':
        return this.expression(second);
      case 'PrefixCast':
        return this.expression(children.at(-1));
      case 'InstantiationExpression':
        return this.expression(first);
      case 'PostfixExpression':
        return this.textOf(second) === '!' ? this.expression(first) : this.step(first, second);
      case 'UnaryExpression':
        if (/^(?:\+\+|--)$/.test(this.textOf(first))) return this.step(second, first);
        return { kind: 'unary', operator: this.textOf(first), operand: this.expression(second) };
      case 'BinaryExpression': {
        const [left, operator] = [this.expression(first), this.textOf(second).replace(/^([=!]=)=$/, '$1')];
        if (operator === 'as' || operator === 'satisfies') return left;
        return { kind: 'binary', operator, left, right: this.expression(third) };
      }
      case 'ConditionalExpression': {
        const [test, yes, no] = [this.expression(first), this.expression(third), this.expression(children[4])];
        return { kind: 'choice', test, yes, no };
      }
      case 'AssignmentExpression': {
        const [target, value] = [this.expression(first), this.expression(third)];
        if (second?.name === 'Equals') return { kind: 'assign', target, value };
        return this.update(target, this.textOf(second).replace(/^(\?\?|\|\||&&)=$/, '$1'), value);
      }
      case 'ArrowFunction':
      case 'FunctionExpression':
      case 'FunctionDeclaration':
        return this.functionOf(node);
      case 'ClassDeclaration':
      case 'ClassExpression': {
        const name = this.textOf(node.getChild('VariableDefinition'));
        return { kind: 'class', name, members: this.statements(node.getChild('ClassBody')) };
      }
      default:
        return { kind: 'unknown' };
    }
  }

  private string(node: SyntaxNode): Syntax {
    const interpolations = node
      .getChildren('Interpolation')
      .map((each) => ({ span: this.spanOf(each), value: this.expression(childrenOf(each)[1]) }));
    const inside = [node.from + 1, node.to - 1] as const;
    return { kind: 'text', parts: this.textParts(this.spanOf(node), inside, interpolations, SPECIAL, unescaped) };
  }

  private step(target: SyntaxNode | undefined, operator: SyntaxNode | undefined): Syntax {
    const one: Expression = { kind: 'constant', value: 1, span: this.spanOf(target) };
    return this.update(this.expression(target), `${this.textOf(operator).charAt(0)}=`, one);
  }

  private body(node: SyntaxNode | null | undefined): Statement {
    const inside = node?.name === 'Block' ? this.statements(node) : node ? this.statement(node) : [];
    return { kind: 'block', span: this.spanOf(node ?? undefined), body: inside };
  }

  private functionOf(node: SyntaxNode): Syntax {
    const shape = this.lazyFunction(javaScriptNameOf(node, this.text), () => {
      const last = node.lastChild ?? undefined;
      return {
        parameters: groupsIn(node.getChild('ParamList')).map((group) => this.parameter(group)),
        body:
          last?.name === 'Block'
            ? this.statements(last)
            : [{ kind: 'return', span: this.spanOf(last), value: this.expression(last) }],
      };
    });
    // A getter is what Python calls a property.
    return node.getChild('get') ? { ...shape, decorators: 'property' } : shape;
  }

  private item(group: SyntaxNode[]): Entry {
    const entry = this.entry(this.expression(group.at(-1)));
    return group[0]?.name === 'Spread' ? { ...entry, spread: 'items' } : entry;
  }

  private parameter(group: SyntaxNode[]): Entry {
    const fallback = after(group, 'Equals');
    return {
      ...this.entry(this.expression(group.find(({ name }) => TARGET.test(name)))),
      spread: group[0]?.name === 'Spread' ? 'items' : undefined,
      fallback: fallback && this.expression(fallback),
      isSmall: isSmallType(
        this.text,
        group.find(({ name }) => name === 'TypeAnnotation'),
      ),
    };
  }

  private property(node: SyntaxNode): Entry {
    const [span, children] = [this.spanOf(node), childrenOf(node)];
    const [first, second] = children;
    if (children.some(({ name }) => name === ERROR_NODE))
      return { span, spread: 'fields', value: this.expression(node) };
    if (first?.name === 'Spread') return { span, spread: 'fields', value: this.expression(second) };
    if (node.getChild('ParamList'))
      return { span, key: javaScriptNameOf(node, this.text), value: { span, ...this.functionOf(node) } };
    const key =
      first?.name === '['
        ? this.expression(second)
        : first?.name === 'String'
          ? this.expression(first)
          : this.textOf(first);
    const fallback = after(children, 'Equals');
    return {
      span,
      key,
      value: this.expression(after(children, ':') ?? first),
      fallback: fallback && this.expression(fallback),
    };
  }

  private forLoop(node: SyntaxNode): Statement {
    const [span, body, each] = [this.spanOf(node), this.body(node.lastChild), node.getChild('ForOfSpec')];
    const header = each ?? node.getChild('ForInSpec') ?? node.getChild('ForSpec')?.getChild('VariableDeclaration');
    const parts = childrenOf(header);
    const target = this.expression(parts.find(({ name }) => TARGET.test(name)));
    return { kind: 'loop', span, target, source: each ? this.expression(after(parts, 'of')) : undefined, body };
  }

  /** A chain of conditions. A case with no statements shares those of the next. */
  private cases(subject: Expression, nodes: SyntaxNode[]): Statement[] {
    let [chain, body, own]: [Statement | undefined, Statement[], Statement[]] = [undefined, [], []];
    for (const node of nodes.toReversed()) {
      if (!node.name.endsWith('Label')) {
        own.unshift(...this.statement(node));
        continue;
      }
      if (own.length > 0) body = own.flatMap((each) => (each.kind === 'block' ? each.body : each));
      own = [];
      const span = this.span(node.from, body.at(-1)?.span.end ?? node.to);
      const yes: Statement = { kind: 'block', span, body: body.filter(({ kind }) => kind !== 'break') };
      const right = this.expression(childrenOf(node)[1]);
      const test: Expression = { kind: 'binary', operator: '==', left: subject, right, span: this.spanOf(node) };
      const whole = this.span(node.from, chain?.span.end ?? span.end);
      chain = node.name === 'DefaultLabel' ? yes : { kind: 'if', span: whole, test, yes, no: chain };
    }
    return chain ? [chain] : [];
  }

  private exported(node: SyntaxNode, children: SyntaxNode[]): Statement[] {
    const value = after(children, 'default');
    if (value && !value.getChild('VariableDefinition')) return [this.define(children[1], this.expression(value))];
    return node.getChild('from') ? this.imported(node) : children.flatMap((child) => this.statement(child));
  }

  private imported(node: SyntaxNode): Statement[] {
    const [span, specifier] = [this.spanOf(node), this.textOf(node.getChild('String')).slice(1, -1)];
    const isExport = node.name === 'ExportDeclaration';
    const whole = isExport ? after(childrenOf(node), 'as') : node.getChild('VariableDefinition');
    const star = node.getChild('Star');
    if (star && !whole) return [this.define(star, { kind: 'import', span, specifier, name: '*' })];
    const named = groupsIn(node.getChild('ImportGroup') ?? node.getChild('ExportGroup')).map((group) =>
      this.define(group.at(-1), { kind: 'import', span, specifier, name: this.textOf(group[0]) }),
    );
    const name = star ? undefined : 'default';
    return whole ? [this.define(whole, { kind: 'import', span, specifier, name }), ...named] : named;
  }
}

/** The name that a function is called by: its own, or that of what it is assigned to. Empty for any other node. */
export function javaScriptNameOf(node: SyntaxNode, text: string): string {
  if (!node.getChild('ParamList')) return '';
  const isName = ({ name }: SyntaxNode): boolean => name === 'VariableDefinition' || PROPERTY_NAME.test(name);
  const isAssigned = /^(?:VariableDeclaration|PropertyDeclaration|Property)$/.test(node.parent?.name ?? '');
  const name =
    childrenOf(node).find(isName) ??
    (isAssigned ? childrenOf(node.parent).findLast((child) => child.to <= node.from && isName(child)) : undefined);
  return name ? text.slice(name.from, name.to) : '';
}

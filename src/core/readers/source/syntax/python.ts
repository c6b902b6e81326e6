import type { SyntaxNode } from '@lezer/common';
import type { Span } from '../sketch';
import { after, childrenOf, ERROR_NODE, groupsIn, isSmallType, Lowering, splitAt, unescaped } from './lowering';
import type { Entry, Expression, Node, Syntax, Statement } from './nodes';

const ESCAPE = String.raw`\\(?:\r\n|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[\n\\'"ntrbfv0])`;
const OPERATORS: Readonly<Record<string, string>> = { and: '&&', or: '||', not: '!', is: '==', 'is not': '!=' };
const SPREADS: Readonly<Record<string, Entry['spread']>> = { '*': 'items', '**': 'fields' };

export class PythonLowering extends Lowering {
  statement(node: SyntaxNode): Statement[] {
    const [span, children] = [this.spanOf(node), childrenOf(node)];
    const [first, second] = children;
    const bodies = node.getChildren('Body');
    switch (node.name) {
      case 'StatementGroup':
        return this.statements(node);
      case 'ExpressionStatement':
        // A string by itself is documentation.
        return first?.name === 'String' ? [] : [{ kind: 'do', span, value: this.tuple(children) }];
      case 'YieldStatement':
        return [{ kind: 'do', span, value: this.expression(children.at(-1)) }];
      case 'AssignStatement': {
        const sides = splitAt(
          children.filter(({ name }) => name !== 'TypeDef'),
          'AssignOp',
        );
        const value = this.tuple(sides.pop() ?? []);
        return sides.map((side) => this.assignment(this.tuple(side), value, false));
      }
      case 'UpdateStatement': {
        const update = this.update(this.expression(first), this.textOf(second), this.tuple(children.slice(2)));
        return [{ kind: 'do', span, value: { span, ...update } }];
      }
      case 'DeleteStatement':
        return [
          { kind: 'do', span, value: { kind: 'unary', span, operator: 'delete', operand: this.expression(second) } },
        ];
      case 'DecoratedStatement':
        return this.definition(children.at(-1), this.text.slice(node.from, children.at(-1)?.from));
      case 'FunctionDefinition':
      case 'ClassDefinition':
        return this.definition(node);
      case 'ImportStatement':
        return this.imported(node, children);
      case 'ScopeStatement':
        return [{ kind: 'global', span, names: node.getChildren('VariableName').map((name) => this.textOf(name)) }];
      case 'IfStatement':
        return this.chain(
          bodies.map((body) => {
            const test = children[children.findIndex(({ from }) => from === body.from) - 1];
            return [test?.name === 'else' ? undefined : this.expression(test), body];
          }),
        );
      case 'MatchStatement':
        return this.chain(
          (node.getChild('MatchBody')?.getChildren('MatchClause') ?? []).map((clause) => {
            const pattern = childrenOf(clause)[1];
            const right = this.expression(pattern?.name === 'LiteralPattern' ? pattern.firstChild : pattern);
            const test: Expression = {
              kind: 'binary',
              operator: '==',
              left: this.expression(second),
              right,
              span: right.span,
            };
            return [this.textOf(pattern) === '_' ? undefined : test, clause.getChild('Body') ?? clause];
          }),
        );
      case 'ForStatement': {
        const [target, source] = this.loopHeader(
          children.slice(
            0,
            children.findIndex(({ name }) => name === 'Body'),
          ),
        );
        return [{ kind: 'loop', span, target, source, body: this.body(bodies[0]) }];
      }
      case 'WhileStatement':
        return [{ kind: 'loop', span, test: this.expression(children[1]), body: this.body(bodies[0]) }];
      case 'TryStatement':
        return [bodies[0], after(children, 'else'), after(children, 'finally')].flatMap((body) =>
          this.statements(body),
        );
      case 'WithStatement': {
        const header = children.filter(({ name }) => !/^(?:async|with|Body)$/.test(name));
        const opened = splitAt(header, ',').map((group) =>
          this.assignment(this.expression(after(group, 'as')), this.expression(group[0]), false),
        );
        return [...opened, ...this.statements(bodies[0])];
      }
      case 'ReturnStatement':
        return [{ kind: 'return', span, value: second && this.tuple(children.slice(1)) }];
      case 'BreakStatement':
        return [{ kind: 'break', span }];
      case 'ContinueStatement':
        return [{ kind: 'continue', span }];
      case 'RaiseStatement':
        return [{ kind: 'throw', span }];
      default:
        return [];
    }
  }

  protected shape(node: SyntaxNode, children: SyntaxNode[]): Syntax {
    const [first, second, third] = children;
    const span = this.spanOf(node);
    switch (node.name) {
      case 'String':
      case 'FormatString':
        return { kind: 'text', parts: this.string(node, span) };
      case 'ContinuedString':
        return { kind: 'text', parts: children.flatMap((child) => this.string(child, span)) };
      case 'Number':
        return { kind: 'constant', value: Number(this.textOf(node).replaceAll('_', '')) };
      case 'Boolean':
        return { kind: 'constant', value: this.textOf(node) === 'True' };
      case 'None':
        return { kind: 'constant', value: null };
      case 'VariableName':
        return { kind: 'name', name: this.textOf(node) };
      case 'MemberExpression':
        return second?.name === 'Subscript'
          ? this.subscript(this.expression(first), second, span)
          : { kind: 'member', object: this.expression(first), name: this.textOf(third) };
      case 'CallExpression': {
        const entries = second?.getChild('for')
          ? [this.entry(this.comprehension(second))]
          : groupsIn(second).map((group) => this.argument(group));
        return { kind: 'call', callee: this.expression(first), entries };
      }
      case 'ArrayExpression':
      case 'TupleExpression':
        return { kind: 'list', entries: groupsIn(node).map((group) => this.argument(group)) };
      case 'SetExpression':
        return this.setOf({ kind: 'list', span, entries: groupsIn(node).map((group) => this.argument(group)) });
      case 'SetComprehensionExpression':
        return this.setOf(this.comprehension(node));
      case 'ArrayComprehensionExpression':
      case 'ComprehensionExpression':
        return this.comprehension(node);
      case 'DictionaryExpression':
        return { kind: 'object', entries: groupsIn(node).map((group) => this.argument(group)) };
      case 'ParenthesizedExpression':
      case 'AwaitExpression':
        return this.expression(second);
      case 'UnaryExpression':
        return { kind: 'unary', operator: this.operator(children.slice(0, 1)), operand: this.expression(second) };
      case 'BinaryExpression': {
        const operator = this.operator(children.slice(1, -1));
        return { kind: 'binary', operator, left: this.expression(first), right: this.expression(children.at(-1)) };
      }
      case 'ConditionalExpression': {
        const [yes, test, no] = [this.expression(first), this.expression(third), this.expression(children[4])];
        return { kind: 'choice', test, yes, no };
      }
      case 'NamedExpression':
        return { kind: 'assign', target: this.expression(first), value: this.expression(third) };
      case 'LambdaExpression':
        return this.lambda(this.parameters(node), this.expression(children.at(-1)));
      default:
        return { kind: 'unknown' };
    }
  }

  private operator(words: SyntaxNode[]): string {
    const written = words.map((word) => this.textOf(word)).join(' ');
    return OPERATORS[written] ?? written;
  }

  private string(node: SyntaxNode, literal: Span): Node<'text'>['parts'] {
    const [opening = '', prefix = '', quote = ''] = /^(\w*)("""|'''|"|')/.exec(this.textOf(node)) ?? [];
    if (node.getChild(ERROR_NODE)) return [{ span: literal, value: { kind: 'unknown', span: literal } }];
    const interpolations = node.getChildren('FormatReplacement').map((each) => ({
      span: this.spanOf(each),
      value: this.expression(childrenOf(each)[1]),
      format: this.textOf(each.getChild('FormatSpec')).slice(1) || undefined,
    }));
    const special = [
      String.raw`\r\n?`,
      /r/i.test(prefix) ? [] : ESCAPE,
      /f/i.test(prefix) ? String.raw`\{\{|\}\}` : [],
    ];
    const inside = [node.from + opening.length, node.to - quote.length] as const;
    return this.textParts(literal, inside, interpolations, new RegExp(special.flat().join('|'), 'g'), (written) =>
      written.startsWith('\\') ? unescaped(written) : written.charAt(0),
    );
  }

  /** Several expressions with commas between them and no brackets, or just one. */
  private tuple(nodes: SyntaxNode[]): Expression {
    const span = this.spanOf(nodes[0], nodes.at(-1));
    if (nodes.some(({ name }) => name === ERROR_NODE)) return { kind: 'unknown', span };
    if (nodes.length <= 1) return this.expression(nodes[0]);
    return { kind: 'list', span, entries: splitAt(nodes, ',').map((group) => this.argument(group)) };
  }

  private argument(group: SyntaxNode[]): Entry {
    const [first, second] = group;
    const key =
      second?.name === 'AssignOp' ? this.textOf(first) : second?.name === ':' ? this.expression(first) : undefined;
    const [span, spread] = [this.spanOf(first, group.at(-1)), SPREADS[first?.name ?? '']];
    return { span, key, spread, value: this.expression(group.at(-1)) };
  }

  private parameters(node: SyntaxNode): Entry[] {
    return groupsIn(node.getChild('ParamList')).flatMap((group) => {
      const [name, fallback] = [group.find((each) => each.name === 'VariableName'), after(group, 'AssignOp')];
      const spread = SPREADS[group[0]?.name ?? ''];
      const isSmall =
        !spread &&
        isSmallType(
          this.text,
          group.find((each) => each.name === 'TypeDef'),
        );
      return name
        ? { ...this.entry(this.expression(name)), spread, isSmall, fallback: fallback && this.expression(fallback) }
        : [];
    });
  }

  private subscript(object: Expression, subscript: SyntaxNode, span: Span): Syntax {
    const slice = subscript.getChild('Slice');
    if (!slice) return { kind: 'index', object, index: this.tuple(childrenOf(subscript).slice(1, -1)) };
    const parts = childrenOf(slice);
    if (parts.filter(({ name }) => name === ':').length > 1) return { kind: 'unknown' };
    const bounds = [parts[0], parts.at(-1)].map((bound): Expression =>
      bound?.name === ':' ? { kind: 'constant', value: null, span } : this.expression(bound),
    );
    return this.method(object, 'slice', bounds, span);
  }

  private method(object: Expression, name: string, values: Expression[], span: Span): Expression {
    return {
      kind: 'call',
      span,
      callee: { kind: 'member', object, name, span },
      entries: values.map((value) => this.entry(value)),
    };
  }

  private setOf(items: Expression): Syntax {
    return { kind: 'call', callee: { kind: 'name', name: 'set', span: items.span }, entries: [this.entry(items)] };
  }

  private lambda(parameters: Entry[], value: Expression): Expression {
    const { span } = value;
    return { span, ...this.lazyFunction('', () => ({ parameters, body: [{ kind: 'return', span, value }] })) };
  }

  /** `[f(a) for a in b if c]` is read as `b.filter(a => c).map(a => f(a))`. */
  private comprehension(node: SyntaxNode): Expression {
    const [span, parts] = [this.spanOf(node), childrenOf(node).slice(1, -1)];
    if (node.getChildren('for').length !== 1) return { kind: 'unknown', span };
    const [header = [], ...tests] = splitAt(parts.slice(1), 'if');
    const [target, source] = this.loopHeader(header);
    const each = (value: SyntaxNode | undefined): Expression[] => [
      this.lambda([this.entry(target)], this.expression(value)),
    ];
    const kept = tests.reduce((items, [test]) => this.method(items, 'filter', each(test), span), source);
    return this.method(kept, 'map', each(parts[0]), span);
  }

  private loopHeader(nodes: SyntaxNode[]): [Expression, Expression] {
    const [target = [], source = []] = splitAt(
      nodes.filter(({ name }) => name !== 'async' && name !== 'for'),
      'in',
    );
    return [this.tuple(target), this.tuple(source)];
  }

  private body(node: SyntaxNode | undefined): Statement {
    return { kind: 'block', span: this.spanOf(node), body: this.statements(node) };
  }

  private chain(branches: [Expression | undefined, SyntaxNode][]): Statement[] {
    return branches.reduceRight((rest: Statement[], [test, body]): Statement[] => {
      const [yes, no] = [this.body(body), rest[0]];
      return [test ? { kind: 'if', span: this.span(test.span.start, (no ?? yes).span.end), test, yes, no } : yes];
    }, []);
  }

  private definition(node: SyntaxNode | undefined, decorators?: string): Statement[] {
    if (!node) return [];
    const [span, name, body] = [this.spanOf(node), node.getChild('VariableName'), node.getChild('Body')];
    if (node.name === 'ClassDefinition')
      return [this.define(name, { kind: 'class', span, name: this.textOf(name), members: this.statements(body) })];
    const shape = this.lazyFunction(this.textOf(name), () => ({
      parameters: this.parameters(node),
      body: this.statements(body),
    }));
    return [this.define(name, { ...shape, span, decorators })];
  }

  private imported(node: SyntaxNode, children: SyntaxNode[]): Statement[] {
    const [span, keyword] = [this.spanOf(node), children.findIndex(({ name }) => name === 'import')];
    const from = keyword > 0 ? this.text.slice(children[0]?.to, children[keyword]?.from).trim() : undefined;
    const names = children.slice(keyword + 1).filter(({ name }) => name !== '(' && name !== ')');
    return splitAt(names, ',').map((group) => {
      const alias = after(group, 'as');
      const path = (alias ? group.slice(0, -2) : group.slice(0, 1)).map((part) => this.textOf(part)).join('');
      return this.define(alias ?? group[0], { kind: 'import', span, specifier: from ?? path, name: from && path });
    });
  }
}

/** The name of a function. Empty for any other node. */
export function pythonNameOf(node: SyntaxNode, text: string): string {
  const name = node.name === 'FunctionDefinition' ? node.getChild('VariableName') : null;
  return name ? text.slice(name.from, name.to) : '';
}

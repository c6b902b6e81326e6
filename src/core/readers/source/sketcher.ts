import type { JsonObject } from '../../transcript';
import type { Machine } from './evaluate/machine';
import { piecesOf } from './evaluate/text';
import { type Field, fieldOf, type Hole, isNothing, partsOf, stringOf, type Value } from './evaluate/values';
import type { Send } from './sends';
import {
  type Cause,
  fixedTextOf,
  type Import,
  isBlank,
  type Piece,
  type Sketch,
  type SketchedBlock,
  type SketchedMarker,
  type Span,
} from './sketch';

type Section = SketchedBlock['section'];

/** Fields of a tool that the model never reads. */
const NOT_OF_A_TOOL = /^(?:cache_control|providerOptions|execute)$/;

const MOST_ENUM_TOKENS = 300;

/** What may hold a message's content, where the source does not spell that out. */
function unknownContentOf(message: Value, content: Field | undefined): Value | undefined {
  if (message.kind === 'object') return content ? undefined : message.rest;
  return message.kind === 'list' ? undefined : message;
}

/** Shares `mostTokens` among the blanks from `start` on. */
function boundBlanks(pieces: Piece[], start: number, mostTokens: number): void {
  const added = pieces.splice(start);
  const share = mostTokens / added.filter(isBlank).length;
  for (const piece of added) pieces.push(isBlank(piece) ? { ...piece, mostTokens: share } : piece);
}

/** Lays out what one call is given as blocks in render order. It reads the shapes of all the SDKs, which do not clash. */
export class Sketcher {
  /** The modules that unknown models and markers come from. */
  readonly origins: Import[] = [];
  private readonly blocks: SketchedBlock[] = [];

  constructor(private readonly machine: Machine) {}

  sketch({ span, model, tools, system, messages, options }: Send): Sketch {
    if (tools) this.addTools(tools);
    if (system) this.addContent(system.value, 'system', '', system.span);
    if (messages) this.addMessages(messages);
    this.countRequest();
    if (model?.value.kind === 'hole' && model.value.origin) this.origins.push(model.value.origin);
    return {
      span,
      model: stringOf(model?.value) ?? null,
      modelSpan: model?.span ?? span,
      blocks: this.blocks,
      automatic: this.markerOn(options),
      managesMarkers: this.machine.route.managesMarkers,
      opensConversation: messages?.value.kind === 'list' && messages.value.items.every(({ kind }) => kind === 'object'),
      routes: [],
    };
  }

  private countRequest(): void {
    const causes = this.blocks.flatMap(({ pieces }) => pieces.filter(isBlank).flatMap(({ cause }) => cause ?? []));
    for (const cause of new Set(causes)) {
      const isSentAgainInLoop = this.machine.rounds !== undefined && !cause.isMadeInLoop;
      cause.requestCount = (cause.requestCount ?? 0) + (isSentAgainInLoop ? 2 : 1);
    }
  }

  private addTools({ value, span }: Field): void {
    // The AI SDK takes its tools as an object, by name.
    const tools =
      value.kind === 'object' ? [...partsOf(value), ...(value.rest ? [value.rest] : [])] : this.listed(value);
    for (const tool of tools) {
      if (this.takeCachePoint(tool)) continue;
      const pieces: Piece[] = [];
      const spec = fieldOf(tool, 'toolSpec')?.value ?? tool;
      const at = tool.kind === 'object' ? tool.span : span;
      const data = this.jsonOf(spec, at, pieces);
      this.blocks.push({
        section: 'tools',
        role: '',
        pieces,
        data: spec.kind === 'object' ? (data as JsonObject) : undefined,
        marker: this.markerOn(tool),
        span: at,
      });
    }
  }

  private addMessages({ value, span }: Field): void {
    if (value.kind === 'text') return this.addContent(value, 'messages', 'user', span);
    let needsGrowth = this.machine.rounds !== undefined;
    for (const message of this.listed(value)) {
      const [first, second] = message.kind === 'list' ? message.items : [];
      const role = stringOf(first ?? fieldOf(message, 'role')?.value) ?? 'user';
      const isSystem = role === 'system' && this.blocks.at(-1)?.section !== 'messages';
      // A request that is sent in a loop may have a longer history each time round.
      if (needsGrowth && !isSystem) this.blocks.push({ section: 'messages', role: 'user', pieces: [{ span }], span });
      needsGrowth &&= isSystem;
      const section = isSystem ? 'system' : 'messages';
      const speaker = /^(?:assistant|ai)$/.test(role) ? 'assistant' : 'user';
      const content = second ? { value: second, span } : fieldOf(message, 'content');
      const unknown = unknownContentOf(message, content);
      if (unknown) this.blocks.push({ section, role: speaker, pieces: this.piecesIn(unknown, span), span });
      if (content) this.addContent(content.value, section, speaker, content.span);
      this.markLast(this.markerOn(message));
    }
  }

  private addContent(content: Value, section: Section, role: string, span: Span): void {
    for (const part of this.listed(content)) {
      if (this.takeCachePoint(part)) continue;
      const text = part.kind === 'object' ? fieldOf(part, 'text', 'content') : undefined;
      const pieces = this.piecesIn(text?.value ?? part, text?.span ?? span);
      this.blocks.push({
        section,
        role,
        pieces,
        marker: this.markerOn(part),
        span: part.kind === 'object' ? part.span : span,
      });
    }
  }

  private listed(value: Value): readonly Value[] {
    const items = value.kind === 'list' ? value.items : value.kind === 'hole' ? this.itemsOfHole(value) : [value];
    this.machine.spend(items.length * 5);
    return items.flatMap((item) =>
      item.kind === 'constant' ? [] : [...((item.kind === 'hole' && item.picked) || []), item],
    );
  }

  /** A hole gets items as soon as the code asks for its length. It may be a string all the same, so it is kept too. */
  private itemsOfHole(value: Hole): Value[] {
    return value.items ? [value, ...value.items] : [value];
  }

  private piecesIn(value: Value, span: Span): readonly Piece[] {
    const { splitLists } = this.machine.route;
    const pieces = piecesOf(
      value,
      value.kind === 'hole' && value.cause?.kind === 'argument' ? value.span : span,
      this.machine,
    );
    this.machine.spend(pieces.length / 10);
    const holdsStill = ({ kind, name = '', movesIn }: Cause): boolean =>
      kind === 'window' ? splitLists.has(name) : movesIn !== undefined && movesIn !== this.machine.rounds?.key;
    return pieces.map((piece) => (isBlank(piece) && piece.cause && holdsStill(piece.cause) ? { span } : piece));
  }

  /** What is not known is left out, and noted among the `pieces`. */
  private jsonOf(value: Value, span: Span, pieces: Piece[]): unknown {
    this.machine.spend();
    if (value.kind === 'constant' && !value.measure) return value.value;
    if (value.kind === 'list') return value.items.map((item) => this.jsonOf(item, span, pieces) ?? '');
    if (value.kind === 'object' && !value.instance) {
      if (value.rest) this.jsonOf(value.rest, span, pieces);
      const fields = [...value.fields].filter(([name]) => !NOT_OF_A_TOOL.test(name));
      return Object.fromEntries(
        fields.flatMap(([name, field]) => {
          const start = pieces.length;
          const json = this.jsonOf(
            name === 'inputSchema' ? (fieldOf(field.value, 'json')?.value ?? field.value) : field.value,
            field.span,
            pieces,
          );
          if (name === 'enum') boundBlanks(pieces, start, MOST_ENUM_TOKENS);
          return json === undefined ? [] : [[name === 'inputSchema' ? 'input_schema' : name, json]];
        }),
      );
    }
    const own = this.piecesIn(value, span);
    for (const piece of own) pieces.push(piece);
    return value.kind === 'text' ? fixedTextOf(own) : undefined;
  }

  /** In Converse, a marker is an item of its own, after what it marks. */
  private takeCachePoint(item: Value): boolean {
    const point = item.kind === 'object' ? fieldOf(item, 'cachePoint') : undefined;
    if (point) this.markLast(this.markerOf(point));
    return point !== undefined;
  }

  private markLast(marker: SketchedMarker | undefined): void {
    const last = marker && this.blocks.pop();
    if (last) this.blocks.push({ ...last, marker });
  }

  private markerOn(value: Value): SketchedMarker | undefined {
    const provider = fieldOf(
      fieldOf(value, 'providerOptions', 'experimental_providerMetadata')?.value,
      'anthropic',
      'bedrock',
    );
    const field =
      fieldOf(value, 'cache_control') ?? fieldOf(provider?.value, 'cacheControl', 'cache_control', 'cachePoint');
    return field && this.markerOf(field);
  }

  private markerOf({ value, span }: Field): SketchedMarker | undefined {
    if (value.kind === 'hole' && value.origin) this.origins.push(value.origin);
    // An unknown value may as well be none.
    if (value.kind !== 'object') return undefined;
    const ttl = fieldOf(value, 'ttl')?.value;
    const written = isNothing(ttl) && !value.rest ? '5m' : stringOf(ttl);
    return { span, ttl: written === '5m' || written === '1h' ? written : null };
  }
}

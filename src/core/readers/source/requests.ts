// Turns sketches into ordinary requests, which the stepper lays out and prices. A hole counts as nothing.
import {
  type Block,
  createBlock,
  EMPTY_REQUEST,
  historyOf,
  type LineIndex,
  type Marker,
  type Request,
  type Source,
  type SourceRange,
  type SourceRecord,
  textBlock,
} from '../../transcript';
import {
  fixedTextOf,
  isFixed,
  type Piece,
  type Sketch,
  type SketchedBlock,
  type SketchedMarker,
  type Span,
} from './sketch';

/** Leads from a block, or a part of its text, back to the source. */
class SketchRecord implements SourceRecord {
  constructor(
    private readonly place: (...spans: (Span | undefined)[]) => SourceRange,
    private readonly span: Span,
    private readonly pieces: readonly Piece[] = [],
  ) {}

  rangeOf(): SourceRange {
    return this.place(this.span);
  }

  rangeOfText(_path: unknown, text: string, startIndex: number, endIndex: number): SourceRange {
    const pieces = this.pieces.filter(isFixed);
    // In a tool, the text is one of several strings.
    const shift = Math.max(0, fixedTextOf(pieces).indexOf(text));
    let passed = 0;
    for (const piece of pieces) {
      const { file, start, end } = piece.span;
      const index = shift + startIndex - passed;
      passed += piece.text.length;
      if (index >= piece.text.length && piece !== pieces.at(-1)) continue;
      const from = Math.max(start, Math.min(start + index, end - 1));
      return this.place(
        { file, start: from, end: Math.min(end, from + Math.max(1, endIndex - startIndex)) },
        this.span,
      );
    }
    return this.rangeOf();
  }
}

/** The first of these places that is in the sketch's own file, or else the call that sends it. */
export function rangeIn(sketch: Sketch, lines: LineIndex, ...spans: (Span | undefined)[]): SourceRange {
  const { start, end } = spans.find((span) => span?.file === sketch.span.file) ?? sketch.span;
  return lines.rangeAt(start, end);
}

export interface SketchedRequest {
  readonly request: Request;
  /** Which of the sketch's blocks a block of the request is, by its source. */
  readonly indexes: ReadonlyMap<Source | undefined, number>;
}

export function requestOf(sketch: Sketch, lines: LineIndex): SketchedRequest {
  const place = (...spans: (Span | undefined)[]): SourceRange => rangeIn(sketch, lines, ...spans);
  const sourceAt = (span: Span, pieces?: readonly Piece[]): Source => ({
    record: new SketchRecord(place, span, pieces),
    path: [],
  });
  const markerOf = ({ ttl, span }: SketchedMarker): Marker => ({ ttl: ttl ?? '5m', source: sourceAt(span) });
  const indexes = new Map<Source | undefined, number>();
  const sections: Record<SketchedBlock['section'], Block[]> = { tools: [], system: [], messages: [] };
  const messages: { role: string; blocks: Block[] }[] = [];

  for (const [index, { section, role, pieces, data, marker, span }] of sketch.blocks.entries()) {
    const text = fixedTextOf(pieces);
    const isLast = index === sketch.blocks.length - 1;
    if (!marker && !data && text === '' && !(isLast && sketch.automatic)) continue;
    const extras = { source: sourceAt(span, pieces), marker: marker && markerOf(marker) };
    // An empty block cannot carry a breakpoint.
    const block =
      section === 'tools' ? createBlock(data ?? {}, { ...extras, type: 'tool' }) : textBlock(text || '.', extras);
    indexes.set(extras.source, index);
    if (section !== 'messages') sections[section].push(block);
    else if (messages.at(-1)?.role === role) messages.at(-1)?.blocks.push(block);
    else messages.push({ role, blocks: [block] });
  }
  const { model, automatic } = sketch;
  const params = automatic ? { cache_control: { type: 'ephemeral', ttl: automatic.ttl ?? '5m' } } : {};
  const { tools, system } = sections;
  const source: Source = {
    path: [],
    record: {
      rangeOf: ([key]) =>
        place(key === 'model' ? sketch.modelSpan : key === 'cache_control' ? automatic?.span : undefined),
      rangeOfText: () => place(),
    },
  };
  return { request: { ...EMPTY_REQUEST, model, tools, system, history: historyOf(messages), params, source }, indexes };
}

import type { Engine } from '../../engine';
import type { Breakpoint, Layout } from '../../providers/layout';
import { providerOf } from '../../providers/registry';
import { rangeIn, requestOf } from '../../readers/source/requests';
import {
  type Blank,
  isBlank,
  type Sketch,
  type SketchedMarker,
  type Sketches,
  type Span,
} from '../../readers/source/sketch';
import { type Analysis, analyze } from '../../stepper/analyze';
import type { Scenario } from '../../stepper/scenario';
import { LineIndex, type SourceRange, unsentCall } from '../../transcript';
import type { Severity } from '../finding';

/** A breakpoint, with what the source shows of all that comes before it. */
export interface Prefix {
  readonly breakpoint: Breakpoint;
  readonly marker: SketchedMarker;
  /** Of its last block, among those of the sketch. */
  readonly blockIndex: number;
  /** With any, its size is only the least that it can be. */
  readonly holes: readonly Blank[];
}

/** One request of a source file, analysed like any single request. */
export interface SourceRequest {
  readonly sketch: Sketch;
  readonly analysis: Analysis;
  readonly layout: Layout;
  readonly prefixes: readonly Prefix[];
  /** The first of these places that is in the file, or else the call that sends the request. */
  readonly rangeAt: (...spans: (Span | undefined)[]) => SourceRange;
}

export interface SourceAnalysis {
  /** Those for Claude, or for a model that is not known. One call has one for each way to it that differs. */
  readonly requests: readonly SourceRequest[];
  readonly isComplete: boolean;
}

export function analyzeSketches(
  { sketches, isComplete }: Sketches,
  text: string,
  engine: Engine,
  scenario?: Scenario,
): SourceAnalysis {
  const lines = new LineIndex(text);
  const requests = sketches.flatMap((written): SourceRequest[] => {
    const sketch = { ...written, model: scenario?.model ?? written.model };
    const { request, indexes } = requestOf(sketch, lines);
    const analysis = analyze({ format: 'source', kind: 'body', calls: [unsentCall(request)], problems: [] }, engine);
    const layout = analysis.steps[0]?.layout;
    if (!layout || !providerOf(layout.model).usesMessagesApi) return [];
    const prefixes = layout.breakpoints.flatMap((breakpoint): Prefix[] => {
      const blockIndex = indexes.get(breakpoint.slot.block.source) ?? sketch.blocks.length - 1;
      const marker = sketch.blocks[blockIndex]?.marker ?? sketch.automatic;
      const holes = sketch.blocks.slice(0, blockIndex + 1).flatMap(({ pieces }) => pieces.filter(isBlank));
      return marker ? [{ breakpoint, marker, blockIndex, holes }] : [];
    });
    return [{ sketch, analysis, layout, prefixes, rangeAt: (...spans) => rangeIn(sketch, lines, ...spans) }];
  });
  return { requests, isComplete };
}

/** What a check of source is given. */
export interface SourceContext {
  readonly requests: readonly SourceRequest[];
  readonly baseline: readonly SourceRequest[];
}

/** Where a fault is written, if that is in an imported file, with the words for that place. */
export interface ImportedPlace {
  readonly span: Span;
  readonly message: string;
}

export interface SourceReport {
  readonly range: SourceRange;
  readonly message: string;
  readonly imported?: ImportedPlace;
  readonly costUsd?: number | null;
  /** Where it is not the usual one of its rule. */
  readonly severity?: Severity;
}

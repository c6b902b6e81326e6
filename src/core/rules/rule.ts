import { pathOf, type Slot } from '../providers/slot';
import type { Analysis } from '../stepper/analyze';
import type { BodyStep, Step } from '../stepper/step';
import { type JsonPath, rangeOf, type SourceRange } from '../transcript';
import type { Fix, Severity } from './finding';

export interface Rule {
  readonly id: string;
  readonly title: string;
  /** The severity of its reports, unless one gives its own. */
  readonly severity: Severity;
  /** It also applies to skills and instruction files, which an agent sends and their author cannot mark. */
  readonly suitsInstructions?: true;
  /** It asks for a change to the request, which the user of a ready-made client cannot make. */
  readonly isForDevelopers?: true;
  /** No rewording can set it off: it reads no baseline, and of prose only whether it is blank, broken or ends in a space. */
  readonly ignoresWording?: true;
  check(context: RuleContext): Iterable<Report>;
}

export interface RuleContext {
  readonly analysis: Analysis;
  readonly baseline?: Analysis;
  readonly fallbackModels: readonly string[];
  /** The steps of the analysis whose vendor's cache rules are known. */
  readonly steps: readonly Step[];
  /** The `steps` whose whole body is in the file. */
  readonly bodies: readonly BodyStep[];
  /** The `bodies` for Claude that might be rejected, since the file does not show that the API took them. */
  readonly unproven: readonly BodyStep[];
  /** Whether the API rejected this request of the baseline, or would have, so that it left nothing in the cache. */
  readonly warmedNothing: (step: Step) => boolean;
}

/** Where in a request something is. Without a range, the path is looked up in the request's body. */
export interface Place {
  readonly request: Step | null;
  readonly path: JsonPath;
  readonly range?: SourceRange | (() => SourceRange | undefined);
}

export interface Report extends Place {
  readonly message: string;
  readonly severity?: Severity;
  readonly costUsd?: number | null;
  /** Reports of one rule with the same group are one finding, so `''` joins them all. By default the group is the path. */
  readonly group?: string;
  /** Proposals. Only those that pass `objectionTo` are offered. */
  readonly fixes?: () => readonly (Fix | undefined)[];
}

export function atSlot(request: Step, slot: Slot): Place {
  const { source } = slot.block;
  return { request, path: pathOf(slot), range: () => source && rangeOf(source) };
}

/** Points at the marked block, and underlines its marker. */
export function atMarker(request: Step, slot: Slot): Place {
  const source = slot.block.marker?.source;
  return source ? { request, path: pathOf(slot), range: () => rangeOf(source) } : atSlot(request, slot);
}

/** A rule that looks at one request at a time. */
export function eachRequest<Among extends 'steps' | 'bodies' | 'unproven'>(
  among: Among,
  check: (request: RuleContext[Among][number], context: RuleContext) => Iterable<Report>,
): Rule['check'] {
  return function* (context) {
    for (const request of context[among]) yield* check(request, context);
  };
}

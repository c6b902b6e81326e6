// What the reader of source hands over: requests with holes, as plain data.
import type { JsonObject, Ttl } from '../../transcript';

export interface Span {
  readonly file: string;
  readonly start: number;
  readonly end: number;
}

/** Text that the source spells out. It is either written character for character at `span`, or is one escape. */
export interface Fixed {
  readonly text: string;
  readonly span: Span;
  /** The whole string or template that it is part of. */
  readonly literal: Span;
  /** That literal interpolates something. */
  readonly isTemplate?: boolean;
}

/** Why an unknown value is known to differ from one call to the next. */
export interface Cause {
  readonly kind: 'clock' | 'random' | 'argument' | 'retrieved' | 'unordered' | 'window';
  readonly span: Span;
  /** Of an argument, of the function that was called, or of the list that a window is on. */
  readonly name?: string;
  /** Of a window: the code cuts as soon as the history is longer than what it keeps. */
  readonly slidesWhenFull?: boolean;
  /** Of a window: the list itself drops its oldest item whenever one is added. */
  readonly isBuiltIn?: boolean;
  /** It was made in a loop, and so anew for each request that the loop sends. */
  readonly isMadeInLoop?: boolean;
  /** Of a clock: what its time stamp has been divided by. */
  readonly divisor?: number;
  /** Of a time that the program moves on itself: the key of the loop that does. */
  readonly movesIn?: string;
  /** How many requests are sent with the same value. A loop counts as two. */
  requestCount?: number;
}

/** A module that `file` imports. */
export interface Import {
  readonly file: string;
  readonly specifier: string;
  /** The other modules that a name may come from, where all of several are imported with a star. */
  readonly others?: readonly Import[];
}

export function importsIn(origin: Import | undefined): Import[] {
  return origin ? [{ file: origin.file, specifier: origin.specifier }, ...(origin.others ?? [])] : [];
}

/** Something of unknown size. */
export interface Blank {
  readonly text?: undefined;
  /** Where it enters the prompt. */
  readonly span: Span;
  readonly cause?: Cause;
  /** Where it is known to be small: the most that it is taken to add. */
  readonly mostTokens?: number;
  /** Reading this module might fill it. */
  readonly origin?: Import;
}

export type Piece = Fixed | Blank;

export interface SketchedMarker {
  /** Null where the source does not show it. */
  readonly ttl: Ttl | null;
  readonly span: Span;
}

/** A tool, a system block or a content block; or, with nothing but blanks, any number of them. */
export interface SketchedBlock {
  readonly section: 'tools' | 'system' | 'messages';
  readonly role: string;
  readonly pieces: readonly Piece[];
  /** A tool's definition, as far as it is known. Other blocks are their text. */
  readonly data?: JsonObject;
  readonly marker?: SketchedMarker;
  readonly span: Span;
}

/** The request that one call sends on one way through the code. */
export interface Sketch {
  /** The call that sends it. */
  readonly span: Span;
  readonly model: string | null;
  readonly modelSpan: Span;
  /** In render order. */
  readonly blocks: readonly SketchedBlock[];
  /** The top-level `cache_control`. */
  readonly automatic?: SketchedMarker;
  /** The code counts or removes markers in a way that could not be followed, so it may send fewer. */
  readonly managesMarkers: boolean;
  /** The code spells out every message, so the request carries no earlier conversation. */
  readonly opensConversation: boolean;
  /** The ways through the code that give it. They keep their names when only text is edited. */
  readonly routes: string[];
}

export interface Sketches {
  readonly sketches: readonly Sketch[];
  /** Modules that would fill holes, and have not been given. */
  readonly wanted: readonly Import[];
  /** The code replaces words in a string, so any edit to one may change what it does. */
  readonly searchesText: boolean;
  /** False if the work allowed for one file ran out. */
  readonly isComplete: boolean;
}

export function isFixed(piece: Piece): piece is Fixed {
  return piece.text !== undefined;
}

export function isBlank(piece: Piece): piece is Blank {
  return piece.text === undefined;
}

export function fixedTextOf(pieces: readonly Piece[]): string {
  return pieces.map(({ text }) => text ?? '').join('');
}

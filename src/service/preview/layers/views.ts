// What the picture of a template is drawn from. Apart from the names, a `LayersPicture` holds only sizes.
import type { Changes } from '../../../core/templates/changes';

/** `grows` is a conversation's history. `rarely` is a few changes in a file's only conversation. `unknown` is what the file cannot show. */
export type Rhythm = Changes | 'grows' | 'rarely' | 'unknown';

export type Fate = 'read' | 'written' | 'uncached';

/** A section of the template, the tools, or a part of the conversation. */
export interface Band {
  /** The same on both sides. */
  readonly key: string;
  readonly name: string;
  /** Of a section, as the steps of the recipe count them. */
  readonly number?: number;
  readonly rhythm: Rhythm;
  /** How many different texts a section had. */
  readonly variety?: number;
  /** Where it is sent, if it has left the system prompt. */
  readonly movedTo?: string;
  /** The tokens and the cost are averages over all the requests, so they add up to those of a request. */
  readonly tokens: Readonly<Record<Fate, number>>;
  readonly costUsd: number | null;
  /** Those that stand in it or at its end. */
  readonly breakpoints: readonly BreakpointUse[];
}

/** Each count is of requests. */
export interface BreakpointUse {
  readonly lifetimeSeconds: number;
  readonly isAutomatic: boolean;
  readonly written: number;
  readonly read: number;
  readonly tooShort: number;
}

export interface Stack {
  readonly bands: readonly Band[];
  /** Of the input of an average request. */
  readonly costUsd: number | null;
}

export interface LayersPicture {
  readonly requests: number;
  readonly sent: Stack;
  /** Absent if the recipe leaves these requests as they are. */
  readonly advised?: Stack;
  /** What a token costs, as a multiple of the plain price. There is a write price for each lifetime in use. */
  readonly prices?: { readonly read: number; readonly written: readonly number[] };
}

export interface LayersView {
  /** The most used first. Requests of no template come last, as one entry. */
  readonly templates: readonly { readonly name: string; readonly requests: number }[];
  readonly name: string;
  readonly picture: LayersPicture;
  /** What the file cannot show, or why nothing is advised. */
  readonly note?: string;
  readonly exampleIndex: number;
}

/** One request: its picture, and the text of each band by key. */
export interface ExampleSide {
  readonly stack: Stack;
  readonly texts: Readonly<Record<string, string>>;
}

export interface LayersExample {
  readonly index: number;
  readonly sent: ExampleSide;
  readonly advised?: ExampleSide;
}

import type { Call } from './call';
import type { SourceRange } from './source';

/** A part of a file that could not be read. The rest still loads. */
export interface ReadProblem {
  readonly message: string;
  readonly range: SourceRange;
}

export interface Transcript {
  readonly format: string;
  /**
   * A `body` is one request that also stands for the series that led to it; a `log` holds each
   * request; a `prompt` is a template.
   */
  readonly kind: 'body' | 'log' | 'prompt';
  /** In file order. */
  readonly calls: readonly Call[];
  /** The end of the log that this one goes on from. Its first calls are judged against these, which have no number. */
  readonly earlier?: readonly Call[];
  /** The calls that other logs made to the same cache meanwhile, in the order in which they started. They have no number either. */
  readonly interleaved?: readonly Call[];
  readonly problems: readonly ReadProblem[];
  readonly template?: PromptVariables;
  /** What the format gets wrong or leaves out, as a sentence for the user. */
  readonly caveat?: string;
  readonly labels?: Labels;
  readonly statedTotal?: StatedTotal;
  readonly descent?: Descent;
  /** Rejections that an agent noted in its log without the request, so that they are no calls. */
  readonly rejections?: readonly NotedRejection[];
}

/** How a log stands to the one that it was forked or spawned from. */
export interface Descent {
  readonly id: string;
  readonly parentId?: string;
  /** Set where traffic is assembled, if the parent is among the logs. */
  readonly parentFile?: string;
  readonly isSubagent?: boolean;
  /** Of a fork that copies nothing: its history is the parent's lines before this position. */
  readonly parentEnd?: number;
  /** The position of each call, as a fork would name it. */
  readonly positions: readonly (number | undefined)[];
}

export interface NotedRejection {
  /** In the server's own words. */
  readonly text: string;
  readonly range: SourceRange;
}

/** What a file says that all its calls came to. */
export interface StatedTotal {
  /** Cached tokens included. */
  readonly promptTokens?: number;
  readonly outputTokens?: number;
  readonly costUsd?: number;
  /** What such a total can hold that the file has no call for, as a sentence for the user. */
  readonly gapText?: string;
}

/** What a log says of itself. */
export interface Labels {
  readonly title?: string;
  /** Where the agent ran. */
  readonly folder?: string;
  readonly limits?: readonly LimitReading[];
}

/** What a log says at one moment about a subscription's limit over a window of time. */
export interface LimitReading {
  readonly lengthMs: number;
  readonly endMs: number;
  readonly usedShare: number;
}

export interface PromptVariables {
  /** The first variable: nothing from here on is the same from one call to the next. */
  readonly firstVariable?: { readonly text: string; readonly range: SourceRange };
  /** What follows it, without the variables. */
  readonly laterFixedText: string;
  readonly asksForCaching: boolean;
  /** An agent puts the text into a prompt of its own, so the author chooses neither model nor breakpoint. */
  readonly isInstructions?: true;
}

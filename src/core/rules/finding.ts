import type { SourceRange } from '../transcript';

/** An error is what the API rejects, a warning is what costs money, and suspicion or advice is info. */
export type Severity = 'error' | 'warning' | 'info';

export interface TextEdit {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly text: string;
}

export interface Fix {
  readonly title: string;
  /** Such a fix is offered one at a time, and never applied in bulk. */
  readonly changesPrompt: boolean;
  /** What it takes from the system prompt to a message. */
  readonly movedTexts?: readonly string[];
  /** Against the text that was analysed. */
  readonly edits: readonly TextEdit[];
}

export interface Occurrence {
  readonly request: number;
  readonly pointer: string;
  readonly range: SourceRange;
  readonly costUsd: number;
}

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
  /** From 0: the first request that shows it. */
  readonly request: number | null;
  /** A JSON pointer into that request's body. */
  readonly pointer: string;
  readonly range: SourceRange;
  /** Where it costs most, if that is not the first request. The message then describes this one. */
  readonly dearest?: Occurrence;
  /** How many requests show it. */
  readonly count: number;
  /** Over all of them; null if it is not known or not a matter of money. */
  readonly costUsd: number | null;
  /** Worked out when asked for, and tried on `text`, which is the text that was analysed. */
  readonly fixes: (text: string) => readonly Fix[];
}

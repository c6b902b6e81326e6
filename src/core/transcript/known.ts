import type { Call } from './call';

/**
 * How much of a request its log shows:
 * - `body`: all of it, as it was sent;
 * - `messages`: a program's own record of the conversation, without the markers and often without tools and system;
 * - `usage`: only the model and what was billed.
 */
export type Known = 'body' | 'messages' | 'usage';

/** Whatever judges or edits a body takes this type, so that it cannot be handed a mere record of one. */
export interface BodyCall extends Call {
  readonly known: 'body';
}

export function hasBody(call: Call): call is BodyCall {
  return call.known === 'body';
}

export const USAGE_ONLY_TEXT =
  'It shows usage but not the text that was sent, so no change can be tried on it. `report` gives its cost. Record whole requests to get advice.';

/** Such calls can be billed, but not replayed. */
export function isUsageOnly(calls: readonly Call[]): boolean {
  return calls.length > 0 && calls.every(({ known }) => known === 'usage');
}

/** A read that falls short of what the parent cached by no more than this is no miss. */
export const NOISE_TOKENS: Readonly<Record<Known, number>> = {
  body: 30,
  // Such a log hides side calls that move reads by about this much.
  messages: 2000,
  usage: 2000,
};

/** What the user should know about figures that rest on these calls; undefined if the log shows them all whole. */
export function gapIn(calls: readonly Call[]): string | undefined {
  return calls.every(hasBody)
    ? undefined
    : 'The log does not hold whole requests. What it lacks is sized from usage, and breakpoints are inferred.';
}

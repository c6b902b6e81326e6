/** The version of a file that is presumably warm in production, which edits are judged against. */
export interface Baseline {
  readonly text: string;
  /** `none` is an untracked file that has never been readable. It warmed no cache, so it has no baseline yet. */
  readonly origin: 'opened' | 'none' | 'head' | 'accepted';
}

export type BaselineEvent =
  /** The file's text in git HEAD, when it is first seen or after HEAD has moved. */
  | { readonly kind: 'head'; readonly text: string; readonly isMove: boolean }
  | { readonly kind: 'accepted'; readonly text: string }
  /** A version of the text has been analysed, or could not be. */
  | { readonly kind: 'read'; readonly text: string; readonly isReadable: boolean };

export function openedBaseline(text: string): Baseline {
  return { text, origin: 'opened' };
}

/** Only git and the user replace a baseline. Typing can do no more than give a file its first. */
export function nextBaseline(baseline: Baseline, event: BaselineEvent): Baseline {
  const { origin } = baseline;
  const { text } = event;
  if (event.kind === 'accepted') return { text, origin: 'accepted' };
  if (event.kind === 'head') return origin === 'accepted' && !event.isMove ? baseline : { text, origin: 'head' };
  if (event.isReadable) return origin === 'none' ? openedBaseline(text) : baseline;
  return origin === 'opened' && text === baseline.text ? { text, origin: 'none' } : baseline;
}

/** The version of a file that is presumably warm in production, which edits are judged against. */
export interface Baseline {
  readonly text: string;
  /** `none` is an untracked file that has never been readable. It warmed no cache, so it has no baseline yet. */
  readonly origin: 'opened' | 'none' | 'head' | 'accepted';
  /** The file in git HEAD, as last seen. */
  readonly headText?: string;
}

export type BaselineEvent =
  /** The file's text in git HEAD, when it is first seen or after HEAD has moved. */
  | { readonly kind: 'head'; readonly text: string; readonly isMove: boolean }
  | { readonly kind: 'accepted'; readonly text: string }
  /** The text as it is on disk. */
  | { readonly kind: 'saved'; readonly text: string }
  /** A version of the text has been analysed, or could not be. */
  | { readonly kind: 'read'; readonly text: string; readonly isReadable: boolean };

export function openedBaseline(text: string): Baseline {
  return { text, origin: 'opened' };
}

/** Only git and the user replace a baseline. Typing sets one only for a file that has had none. */
export function nextBaseline(baseline: Baseline, event: BaselineEvent): Baseline {
  const { origin, headText } = baseline;
  const { text } = event;
  if (event.kind === 'accepted') return { text, origin: 'accepted', headText };
  if (event.kind === 'saved') {
    // The accepted edit has been thrown away, as by `git reset --hard`, which need not move HEAD.
    const isRestored = origin === 'accepted' && text === headText && text !== baseline.text;
    return isRestored ? { text, origin: 'head', headText } : baseline;
  }
  if (event.kind === 'head') {
    // A commit of other files says nothing of which version of this one is warm.
    const staysAccepted = origin === 'accepted' && (!event.isMove || text === headText);
    return staysAccepted ? { ...baseline, headText: text } : { text, origin: 'head', headText: text };
  }
  if (event.isReadable) return origin === 'none' ? openedBaseline(text) : baseline;
  return origin === 'opened' && text === baseline.text ? { text, origin: 'none' } : baseline;
}

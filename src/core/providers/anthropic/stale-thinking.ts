/** The error has no code, so only its words tell it from any other rejection. */
const STALE_THINKING = /bound to a different conversation/i;

/**
 * The message from which a rejection says that thinking was signed for another prefix; undefined for any other
 * rejection. The API folds some messages into one, so the first stale block is in this message or a later one.
 */
export function firstStaleMessageOf(rejection: string): number | undefined {
  return STALE_THINKING.test(rejection) ? Number(/\bmessages\.(\d+)/.exec(rejection)?.[1] ?? 0) : undefined;
}

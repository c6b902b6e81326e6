import { randomInt } from 'node:crypto';

/** Names one go at `verify`. It is sent in the prompt, where digits, unlike letters, always come to as many tokens. */
export function newAttemptName(): string {
  return String(randomInt(1e11, 1e12));
}

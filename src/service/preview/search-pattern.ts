import { literalPattern } from '../../core/literal-pattern';

/** Matches what the user typed, letter for letter in any case, as its one group. Undefined if nothing was typed. */
export function patternOf(typed: string): RegExp | undefined {
  const wanted = typed.trim();
  return wanted === '' ? undefined : new RegExp(`(${literalPattern(wanted)})`, 'i');
}

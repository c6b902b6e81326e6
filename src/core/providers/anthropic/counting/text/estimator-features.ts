/**
 * What the estimator sees of a text: the kind of each character, the group of the one before it, and how far into a
 * word or run it stands. That is a finite automaton, so estimating costs two table look-ups a character.
 */

interface Kind {
  readonly name: string;
  /** Neighbours are told apart by group only, which keeps the number of weights small. */
  readonly group: string;
  /** Characters in a row with the same `run` are counted by position. */
  readonly run?: string;
  /** Pairs of first and last code unit. A later kind overrides an earlier one. */
  readonly ranges: string;
}

const each = (characters: string): string => characters.replace(/./gs, '$&$&');

const KINDS: readonly Kind[] = [
  { name: 'threeBytes', group: 'script', ranges: '\u0800\uffff' },
  { name: 'twoBytes', group: 'script', ranges: '\u0080\u07ff' },
  { name: 'dropped', group: 'dropped', ranges: '\x01\x1f\x7f\x9f\ue000\uf8ff' },
  { name: 'operator', group: 'punctuation', ranges: '!~' },
  { name: 'consonant', group: 'consonant', run: 'word', ranges: 'az' },
  { name: 'vowel', group: 'vowel', run: 'word', ranges: each('aiou') },
  { name: 'e', group: 'e', run: 'word', ranges: each('e') },
  { name: 'sonorant', group: 'sonorant', run: 'word', ranges: each('lnrsy') },
  { name: 'rareLetter', group: 'rareLetter', run: 'word', ranges: each('jkqxz') },
  { name: 'capital', group: 'capital', run: 'capitals', ranges: 'AZ' },
  { name: 'digit', group: 'digit', run: 'digits', ranges: '09' },
  { name: 'space', group: 'space', run: 'spaces', ranges: each(' \0\xa0') },
  { name: 'tab', group: 'line', run: 'tabs', ranges: each('\t') },
  { name: 'lineFeed', group: 'line', run: 'lineFeeds', ranges: each('\n') },
  { name: 'stop', group: 'stop', ranges: each(',:;?!') },
  { name: 'dot', group: 'stop', run: 'rule', ranges: each('.') },
  { name: 'quote', group: 'quote', ranges: each('"') },
  { name: 'apostrophe', group: 'quote', ranges: each("'") },
  { name: 'bracket', group: 'bracket', ranges: each('()[]{}') },
  { name: 'rule', group: 'punctuation', run: 'rule', ranges: each('=#*') },
  { name: 'dash', group: 'punctuation', run: 'dashes', ranges: each('-_/') },
  { name: 'accented', group: 'accented', run: 'word', ranges: '\u00c0\u017f' },
  { name: 'vietnamese', group: 'accented', run: 'word', ranges: '\u01a0\u01b0\u1ea0\u1ef9' },
  { name: 'greek', group: 'script', ranges: '\u0370\u03ff' },
  { name: 'cyrillic', group: 'script', ranges: '\u0400\u04ff' },
  { name: 'russian', group: 'script', ranges: '\u0430\u044f' },
  { name: 'armenian', group: 'script', ranges: '\u0530\u058f' },
  { name: 'hebrew', group: 'script', ranges: '\u0590\u05ff' },
  { name: 'arabic', group: 'script', ranges: '\u0600\u06ff' },
  { name: 'indic', group: 'script', ranges: '\u0980\u0dff' },
  { name: 'devanagari', group: 'script', ranges: '\u0900\u097f' },
  { name: 'gurmukhiToOriya', group: 'script', ranges: '\u0a00\u0b7f' },
  { name: 'thai', group: 'script', ranges: '\u0e00\u0e7f' },
  { name: 'georgianOrBurmese', group: 'script', ranges: '\u1000\u10ff' },
  { name: 'symbol', group: 'symbol', ranges: '\u2070\u2bff\ufe00\ufe0f' },
  { name: 'typographic', group: 'symbol', ranges: '\u00a1\u00bf\u2000\u206f\u2192\u2192' },
  { name: 'boxDrawing', group: 'symbol', run: 'boxes', ranges: '\u2500\u259f' },
  { name: 'surrogate', group: 'symbol', ranges: '\ud800\udfff' },
  { name: 'widePunctuation', group: 'wide', ranges: '\u3000\u303f\uff00\uff20' },
  { name: 'kana', group: 'wide', ranges: '\u3040\u30ff' },
  { name: 'han', group: 'wide', ranges: '\u4e00\u9fff' },
  { name: 'hangul', group: 'wide', ranges: '\uac00\ud7a3' },
];

const LAST_WORD_POSITION = 12;
const LAST_RUN_POSITION = 5;
const DIGITS_PER_TOKEN = 3;

interface State {
  readonly group: string;
  readonly run?: string;
  readonly position: number;
}

export interface FeatureAutomaton {
  /** The kind of each UTF-16 code unit. State plus kind is a transition; a text starts in state 0. */
  readonly kinds: Uint8Array;
  /** By transition, the state it leads to. */
  readonly targets: Uint16Array;
  /** By transition, the names of the features it counts. */
  readonly features: readonly (readonly string[])[];
}

export function buildFeatureAutomaton(): FeatureAutomaton {
  const kinds = new Uint8Array(0x10000);
  for (const [index, { ranges }] of KINDS.entries()) {
    for (let at = 0; at < ranges.length; at += 2)
      kinds.fill(index, ranges.charCodeAt(at), ranges.charCodeAt(at + 1) + 1);
  }

  const states: State[] = [{ group: 'start', position: 1 }];
  const indexByKey = new Map<string, number>();
  const targets: number[] = [];
  const features: string[][] = [];
  // The list grows as new states are reached.
  for (const [index, state] of states.entries()) {
    for (const kind of KINDS) {
      if (kind.name === 'dropped') {
        targets.push(index * KINDS.length);
        features.push([]);
        continue;
      }
      const next = { group: kind.group, run: kind.run, position: nextPosition(state, kind) };
      const key = `${next.group} ${next.run} ${next.position}`;
      const target = indexByKey.get(key) ?? states.push(next) - 1;
      indexByKey.set(key, target);
      targets.push(target * KINDS.length);
      // Past its first character a word still costs by its letters, but any other run by its length alone.
      const inRun = next.position > 1;
      const byCharacter = inRun && kind.run !== 'word' ? [] : [kind.name, `${state.group}_${kind.group}`];
      features.push(inRun ? [...byCharacter, `${kind.run}${next.position}`] : byCharacter);
    }
  }
  return { kinds, targets: Uint16Array.from(targets), features };
}

function nextPosition(state: State, kind: Kind): number {
  if (kind.run === undefined || kind.run !== state.run) return 1;
  if (kind.run === 'digits') return (state.position % DIGITS_PER_TOKEN) + 1;
  return Math.min(state.position + 1, kind.run === 'word' ? LAST_WORD_POSITION : LAST_RUN_POSITION);
}

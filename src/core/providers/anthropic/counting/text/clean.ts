/// <reference lib="es2024.string" />
import type { ClaudeFamily } from '../../../text-counter';

const RESERVED_TAG_PREFIX = /<(\/?)\/?antml:(?=[^<>])/gi;
const BEYOND_PRINTABLE_ASCII = /[^\t\n -~]/;
/* oxlint-disable no-control-regex -- control characters are what these two look for */
const CONTROLS = /[\x01-\x08\x0b-\x1f\x7f-\x9f]/g;
const OTHER_SPACES = /[\0\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f]/g;
/* oxlint-enable no-control-regex */
const PRIVATE_USE = /[\ue000-\uf8ff]/g;
const LITERAL_MARKERS = /[\ufdd0-\ufdd4]/g;

const MARK_STACK_LENGTH = 128;
const MARK_STACK = new RegExp(`\\p{M}{${MARK_STACK_LENGTH}}`, 'uy');

/** The text as the tokenizer sees it. The order of the steps matters. */
export function cleanText(raw: string, family: ClaudeFamily): string {
  const untagged = raw.replace(RESERVED_TAG_PREFIX, '<$1');
  if (!BEYOND_PRINTABLE_ASCII.test(untagged)) return untagged;
  const text = compose(untagged.toWellFormed())
    .replace(CONTROLS, '')
    .replace(/\u0e4d\u0e32/g, '\u0e33')
    .replace(PRIVATE_USE, '')
    .replace(OTHER_SPACES, ' ')
    .replace(LITERAL_MARKERS, '\ufdd5');
  return family === 'old' ? text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"') : text;
}

/** NFC. Sorting a stack of combining marks is quadratic, so stacks far taller than any script's go in slices. */
function compose(text: string): string {
  let composed = '';
  let sliceStart = 0;
  for (let probe = 0; probe < text.length;) {
    MARK_STACK.lastIndex = probe;
    if (MARK_STACK.test(text)) {
      composed += text.slice(sliceStart, MARK_STACK.lastIndex).normalize();
      probe = sliceStart = MARK_STACK.lastIndex;
    } else {
      probe += MARK_STACK_LENGTH;
    }
  }
  return composed + text.slice(sliceStart).normalize();
}

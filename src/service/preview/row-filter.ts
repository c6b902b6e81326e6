import { textOf } from '../../core/transcript';
import { excerptOf } from '../../core/wording';
import type { RowFilter } from './questions';
import { isListedBlock, type Listed, type ListedBlock } from './rows';
import { patternOf } from './search-pattern';

const LEAD_CHARACTERS = 24;
const EXCERPT_CHARACTERS = 240;

/** The blocks that pass. One that was found by its text shows the words around the first match. */
export function filterRows(
  listed: readonly Listed[],
  { text, label, leastTokens, isBySize }: RowFilter,
): ListedBlock[] {
  const pattern = patternOf(text);
  const found = listed
    .filter(isListedBlock)
    .filter(({ row }) => (label === undefined || row.label === label) && row.tokens >= leastTokens)
    .flatMap((item) => (pattern ? (matching(item, pattern) ?? []) : item));
  return isBySize ? found.sort((a, b) => b.row.tokens - a.row.tokens) : found;
}

function matching(item: ListedBlock, pattern: RegExp): ListedBlock | undefined {
  if (pattern.test(item.row.subject ?? '')) return item;
  const text = textOf(item.block);
  const index = text.search(pattern);
  if (index < 0) return undefined;
  if (index <= LEAD_CHARACTERS && item.row.excerpt !== '') return item;
  const from = text.slice(Math.max(0, index - LEAD_CHARACTERS)).replace(/^[\uDC00-\uDFFF]/, '');
  return { ...item, row: { ...item.row, excerpt: `…${excerptOf(from, EXCERPT_CHARACTERS)}` } };
}

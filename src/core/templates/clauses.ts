// Contracts share standard clauses word for word. Those never change, but are the document's and not the template's.
import { Stretch } from './stretch';

const NUMBERED = /^\W*(?:\p{L}+ )?\d+[.):]/u;

function isClause(part: Stretch): boolean {
  return part.opensWith('heading') && part.firstUnits.every(({ text }) => NUMBERED.test(text));
}

/** Joins numbered sections, with their title, where those that change all change together as one document's do. */
export function withClausesJoined(parts: readonly Stretch[]): Stretch[] {
  const first = parts.findIndex(isClause);
  if (first < 0) return [...parts];
  const nextOther = parts.findIndex((part, index) => index > first && part.opensWith('heading') && !isClause(part));
  const numbered = parts.slice(first, nextOther < 0 ? undefined : nextOther);
  let [start, end] = [first, first + numbered.findLastIndex(isClause) + 1];
  const lead = parts.slice(start, end).find(({ isFixed }) => !isFixed);
  const belongs = (part?: Stretch): boolean =>
    part !== undefined && lead !== undefined && !part.isStamp && (part.isFixed || part.changesWith(lead));
  while (belongs(parts[end]) && !parts[end]?.opensWith('heading') && parts[end]?.gap !== 'block') end++;
  const title = parts.slice(0, first).findLastIndex((part) => part.opensWith('heading'));
  const opening = title < 0 ? [] : parts.slice(title, first);
  if (opening.every(belongs) && opening.some(({ isFixed }) => !isFixed)) start = title;
  const own = parts.slice(start, end);
  const isDocument = own.every(belongs) && own.filter(({ isFixed }) => !isFixed).length > 1;
  return [
    ...parts.slice(0, start),
    ...(isDocument ? [Stretch.join(own)] : own),
    ...withClausesJoined(parts.slice(end)),
  ];
}

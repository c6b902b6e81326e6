import type { MessageEdges } from '../../../text-counter';

export function trimMessage(text: string, edges: MessageEdges): string {
  return edges.trim ? withoutTrailing(text, ' \t\n\r\v\f') : text;
}

/** Counts a message whose trailing line feeds merge with the two that close its turn, which the framing pays for. */
export function countWithTail(
  text: string,
  countBody: (body: string) => number,
  countLineFeeds: (lineFeeds: string) => number,
): number {
  const body = withoutTrailing(text, '\n');
  const tail = text.slice(body.length);
  return countBody(body) + (tail === '' ? 0 : countLineFeeds(`${tail}\n\n`) - 1);
}

// A loop, because a pattern anchored at the end is quadratic on long runs inside the text.
function withoutTrailing(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

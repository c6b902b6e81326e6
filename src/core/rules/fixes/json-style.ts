/** How a file writes its JSON at one place. */
export interface JsonStyle {
  /** A line break with the indentation there, and one more level of it. Absent where values stay on one line. */
  readonly lines?: { readonly start: string; readonly level: string };
  readonly afterPunctuation: string;
  readonly insideBraces: string;
}

/** The style for a value at `offset`, among neighbours that either have a line each or share one. */
export function styleAt(json: string, offset: number, isSpread: boolean): JsonStyle {
  const afterPunctuation = /":( ?)/.exec(json)?.[1] ?? ' ';
  const insideBraces = json.includes('{ "') ? ' ' : '';
  if (!isSpread) return { afterPunctuation, insideBraces };
  const indentation = /^[ \t]*/.exec(json.slice(json.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
  const level = /\n([ \t]+)["{[]/.exec(json)?.[1] ?? '';
  const start = (json.includes('\r\n') ? '\r\n' : '\n') + indentation;
  return { lines: { start, level }, afterPunctuation, insideBraces };
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[\w.+-]+/g;

/** Spaces a piece of JSON, such as a property or some list items. Its strings stay as they are spelled. */
export function inStyle(piece: string, { lines, afterPunctuation, insideBraces }: JsonStyle): string {
  let depth = 0;
  const gap = (onOneLine: string): string => (lines ? lines.start + lines.level.repeat(depth) : onOneLine);
  const spaced = (token: string): string => {
    const padding = token === '{' || token === '}' ? insideBraces : '';
    if (token === '{' || token === '[') {
      depth++;
      return token + gap(padding);
    }
    if (token === '}' || token === ']') {
      depth--;
      return gap(padding) + token;
    }
    if (token === ',') return token + gap(afterPunctuation);
    return token === ':' ? token + afterPunctuation : token;
  };
  return (piece.match(TOKEN) ?? []).map(spaced).join('');
}

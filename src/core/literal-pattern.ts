/** The source of a regular expression that matches `text` as it stands. Node.js 20 lacks `RegExp.escape`. */
export function literalPattern(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

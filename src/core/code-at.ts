/**
 * `text.charCodeAt(index)`, for a loop over all the text of a log. Strings come in many kinds, and once a loop has met
 * five of them, JavaScript looks the method up again for each character. That takes longer than all else in the loop.
 */
export function codeAt(text: string, index: number): number {
  return String.prototype.charCodeAt.call(text, index);
}

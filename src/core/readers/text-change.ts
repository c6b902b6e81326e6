/** The one stretch in which two versions of a text differ. */
export interface Change {
  readonly start: number;
  readonly oldEnd: number;
  readonly newEnd: number;
}

export function changeBetween(before: string, after: string): Change {
  const shorter = Math.min(before.length, after.length);
  const head = longestRun(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const tail = longestRun(shorter - head, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  return { start: head, oldEnd: before.length - tail, newEnd: after.length - tail };
}

/** Searches by halves, since whole slices are compared far sooner than their characters one by one. */
function longestRun(most: number, agrees: (from: number, to: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (agrees(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

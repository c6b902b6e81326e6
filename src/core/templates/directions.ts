/** Words that point at other text of a prompt. `side` is -1 if that stands before them. */
export const DIRECTIONS = [
  { words: /\b(above|preceding|aforementioned|just read)\b(?! \$?\d)/i, side: -1 },
  { words: /\b(below|the following section)\b(?! \$?\d)/i, side: 1 },
] as const;

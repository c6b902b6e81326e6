import type { JsonPath, LineIndex, SourceRange, SourceRecord } from '../../transcript';

/** What one role says in a prompt file. */
export interface Passage {
  readonly role: string;
  /** With line feeds alone, as the model would get it. */
  readonly text: string;
  /** Where in the file it is written, with whatever quoting and indentation. */
  readonly startIndex: number;
  readonly endIndex: number;
  /** That part of the file, if it has escapes or comments: each is replaced by what it stands for, padded to its own length. */
  readonly unescaped?: string;
}

/** Hides what matches, and keeps everything else at its index. */
export function blanked(text: string, pattern: RegExp | undefined): string {
  return pattern ? text.replace(pattern, (match) => '\0'.repeat(match.length)) : text;
}

export function withoutComments(passage: Passage, file: string, comment: RegExp | undefined): Passage {
  if (!comment) return passage;
  const written = passage.unescaped ?? file.slice(passage.startIndex, passage.endIndex);
  return { ...passage, text: passage.text.replace(comment, '').trim(), unescaped: blanked(written, comment) };
}

/** Leads from a part of a passage's text back to the file. */
export class PassageRecord implements SourceRecord {
  constructor(
    private readonly file: string,
    private readonly lines: LineIndex,
    private readonly passage: Passage,
    private readonly partStart = 0,
    private readonly partEnd = passage.text.length,
  ) {}

  rangeOf(): SourceRange {
    return this.rangeBetween(this.partStart, this.partEnd);
  }

  rangeOfText(_path: JsonPath, _text: string, startIndex: number, endIndex: number): SourceRange {
    return this.rangeBetween(this.partStart + startIndex, this.partStart + Math.max(endIndex, startIndex + 1));
  }

  private rangeBetween(start: number, end: number): SourceRange {
    const startIndex = this.fileIndexOf(start);
    return this.lines.rangeAt(
      startIndex,
      Math.min(this.passage.endIndex, Math.max(startIndex, this.fileIndexOf(end - 1) + 1)),
    );
  }

  /** The file has the text's characters in order, among indentation, carriage returns and quotes. */
  private fileIndexOf(textIndex: number): number {
    const { text, startIndex, endIndex, unescaped } = this.passage;
    const written = unescaped ?? this.file.slice(startIndex, endIndex);
    let index = -1;
    for (let read = 0; read <= textIndex; read++) {
      const character = text.charAt(read);
      // White space may be folded, so only the rest is looked for.
      if (character <= ' ' && written[index + 1] !== character) continue;
      do index++;
      while (index < written.length && written[index] !== character);
    }
    return startIndex + Math.max(0, Math.min(index, written.length));
  }
}

import { FILE_START, LineIndex, type Position, type Transcript } from '../transcript';
import { formatCount } from '../wording';
import { parseStrictly, parseValues } from './json/parse-json';
import { LIMITS, ReadError } from './read-error';
import { LINE_STAMP } from './sniff';
import { TranscriptBuilder } from './transcript-builder';
import { TextMemo } from '../text-memo';
import { LineRecord } from './json/line-record';

/** Reads JSON Lines piece by piece, for a file that is large or still being written. */
export class LogReader {
  private lineStart: Position = FILE_START;
  private unfinishedLine = '';
  private readonly strings = new TextMemo((text) => ({ text }));

  /** With `dropsText`, a line's text goes once it has been read, and a place in it is then the whole line. */
  constructor(
    private readonly builder = new TranscriptBuilder(),
    private readonly options: { readonly dropsText?: boolean } = {},
  ) {}

  /** Takes the next piece of the file, which may end in the middle of a line. */
  append(text: string): void {
    let startIndex = 0;
    for (let endIndex = text.indexOf('\n'); endIndex >= 0; endIndex = text.indexOf('\n', startIndex)) {
      this.extendLine(text.slice(startIndex, endIndex));
      this.readLine();
      this.lineStart = { offset: this.lineStart.offset + 1, line: this.lineStart.line + 1, column: 1 };
      startIndex = endIndex + 1;
    }
    this.extendLine(text.slice(startIndex));
  }

  /** What has been read so far. A last line that is not yet whole waits for more text. */
  snapshot(): Transcript {
    if (parseStrictly(this.unfinishedLine, this.lineStart)) this.readLine();
    const transcript = this.builder.build();
    if (!/\S/.test(this.unfinishedLine)) return transcript;
    const range = new LineIndex('', this.lineStart).rangeAt(0, this.unfinishedLine.length);
    return {
      ...transcript,
      problems: [...transcript.problems, { message: 'The last line is cut off, and was skipped.', range }],
    };
  }

  /** The whole transcript. A last line that is not whole is reported. */
  finish(): Transcript {
    this.readLine();
    return this.builder.build();
  }

  private extendLine(text: string): void {
    if (this.unfinishedLine.length + text.length > LIMITS.lineCharacters) {
      const limit = formatCount(LIMITS.lineCharacters);
      throw new ReadError('limit', `A line is longer than the limit of ${limit} characters.`, this.lineStart);
    }
    this.unfinishedLine += text;
  }

  private readLine(): void {
    const [text, start] = [this.unfinishedLine, this.lineStart];
    this.unfinishedLine = '';
    this.lineStart = { ...start, offset: start.offset + text.length, column: start.column + text.length };
    // A log that was copied from a chat keeps its code fence.
    if (/^\s*(```\w*\s*)?$/.test(text)) return;
    const stamp = LINE_STAMP.exec(text)?.[0] ?? '';
    // In a CI log, a stamped line that holds no record is the output of another program.
    if (stamp && !text.startsWith('{"', stamp.length)) return;
    const recordStart = { ...start, offset: start.offset + stamp.length, column: start.column + stamp.length };
    for (const { value, record, problem } of parseValues(text.slice(stamp.length), recordStart, this.strings)) {
      if (problem) {
        this.builder.addProblem({ ...problem, message: `${problem.message} This line was skipped.` });
        return;
      }
      const line = this.options.dropsText ? new LineRecord(record) : undefined;
      this.builder.add(value, { record: line ?? record, path: [] });
      line?.dropText();
    }
  }
}

import type { Engine } from '../engine';
import { LogReader } from '../readers/log-reader';
import { ClaudeCodeSkim } from '../readers/logs/claude-code/skim';
import { LIMITS, ReadError } from '../readers/read-error';
import type { ScannedLine } from '../readers/scanned-line';
import { TranscriptBuilder } from '../readers/transcript-builder';
import type { Call, Transcript } from '../transcript';
import type { Work } from '../work';
import { isShareable, Tally } from './tally';

/** Feeds a tally from a log of any size, a line at a time. Its first records show the format, and so how to read on. */
export class StreamedLog {
  private readonly builder = new TranscriptBuilder();
  private readonly reader = new LogReader(this.builder);
  private readonly opening: string[] = [];
  private skim?: ClaudeCodeSkim;
  private whole?: Transcript;
  /** Calls that only make sense beside the rest of their file. */
  private readonly held: Call[] = [];
  private heldCharacters = 0;
  private streamedCalls = 0;

  constructor(
    private readonly tally: Tally,
    private readonly file: string,
    private readonly engine: Engine,
  ) {}

  /** A Claude Code log may also record whole requests, which only a full reading puts together. */
  get holdsBodiesToo(): boolean {
    return this.skim?.holdsBodies === true;
  }

  setBodies(whole: Transcript): void {
    this.whole = whole;
  }

  add(line: ScannedLine): void {
    if (this.skim) return this.skim.addLine(line);
    const text = line.text();
    this.reader.append(`${text}\n`);
    const { formatId } = this.builder;
    if (formatId === undefined) this.opening.push(text);
    else if (formatId !== 'claude-code') this.takeCalls(text.length);
    else {
      this.skim = new ClaudeCodeSkim(this.file);
      for (const earlier of [...this.opening.splice(0), text]) this.skim.addText(earlier);
    }
  }

  /** Returns the number of broken lines. */
  *close(): Work<number> {
    const { tally, file, engine, skim } = this;
    if (skim) {
      // Booked first, so its verdicts stand; the skim still ties the file to those that go on from it.
      if (this.whole) yield* tally.addTranscript(file, this.whole, 0, engine);
      tally.addSkim(skim, engine);
      return skim.brokenLines;
    }
    const rest = this.reader.finish();
    yield* tally.addTranscript(file, { ...rest, calls: [...this.held, ...rest.calls] }, this.heldCharacters, engine);
    return rest.problems.length;
  }

  private takeCalls(characters: number): void {
    const calls = this.builder.takeCalls();
    if (calls?.every(isShareable)) {
      for (const call of calls) this.tally.addCall(this.file, call, this.streamedCalls++, characters, this.engine);
      return;
    }
    this.held.push(...(calls ?? []));
    this.heldCharacters += characters;
    if (this.heldCharacters > LIMITS.fileBytes) {
      throw new ReadError(
        'limit',
        `A log in this format is read whole, and it is over the limit of ${LIMITS.fileBytes / 1e6} MB.`,
      );
    }
  }
}

import { LogReader } from '../../core/readers/log-reader';
import { startSkim } from '../../core/readers/registry';
import type { Skim } from '../../core/readers/skim';
import { PROMPT_FILE } from '../../core/readers/sniff';
import { LIMITS, ReadError } from '../../core/readers/read-error';
import { isJsonLines, readTranscript } from '../../core/readers/read-transcript';
import { TranscriptBuilder } from '../../core/readers/transcript-builder';
import { isInNoThread, type Log, logOf, skimmedLogOf } from '../../core/traffic/log';
import { OPENING_CALLS } from '../../core/stepper/made-up-usage';
import type { Arrival } from '../../core/traffic/stream';
import { type Call, startOrder, type Transcript } from '../../core/transcript';
import { checkSize, namedTranscriptIn, wholeTextOf } from '../files/read-file';
import type { TextStream } from '../host';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { createDecoder } from '../files/decoder';
import { type FoundFile, hasOpening, opensLikeTranscript } from '../files/find-files';

const DOCUMENT_FILE = /\.(json|jsonc|har|traj)$/i;
/** Many logs may be open at once, and each holds the calls of this much text. */
const PIECE_BYTES = 256_000;
/** A second reading of a pipe sees this much of it. */
const MOST_KEPT_PIPE_BYTES = 64_000_000;

export interface ReadOptions {
  /** Plain text is a prompt, and not an error. */
  readonly readsPrompts?: boolean;
  /** Of a log that can be skimmed only the usage is wanted, so its size is not limited. */
  readonly skims?: boolean;
  /** Files from folders were taken by their names alone. */
  readonly sniffs?: boolean;
  /** No place within a line is wanted, so an agent's log is read without holding its text. */
  readonly dropsText?: boolean;
}

export interface NumberedArrival extends Arrival {
  readonly request: number;
}

/** One file of a traffic. A first look tells what it is; after that it can be read whole or as a stream. */
export class LogFile {
  /** The transcript that the first look had to read anyway. Clear it to save memory. */
  held?: { readonly transcript: Transcript; readonly text: string };
  /** How much of it has been streamed. */
  share = 0;
  /** How much text the first look went through, unpacked. */
  scannedBytes = 0;
  log!: Log;
  private isLines = false;
  private isSkimmedByLine = false;
  /** Its calls can be read one by one, without holding the file. */
  isStreamed = false;
  /** Of a pipe: the chunks that have been kept, and the rest. */
  private pipe?: { readonly taken: Uint8Array[]; readonly rest: AsyncIterator<Uint8Array> };

  private constructor(
    private readonly workspace: Workspace,
    readonly file: string,
    private readonly options: ReadOptions,
    readonly sizeBytes: number | null,
  ) {}

  static async open(
    workspace: Workspace,
    { file, isNamed }: FoundFile,
    options: ReadOptions,
    watch: Watch,
  ): Promise<LogFile> {
    const stream = await workspace.host.files.stream(file);
    if (options.sniffs && !isNamed && !opensLikeTranscript(stream))
      throw new ReadError('not-a-transcript', 'This is no transcript.');
    const opened = new LogFile(workspace, file, options, stream.sizeBytes);
    if (!stream.canReadAgain) opened.pipe = { taken: [], rest: stream.chunks[Symbol.asyncIterator]() };
    opened.isLines = !(options.readsPrompts && PROMPT_FILE.test(file)) && mayBeLog(stream, file);
    opened.log = (opened.isLines ? await opened.lookAtLines(stream, watch) : undefined) ?? (await opened.lookAtWhole());
    return opened;
  }

  /** Undefined for a file that cannot be skimmed, of which only the opening is then read. */
  static async skim(workspace: Workspace, file: string, watch: Watch): Promise<Skim | undefined> {
    const stream = await workspace.host.files.stream(file);
    const opened = new LogFile(workspace, file, { skims: true }, stream.sizeBytes);
    return mayBeLog(stream, file) ? (await opened.lookAtLines(stream, watch))?.skim : undefined;
  }

  get isPipe(): boolean {
    return this.pipe !== undefined;
  }

  async readCalls(): Promise<Transcript> {
    if (!this.options.dropsText || !this.isSkimmedByLine || this.pipe) return (await this.readWhole()).transcript;
    checkSize(this.sizeBytes ?? this.scannedBytes);
    const [reader, decode] = [new LogReader(undefined, { dropsText: true }), createDecoder()];
    for await (const piece of this.pieces()) reader.append(decode(piece));
    reader.append(decode());
    return reader.finish();
  }

  async readWhole(): Promise<NonNullable<LogFile['held']>> {
    if (this.held) return this.held;
    const { workspace, file, pipe } = this;
    const reading = pipe
      ? wholeTextOf({ sizeBytes: null, chunks: this.chunks() })
      : workspace.host.files.readText(file);
    const text = await reading.catch((error: unknown) => {
      if (!(this.isLines && error instanceof ReadError && error.kind === 'limit')) throw error;
      const limit = `the limit of ${LIMITS.fileBytes / 1e6} MB`;
      throw this.log?.skim
        ? error
        : new ReadError('limit', `A log in this format is read whole, and it is over ${limit}.`);
    });
    const transcript = this.options.readsPrompts
      ? await namedTranscriptIn(workspace, text, file)
      : readTranscript(text);
    const whole = { transcript, text };
    if (pipe) this.held = whole;
    return whole;
  }

  /** The calls of a log of requests. */
  async *arrivals(): AsyncGenerator<NumberedArrival> {
    let orderMs = this.log.nature === 'timed' ? this.log.startMs : -Infinity;
    const arrivalOf = (call: Call, request: number, characters: number): NumberedArrival => {
      orderMs = call.timeMs ?? orderMs;
      return { call, request, characters, orderMs };
    };
    if (!this.isStreamed) {
      const { transcript, text } = await this.readWhole();
      const { calls } = transcript;
      for (const index of startOrder(calls)) yield arrivalOf(calls[index] as Call, index, text.length / calls.length);
      this.share = 1;
      return;
    }
    const [builder, decode] = [new TranscriptBuilder(), createDecoder()];
    const reader = new LogReader(builder, { dropsText: true });
    let [request, bytes, unsharedBytes] = [0, 0, 0];
    for await (const piece of this.pieces()) {
      reader.append(decode(piece));
      this.share = Math.min(1, (bytes += piece.length) / (this.sizeBytes ?? Infinity));
      unsharedBytes += piece.length;
      const calls = builder.takeCalls() ?? [];
      for (const call of calls) yield arrivalOf(call, request++, unsharedBytes / calls.length);
      if (calls.length > 0) unsharedBytes = 0;
    }
    const { calls, problems } = reader.finish();
    for (const call of calls) yield arrivalOf(call, request++, unsharedBytes / calls.length);
    this.log.head = { ...this.log.head, problems };
  }

  private async *pieces(): AsyncGenerator<Uint8Array> {
    for await (const chunk of this.chunks())
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) yield chunk.subarray(start, start + PIECE_BYTES);
  }

  private async *chunks(): AsyncGenerator<Uint8Array> {
    if (!this.pipe) return yield* (await this.workspace.host.files.stream(this.file)).chunks;
    const { taken, rest } = this.pipe;
    let bytes = taken.reduce((sum, { length }) => sum + length, 0);
    yield* taken.slice();
    for (let next = await rest.next(); !next.done; next = await rest.next()) {
      if ((bytes += next.value.length) <= MOST_KEPT_PIPE_BYTES) taken.push(new Uint8Array(next.value));
      yield next.value;
    }
  }

  private async lookAtWhole(): Promise<Log> {
    const [engine, { transcript, text }] = [
      await this.workspace.engineFor(this.file),
      (this.held = await this.readWhole()),
    ];
    const skim = startSkim(transcript.format, this.file);
    if (!skim) return logOf(this.file, engine, transcript);
    // A log that was saved as a list must add up as it does line by line.
    skim.addText(text);
    return skimmedLogOf(skim, engine);
  }

  /** The first records show the format, and so how to read on. Undefined for a log that must be read whole. */
  private async lookAtLines({ chunks }: TextStream, { signal, onProgress }: Watch): Promise<Log | undefined> {
    const { workspace, file, pipe, options, sizeBytes } = this;
    const builder = new TranscriptBuilder();
    const reader = new LogReader(builder);
    const [lines, calls]: [string[], Call[]] = [[], []];
    let skim: Skim | undefined;
    let hasSeenEnough = false;
    async function* untilEnough(): AsyncGenerator<Uint8Array> {
      // A pipe must stay open for the reading proper, so it is not given a way to close it.
      const source = pipe ? { [Symbol.asyncIterator]: () => ({ next: () => pipe.rest.next() }) } : chunks;
      for await (const chunk of source) {
        if (!(skim && options.skims)) pipe?.taken.push(new Uint8Array(chunk));
        yield chunk;
        if (hasSeenEnough) return;
      }
    }
    await workspace.host.scanLines(untilEnough(), {
      signal,
      onProgress: (bytes) => {
        this.scannedBytes = bytes;
        if (skim) onProgress?.(Math.min(1, bytes / (sizeBytes ?? Infinity)));
      },
      onLine: (line) => {
        if (skim) return skim.addLine(line);
        if (hasSeenEnough) return;
        lines.push(line.text());
        reader.append(`${lines.at(-1)}\n`);
        skim = startSkim(builder.formatId, file);
        if (skim) {
          for (const text of lines) skim.addText(text);
        } else if (builder.formatId !== undefined) {
          const taken = builder.takeCalls();
          calls.push(...(taken ?? []));
          hasSeenEnough = !taken || calls.length >= OPENING_CALLS;
        }
      },
    });
    const engine = await workspace.engineFor(file);
    this.isSkimmedByLine = skim !== undefined;
    if (skim) return skimmedLogOf(skim, engine);
    this.isStreamed = calls.length >= OPENING_CALLS && calls.every(isInNoThread);
    return this.isStreamed ? logOf(file, engine, { ...builder.build(), kind: 'log', calls }) : undefined;
  }
}

/** A log's first line may be longer than the opening, or be followed by nothing but blank lines. */
function mayBeLog(stream: TextStream, file: string): boolean {
  return (
    hasOpening(stream, isJsonLines) || (!DOCUMENT_FILE.test(file) && /^\{ *"[^\n]*$/.test(stream.opening().trim()))
  );
}

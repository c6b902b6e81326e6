import { remembered } from '../remembered';
import {
  asObject,
  type Call,
  rangeOf,
  type ReadProblem,
  type Source,
  type Transcript,
  withRequest,
} from '../transcript';
import type { Format, RecordReader } from './format';
import { ignoringWording } from './json/retype';
import { ReadError } from './read-error';
import { formatOf } from './registry';
import { clientShownBy } from './captured-clients';
import { callOfUnknownRecord } from './unknown-usage';

// Logs open with bookkeeping, but not with this much of it.
const MOST_RECORDS_BEFORE_RECOGNITION = 2000;

const recognise = ignoringWording(formatOf);

export function notATranscript(): ReadError {
  return new ReadError(
    'not-a-transcript',
    'This is not a transcript: it holds no request body, message list, request log or agent log that Prefix Lens reads.',
  );
}

interface Found {
  readonly format: Format;
  readonly reader: RecordReader;
}

/** Hands records to the format that first recognises one of them. */
export class TranscriptBuilder {
  private readonly problems: ReadProblem[] = [];
  private waiting: [unknown, Source][] = [];
  /** A growing log is built again, and a call that has not changed must stay the same object. */
  private readonly attributed = new WeakMap<Call, Call>();
  private found?: Found;
  private readonly unknownCalls: Call[] = [];

  add(record: unknown, source: Source): void {
    if (this.found) return this.read(this.found, record, source);
    this.waiting.push([record, source]);
    const format = recognise(record, source);
    if (!format) return this.giveUpIfHopeless();
    const reader = format.createReader((message, at) => this.problems.push({ message, range: rangeOf(at) }));
    this.found = { format, reader };
    for (const waiting of this.waiting) this.read(this.found, ...waiting);
    this.waiting = [];
  }

  addProblem(problem: ReadProblem): void {
    this.problems.push(problem);
    if (!this.found) this.giveUpIfHopeless();
  }

  get formatId(): string | undefined {
    return this.found?.format.id;
  }

  takeCalls(): Call[] | undefined {
    return this.found?.reader.takeCalls?.().map((call) => this.withClient(call));
  }

  /** The transcript so far. More records may follow. */
  build(): Transcript {
    if (!this.found) throw notATranscript();
    const { format, reader } = this.found;
    const known = reader.calls();
    const model = known.at(-1)?.request.model ?? null;
    const unknown = this.unknownCalls.map((call) => (call.request.model ? call : withRequest(call, { model })));
    const calls = [...known, ...unknown].map((call) => this.withClient(call));
    return {
      format: format.id,
      caveat: format.caveat,
      kind: calls.length === 1 ? format.kind : 'log',
      calls,
      labels: reader.labels?.(),
      statedTotal: reader.statedTotal?.(),
      descent: reader.descent?.(),
      rejections: reader.rejections?.(),
      problems: this.problems.toSorted((a, b) => a.range.start.offset - b.range.start.offset),
    };
  }

  private read({ format, reader }: Found, record: unknown, source: Source): void {
    reader.add(record, source);
    const type = format.unknownTypeOf?.(asObject(record));
    const call = type === undefined ? undefined : callOfUnknownRecord(asObject(record), source);
    if (!call) return;
    this.unknownCalls.push(call);
    const message = `This record has usage, but its type, ${JSON.stringify(type?.slice(0, 60))}, is not known. It is counted as a request of its own.`;
    this.problems.push({ message, range: rangeOf(source) });
  }

  private withClient(call: Call): Call {
    const client = this.found?.format.client ?? clientShownBy(call.request);
    return client ? remembered(this.attributed, call, () => ({ ...call, client })) : call;
  }

  private giveUpIfHopeless(): void {
    if (this.waiting.length + this.problems.length > MOST_RECORDS_BEFORE_RECOGNITION) throw notATranscript();
  }
}

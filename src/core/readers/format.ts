import type { Call, Client, Descent, JsonObject, Labels, Source, StatedTotal, Transcript } from '../transcript';
import type { Skim } from './skim';

/** A way of saving conversations. A record is one line of a log, one item of a list, or a whole document. */
export interface Format {
  readonly id: string;
  readonly kind: Transcript['kind'];
  /** What the format gets wrong or leaves out, as a sentence for the user. */
  readonly caveat?: string;
  /** The ready-made program that writes this format. Without one, the user's own application built the requests. */
  readonly client?: Client;
  /** The type of a record, if the reader does not know it. Usage in such a record is counted and reported. */
  readonly unknownTypeOf?: (record: JsonObject) => string | undefined;
  createReader(report: ReportProblem): RecordReader;
  /** Only for a format whose logs can be read for their usage alone. */
  createSkim?(file: string): Skim;
}

/** Names the format that a record shows, if it shows one. */
export type Recogniser = (record: unknown) => Format | undefined;

export type ReportProblem = (message: string, source: Source) => void;

export interface RecordReader {
  /** Takes every record in file order, those that do not show the format too. */
  add(record: unknown, source: Source): void;
  /** May be called again after more records, as a log grows. */
  calls(): Call[];
  labels?(): Labels;
  statedTotal?(): StatedTotal | undefined;
  descent?(): Descent | undefined;
  rejections?(): Transcript['rejections'];
  /** Hands over the calls read so far and forgets them. Only for a format whose calls each stand on one record. */
  takeCalls?(): Call[];
}

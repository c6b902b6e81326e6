import type { Request, Source, Transcript } from '../transcript';

/** A way of saving conversations. A record is one line of a log, one item of a list, or a whole document. */
export interface Format {
  readonly id: string;
  readonly kind: Transcript['kind'];
  recognises(record: unknown): boolean;
  createReader(report: ReportProblem): RecordReader;
}

export type ReportProblem = (message: string, source: Source) => void;

export interface RecordReader {
  /** Takes every record in file order, those that the format does not recognise too. */
  add(record: unknown, source: Source): void;
  /** May be called again after more records, as a log grows. */
  requests(): Request[];
}

/** A format in which each record stands alone. */
export function recordFormat(
  id: string,
  kind: Transcript['kind'],
  recognises: (record: unknown) => boolean,
  read: (record: unknown, source: Source, report: ReportProblem) => Request | readonly Request[],
): Format {
  return {
    id,
    kind,
    recognises,
    createReader(report) {
      const requests: (Request | readonly Request[])[] = [];
      return {
        add(record, source) {
          if (recognises(record)) requests.push(read(record, source, report));
          else report('This record holds no request, so it was skipped.', source);
        },
        requests: () => requests.flat(),
      };
    },
  };
}

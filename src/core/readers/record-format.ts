import {
  asObject,
  type Call,
  type Descent,
  type JsonObject,
  type Labels,
  rangeOf,
  type StatedTotal,
} from '../transcript';
import type { Format, Recogniser, RecordReader, ReportProblem } from './format';
import type { Item } from './json/embedded-json';
import { type Entry, unwrapped } from './json/items';
import { readTimestamp } from './timestamp';

export interface Reading {
  readonly calls: readonly Call[];
  readonly statedTotal?: StatedTotal;
  readonly labels?: Labels;
  readonly descent?: Descent;
}

/** Reads a time as milliseconds since 1970. One that is there and cannot be read is reported to the user. */
export type TimeOf = (item: Item) => number | null;

/** A format whose later records can change the meaning of earlier ones, so that it is read whole. */
interface RecordFormat extends Pick<Format, 'id' | 'caveat' | 'client' | 'unknownTypeOf'> {
  /** Keys under which an export may wrap its list of records. */
  readonly wrappers?: readonly string[];
  /** Whether this record, by itself, shows that the file is in this format. */
  shows(record: JsonObject): boolean;
  read(records: readonly Entry[], timeOf: TimeOf): Reading;
}

// A list may open with bookkeeping, but not with this much of it.
const MOST_OPENING_RECORDS = 50;

/** Makes the recogniser of a format. Its records may stand one to a line, in a list, or in a list inside an object. */
export function recordFormat(described: RecordFormat): Recogniser {
  const { id, caveat, client, unknownTypeOf, wrappers = [] } = described;
  const format: Format = {
    id,
    caveat,
    client,
    unknownTypeOf,
    kind: 'log',
    createReader: (report) => createReader(described, report),
  };
  const isShownBy = (list: unknown): boolean =>
    Array.isArray(list) && list.slice(0, MOST_OPENING_RECORDS).some((item) => described.shows(asObject(item)));
  return (record) => {
    const object = asObject(record);
    const isShown = described.shows(object) || isShownBy(record) || wrappers.some((key) => isShownBy(object[key]));
    return isShown ? format : undefined;
  };
}

function createReader(format: RecordFormat, report: ReportProblem): RecordReader {
  const records: Entry[] = [];
  const reportedOffsets = new Set<number>();
  let reading: Reading | undefined;
  // A growing log is read again, and meets the same faults again.
  const reportOnce: ReportProblem = (message, source) => {
    const { offset } = rangeOf(source).start;
    if (!reportedOffsets.has(offset)) report(message, source);
    reportedOffsets.add(offset);
  };
  const read = (): Reading =>
    (reading ??= format.read(records, ({ value, source }) => readTimestamp(value, source, reportOnce)));
  return {
    add(value, source) {
      const keys = format.shows(asObject(value)) ? [] : (format.wrappers ?? []);
      for (const record of unwrapped({ value, source }, ...keys)) records.push(record);
      reading = undefined;
    },
    calls: () => [...read().calls],
    labels: () => read().labels ?? {},
    descent: () => read().descent,
    statedTotal: () => read().statedTotal,
  };
}

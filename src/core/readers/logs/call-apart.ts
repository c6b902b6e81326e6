import { type Bill, type Call, EMPTY_REQUEST, rangeOf, type Source } from '../../transcript';

export interface BilledApart {
  readonly model: string | null;
  readonly bill: Bill;
  readonly source: Source;
  readonly id?: string;
  readonly timeMs: number | null;
  readonly copyKey?: number;
}

/** A billed call with a prompt of its own that the log does not show, such as one that writes a summary. */
export function callApart({ model, bill, source, id, timeMs, copyKey }: BilledApart): Call {
  return {
    request: { ...EMPTY_REQUEST, model, source },
    known: 'usage',
    timeMs,
    thread: `side call at line ${rangeOf(source).start.line}`,
    reply: { id: id ?? null, bill },
    copyKey,
  };
}

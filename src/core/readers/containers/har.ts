import { asObject, within } from '../../transcript';
import { itemsOf } from '../json/items';
import type { Format, Recogniser } from '../format';
import { ReadError } from '../read-error';
import { ExchangeReader } from './exchange-reader';

const har: Format = {
  id: 'har',
  kind: 'log',
  createReader(report) {
    const reader = new ExchangeReader(report);
    return {
      add(record, source) {
        for (const entry of itemsOf(entriesOf(record), within(source, 'log', 'entries')))
          reader.add(entry.value, entry.source);
      },
      calls() {
        if (reader.calls().length === 0)
          throw new ReadError('not-a-transcript', 'This HAR file holds no whole call to a model.');
        return reader.calls();
      },
    };
  },
};

function entriesOf(record: unknown): unknown {
  return asObject(asObject(record).log).entries;
}

export const recogniseHar: Recogniser = (record) => (Array.isArray(entriesOf(record)) ? har : undefined);

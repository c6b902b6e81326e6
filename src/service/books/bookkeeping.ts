import type { Books } from '../../core/report/books';
import { Bookkeeper } from '../../core/report/bookkeeper';
import type { Assembly } from '../../core/traffic/assembly';
import { drive } from '../drive';
import type { TrafficSource } from '../traffic/traffic-source';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import type { Task } from './reading';

/** What a report wants of its logs. */
export const BOOKKEEPING: Task<Books> = {
  order: { name: 'books' },
  options: { skims: true, dropsText: true },
  read: booksOf,
};

async function booksOf({ host }: Workspace, source: TrafficSource, assembly: Assembly, watch: Watch): Promise<Books> {
  const { signal } = watch;
  const bookkeeper = new Bookkeeper(assembly);
  for await (const { engine, logs, whole, arrivals } of source.read(watch, assembly)) {
    if (whole) await drive(bookkeeper.addWhole(logs[0].file, whole, engine), host, { signal });
    else {
      const stream = bookkeeper.openStream(engine);
      for await (const arrival of arrivals) stream.add(arrival);
      stream.close();
    }
  }
  return drive(bookkeeper.close(), host, { signal });
}

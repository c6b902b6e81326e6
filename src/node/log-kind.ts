import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { kindOfLogLine } from '../service/record';

/** As long as the longest line that can be read back. */
const MOST_BYTES = 100_000_000;

/** Throws if the file holds something other than a request log. Its first whole line decides. */
export async function checkIsLog(file: string): Promise<void> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) return;
  const input = createReadStream(file, { end: MOST_BYTES });
  try {
    for await (const line of createInterface({ input })) {
      const kind = kindOfLogLine(line);
      if (kind === 'record') return;
      if (kind === 'other')
        throw new Error(`${file} is not a request log, and adding to it would damage it. Name another file.`);
    }
  } catch (error) {
    // Another writer may have rotated it just now.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  } finally {
    input.destroy();
  }
}

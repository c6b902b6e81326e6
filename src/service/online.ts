import type { Connection } from '../anthropic';
import type { Job } from '../core/online/job';
import { countOf } from '../core/wording';
import { messageOf } from '../rpc';
import type { Host } from './host';
import type { Watch } from './watch';

export const DEFAULT_BASE_URL = 'https://api.anthropic.com';

/** A failure says how much was done, and that it is kept. */
export async function runJob(
  host: Host,
  job: Job,
  connection: Connection,
  { onProgress, signal }: Watch,
): Promise<void> {
  let done = 0;
  try {
    await job.run(await host.connect(connection, signal), () => {
      done++;
      onProgress?.(done / job.calls);
    });
  } catch (error) {
    const kept = done === 0 ? '' : ` ${done} of ${countOf(job.calls, 'call')} finished; their results are kept.`;
    throw new Error(`${messageOf(error)}${kept}`, { cause: error });
  }
}

import type { Connection } from '../anthropic';
import { countOf, type Job } from '../core';
import { messageOf } from '../rpc';

export const DEFAULT_BASE_URL = 'https://api.anthropic.com';

/** `onProgress` gets the share done. A failure says how much was done, and that it is kept. */
export async function runJob(
  job: Job,
  connection: Connection,
  onProgress: (share: number) => void,
  signal?: AbortSignal,
): Promise<void> {
  const { connect } = await import('../anthropic');
  let done = 0;
  try {
    await job.run(connect(connection, signal), () => onProgress(++done / job.calls));
  } catch (error) {
    const kept = done === 0 ? '' : ` ${done} of ${countOf(job.calls, 'call')} finished; their results are kept.`;
    throw new Error(`${messageOf(error)}${kept}`, { cause: error });
  }
}

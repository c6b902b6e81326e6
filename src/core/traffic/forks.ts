import { type Call, EMPTY_REQUEST, type Transcript } from '../transcript';
import type { Log } from './log';

/** Ties each log to the one that it was forked or spawned from, where its format names that one. */
export class Forks {
  private readonly byId = new Map<string | undefined, Log>();
  private readonly pointing: readonly Log[];
  private readonly startByLog = new Map<Log, Call>();

  constructor(logs: readonly Log[]) {
    for (const log of logs) if (log.head.descent) this.byId.set(log.head.descent.id, log);
    this.pointing = logs.filter(({ head }) => head.descent?.parentEnd !== undefined);
  }

  parentOf({ head }: Log): Log | undefined {
    return this.byId.get(head.descent?.parentId);
  }

  /** How many of its ancestors are among the logs. */
  depthOf(log: Log): number {
    const line = new Set<Log>();
    for (let at: Log | undefined = log; at && !line.has(at); at = this.parentOf(at)) line.add(at);
    return line.size - 1;
  }

  /** Keeps the usage of each call that a fork of this log goes on from. */
  remember({ descent, calls }: Transcript): void {
    for (const fork of this.pointing) {
      const { parentId, parentEnd = 0 } = fork.head.descent ?? {};
      if (!descent || parentId !== descent.id) continue;
      const call = calls[descent.positions.findLastIndex((position = Infinity) => position < parentEnd)];
      if (!call?.reply?.id) continue;
      const { request, reply, timeMs, thread, client, loggedSettings } = call;
      this.startByLog.set(fork, {
        request: { ...EMPTY_REQUEST, model: request.model },
        known: 'usage',
        reply: { id: reply.id, bill: reply.bill },
        timeMs,
        thread,
        client,
        loggedSettings,
      });
    }
  }

  /** The parent's call that a fork goes on from, once the parent has been read. */
  startOf(log: Log): Call | undefined {
    return this.startByLog.get(log);
  }
}

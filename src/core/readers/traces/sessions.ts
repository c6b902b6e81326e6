import { remembered } from '../../remembered';
import { type Call, type Client, MAIN_THREAD, settingsWithEffort } from '../../transcript';

/** What an agent's telemetry says of a call, in place of its messages. */
export interface SessionFacts {
  readonly client: Client;
  readonly session: string;
  /** What it was for, unless it is a turn of the conversation. */
  readonly side: string | undefined;
  readonly isCompacting: boolean;
  readonly effort: string | undefined;
  readonly missReason: string | undefined;
}

interface Session {
  readonly thread: string;
  replyId?: string;
  isCompacted?: true;
}

/** Ties each turn of a session to the one before. Give it calls in the order in which they started. */
export class Sessions {
  private readonly byId = new Map<string, Session>();
  private count = 0;

  place(call: Call, { client, session: id, side, isCompacting, effort, missReason }: SessionFacts): Call {
    const session = remembered(this.byId, id, (): Session => ({
      thread: this.byId.size === 0 ? MAIN_THREAD : `session ${id}`,
    }));
    if (isCompacting) session.isCompacted = true;
    if (side) return { ...call, client, thread: `agent ${side} of ${session.thread}` };
    const { thread, replyId: continues, isCompacted: followsCompaction } = session;
    session.replyId = call.reply?.id ?? `${id} ${call.timeMs} ${this.count++}`;
    session.isCompacted = undefined;
    const reply = { ...call.reply, id: session.replyId, missReason };
    return { ...call, client, thread, continues, followsCompaction, loggedSettings: settingsWithEffort(effort), reply };
  }
}

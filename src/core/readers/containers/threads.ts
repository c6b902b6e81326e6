import {
  append,
  asObject,
  type History,
  historyOf,
  mapBlocks,
  messagesOf,
  type Request,
  withMarker,
  without,
  withoutMarkers,
} from '../../transcript';

interface Thread {
  readonly request: Request;
  /** What the server holds before the reply. */
  readonly history: History;
}

/** A request that continues a message thread carries only its new messages. This puts the rest back. */
export class Threads {
  private readonly byReplyId = new Map<unknown, Thread>();

  join(sent: Request): Request {
    const { type, previous_message_id: previousId } = asObject(sent.params.thread);
    if (type !== 'create' && type !== 'continue') return sent;
    const own = { ...sent, params: without(sent.params, 'thread') };
    const thread =
      type === 'create' ? { request: own, history: inherited(own.history) } : this.continued(own, previousId);
    if (sent.reply?.id) this.byReplyId.set(sent.reply.id, thread);
    return thread.request;
  }

  private continued(own: Request, previousId: unknown): Thread {
    const previous = this.byReplyId.get(previousId);
    const added = messagesOf(own.history);
    const reply = previous?.request.reply?.message;
    const base = previous && reply ? append(previous.history, reply) : null;
    const { tools, system, isPartial } = previous?.request ?? { ...own, isPartial: true as const };
    return {
      request: { ...own, tools, system, isPartial, history: historyOf(added, base) },
      history: historyOf(added.map(withoutMarkers), base),
    };
  }
}

/** The opening request's breakpoints keep working, except one on its last block. They are no longer in the text sent. */
function inherited(history: History): History {
  const lastBlock = history?.message.blocks.at(-1);
  return historyOf(
    messagesOf(history).map((message) =>
      mapBlocks(message, (block) =>
        withMarker(block, block.marker && block !== lastBlock ? { ttl: block.marker.ttl } : undefined),
      ),
    ),
  );
}

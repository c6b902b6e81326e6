import {
  append,
  asObject,
  asString,
  type Call,
  type History,
  historyOf,
  mapBlocks,
  messagesOf,
  withMarker,
  without,
  withoutMarkers,
  withRequest,
} from '../../transcript';

interface Thread {
  readonly call: Call;
  /** What the server holds before the reply. */
  readonly history: History;
}

/** A request that continues a message thread carries only its new messages. This puts the rest back. */
export class Threads {
  private readonly byReplyId = new Map<unknown, Thread>();

  join(sent: Call): Call {
    const { type, previous_message_id: previousId } = asObject(sent.request.params.thread);
    if (type !== 'create' && type !== 'continue') return sent;
    const own = withRequest(sent, { params: without(sent.request.params, 'thread') });
    const thread =
      type === 'create' ? { call: own, history: inherited(own.request.history) } : this.continued(own, previousId);
    if (sent.reply?.id) this.byReplyId.set(sent.reply.id, thread);
    return thread.call;
  }

  private continued(own: Call, previousId: unknown): Thread {
    const previous = this.byReplyId.get(previousId);
    const added = messagesOf(own.request.history);
    const reply = previous?.call.reply?.message;
    const base = previous && reply ? append(previous.history, reply) : null;
    const { tools, system } = (previous?.call ?? own).request;
    return {
      call: {
        ...withRequest(own, { tools, system, history: historyOf(added, base) }),
        known: previous?.call.known ?? 'messages',
        continues: asString(previousId),
      },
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

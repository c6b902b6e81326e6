import { asObject, asString, hashValue, type JsonObject } from '../core/transcript';
import { conversationKeyOf, type LogRecord } from './record';

const MOST_REPLIES = 100_000;

/** Chooses a share of conversations. Every process chooses alike where a request shows its conversation. */
export class Sampler {
  /** Whether each reply that can be continued was kept, by the hash of its id. */
  private byReply = new Map<number, boolean>();
  private byOlderReply = new Map<number, boolean>();

  constructor(
    private readonly share: number,
    private readonly conversationId?: (request: LogRecord['request']) => string,
  ) {}

  /** Takes calls in the order in which they ended. Undefined if the call continues a reply that was not seen. */
  keeps({ request, response }: LogRecord): boolean | undefined {
    if (this.share === 0 || this.share === 1) return this.share === 1;
    const isKept = this.choose(request);
    const id = asString(asObject(response).id);
    if (isKept !== undefined && id && (request.thread || !request.messages)) this.remember(id, isKept);
    return isKept;
  }

  private choose(request: JsonObject): boolean | undefined {
    const previousId = asString(asObject(request.thread).previous_message_id ?? request.previous_response_id);
    const previous = hashValue(previousId);
    const inherited = this.byReply.get(previous) ?? this.byOlderReply.get(previous);
    if (inherited !== undefined) return inherited;
    if (previousId && !this.conversationId) return undefined;
    // OpenAI keeps the history of a named conversation, so its requests hold only their new items too.
    const named = asString(asObject(request.conversation).id ?? request.conversation);
    const conversation = this.conversationId ? this.conversationId(request) : (named ?? conversationKeyOf(request));
    return hashValue(conversation) / 2 ** 53 < this.share;
  }

  private remember(id: string, isKept: boolean): void {
    if (this.byReply.size >= MOST_REPLIES)
      [this.byOlderReply, this.byReply] = [this.byReply, new Map<number, boolean>()];
    this.byReply.set(hashValue(id), isKept);
  }
}

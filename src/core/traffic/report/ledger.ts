import { conversationsOf, type Request } from '../../transcript';
import type { Analysis } from '../analyze';
import type { Miss } from '../judge';

/** What a report keeps of a request: its bill and its place, and none of its text. */
export interface Entry {
  readonly file: string;
  readonly conversation: string;
  readonly request: Pick<
    Request,
    'model' | 'timeMs' | 'reply' | 'isBatch' | 'isNested' | 'followsCompaction' | 'params'
  >;
  /** Set where the whole request was seen. Otherwise misses and overhead are inferred from usage. */
  readonly seen?: { readonly overheadTokens: number; readonly miss?: Pick<Miss, 'cause' | 'missedTokens' | 'costUsd'> };
}

/** Billed requests from any number of files, each reply once. */
export class Ledger {
  private readonly byReply = new Map<string | number, Entry>();
  /** Requests that have no recorded usage, and so are in no total. */
  unbilledRequests = 0;

  get entries(): Entry[] {
    return [...this.byReply.values()];
  }

  add(entry: Entry): void {
    const { reply, isNested } = entry.request;
    if (!reply?.bill) {
      this.unbilledRequests++;
      return;
    }
    const key = reply.id ?? this.byReply.size;
    const known = this.byReply.get(key);
    if (!known) return void this.byReply.set(key, entry);
    // A reply is repeated for each block, in resumed sessions and in a parent's log. Its output count only grows.
    const isLater = (reply.bill.usage.output ?? 0) >= (known.request.reply?.bill?.usage.output ?? 0);
    const home = known.request.isNested && !isNested ? entry : known;
    const latest = isLater
      ? { ...reply, missReason: reply.missReason ?? known.request.reply?.missReason }
      : known.request.reply;
    this.byReply.set(key, { ...home, request: { ...home.request, reply: latest } });
  }

  addAnalysis(file: string, { requests }: Analysis): void {
    const names: string[] = [];
    const [sent, links] = [requests.map(({ layout }) => layout.request), requests.map(({ link }) => link)];
    conversationsOf(sent, links).forEach((indexes, rank) => {
      for (const index of indexes) names[index] = rank === 0 ? 'main' : `from request ${indexes[0]}`;
    });
    for (const { index, layout, miss } of requests.filter(({ layout: { request } }) => !request.isRejected)) {
      const seen = {
        overheadTokens: layout.head.endTokens,
        miss: miss && { cause: miss.cause, missedTokens: miss.missedTokens, costUsd: miss.costUsd },
      };
      this.add({ ...entryOf(file, names[index] ?? 'main', layout.request), seen });
    }
  }
}

export function entryOf(file: string, conversation: string, { model, timeMs, reply, isBatch }: Request): Entry {
  return {
    file,
    conversation,
    request: { model, timeMs, isBatch, params: {}, reply: reply && { ...reply, message: undefined } },
  };
}

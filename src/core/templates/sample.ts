import { groupBy } from '../group-by';
import type { Model } from '../providers/model';
import type { Step } from '../stepper/step';
import { hasBody, type Request, startOrder } from '../transcript';
import { blocksAt, type Place, type Unit, unitsOf } from './units';

/** A whole request that the API took, with its place among the others. */
export interface SentRequest {
  readonly request: Request;
  readonly model: Model;
  /** Which list of steps it is from, and its index there. */
  readonly list: number;
  readonly index: number;
  /** Numbered in the order in which they started. */
  readonly conversation: number;
  readonly parent: SentRequest | undefined;
}

/** In the order in which they started, list by list. What a ready-made program sent is left out. */
export function sentRequestsOf(lists: readonly (readonly Step[])[]): SentRequest[] {
  let conversations = 0;
  return lists.flatMap((steps, list) => {
    // The server keeps what opens a stored conversation, so a change to it would reach requests that we cannot see.
    const stored = new Set(steps.flatMap(({ call }) => (hasBody(call) ? [] : (call.continues ?? []))));
    const byIndex = new Map<number, SentRequest>();
    for (const position of startOrder(steps.map(({ call }) => call))) {
      const { call, model, link, index } = steps[position] as Step;
      if (!hasBody(call) || call.isRejected || call.isCountedElsewhere || call.client) continue;
      if (stored.has(call.reply?.id ?? '')) continue;
      const parent = byIndex.get(link?.parentIndex ?? -1);
      const conversation = parent?.conversation ?? conversations++;
      byIndex.set(index, { request: call.request, model, list, index, conversation, parent });
    }
    return [...byIndex.values()];
  });
}

export interface Sample extends SentRequest {
  readonly units: Readonly<Record<Place, readonly Unit[]>>;
}

/** Evenly spaced, the first and the last among them. */
export function spread<Item>(items: readonly Item[], count: number): Item[] {
  if (items.length <= count) return [...items];
  const step = (items.length - 1) / Math.max(1, count - 1);
  return Array.from({ length: count }, (_, rank) => items[Math.round(rank * step)] as Item);
}

/** Many conversations show what differs between them, and a few calls of each what changes within one. */
export function samplesOf(requests: readonly SentRequest[], count: number): Sample[] {
  const conversations = spread([...groupBy(requests, ({ conversation }) => conversation).values()], count / 2);
  const each = Math.floor(count / conversations.length);
  return conversations
    .flatMap((own) => spread(own, each))
    .map((sent) => ({
      ...sent,
      units: { system: unitsOf(blocksAt(sent.request, 'system')), message: unitsOf(blocksAt(sent.request, 'message')) },
    }));
}

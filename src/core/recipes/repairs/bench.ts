import { parsePolicy } from '../../policies/spec';
import { createLayOut, providerOf } from '../../providers/registry';
import { remembered } from '../../remembered';
import { createCallRenderer } from '../../replay/render';
import type { ReplayOptions } from '../../replay/replay';
import type { SentRequest } from '../../templates/sample';
import type { Traffic } from '../../traffic/traffic';
import type { Work } from '../../work';
import { specOfSteps } from '../recipe-file';
import type { Proposal } from '../step';
import type { Laid } from './outcome';

/** A long log is looked at in this many stretches, each whole, so that its timing stays real. */
const STRETCHES = 4;
/** With fewer conversations, all of them are needed to learn from. */
export const LEAST_CONVERSATIONS_TO_HOLD_OUT = 8;
const HELD_OUT_EVERY = 4;

/** The conversations that have no say in the choice of steps, and so can test it. */
export function heldOutOf(requests: readonly SentRequest[]): Set<number> {
  const conversations = [...new Set(requests.map(({ conversation }) => conversation))];
  if (conversations.length < LEAST_CONVERSATIONS_TO_HOLD_OUT) return new Set();
  return new Set(conversations.filter((_, rank) => rank % HELD_OUT_EVERY === HELD_OUT_EVERY - 1));
}

export function stretchesOf<Item>(items: readonly Item[], most: number): readonly Item[] {
  if (items.length <= most) return items;
  const [length, stride] = [most / STRETCHES, items.length / STRETCHES];
  return Array.from({ length: STRETCHES }, (_, rank) => items.slice(rank * stride, rank * stride + length)).flat();
}

export interface Bench {
  readonly traffics: readonly Traffic[];
  readonly options: ReplayOptions;
  readonly heldOut: ReadonlySet<number>;
}

/** Applies the steps to these requests and lays them out, without judging or billing any. */
export function* layOutUnder(
  steps: readonly Pick<Proposal, 'spec'>[],
  requests: readonly SentRequest[],
  { traffics, options, heldOut }: Bench,
): Work<Laid[]> {
  const policy = parsePolicy(specOfSteps(steps));
  const tools = new Map<number, [ReturnType<typeof createCallRenderer>, ReturnType<typeof createLayOut>]>();
  const laid: Laid[] = [];
  for (const { list, index, conversation } of requests) {
    const traffic = traffics[list] as Traffic;
    const [render, layOut] = remembered(tools, list, () => [
      createCallRenderer(traffic, policy, { ...options, caching: undefined }),
      createLayOut(traffic.engine),
    ]);
    const { call, draft } = render(index);
    const layout = layOut(call);
    const cache = `${list} ${call.cache} ${providerOf(layout.model).id}`;
    const { layerEnds = [] } = draft;
    laid.push({ request: call.request, layerEnds, call, layout, cache, isHeldOut: heldOut.has(conversation) });
    yield 0;
  }
  return laid;
}

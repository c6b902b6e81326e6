import { providerOf, USUAL_MARKERS } from '../providers/registry';
import {
  canCarryMarker,
  isTurnScoped,
  lengthOf,
  prefixOf,
  type Request,
  type Ttl,
  withAutomaticCaching,
} from '../transcript';
import { isLate } from './layers/late-text';
import { createMarker, positionOf } from './layers/marks';
import type { MarkPlace } from './layers/plan';
import { choice, type ChoiceOption, count, definePolicy, type Position, type ValuesOf } from './policy';

/** In the order in which the prompt has them. */
export const BREAKPOINT_PLACES = ['tools', 'shared', 'system', 'opening', 'previous', 'last'] as const;
export type BreakpointPlace = (typeof BREAKPOINT_PLACES)[number];

/** The places that `layers` lacks are handed to it as the ends of layers. */
const MARK_PLACES: Readonly<Record<BreakpointPlace, MarkPlace>> = {
  tools: 'tools',
  shared: '1',
  system: '2',
  opening: '3',
  previous: 'previous',
  last: 'last',
};

const lifetimeAt = (place: string): ChoiceOption<Ttl | 'off'> =>
  choice(['off', '5m', '1h'], `A breakpoint on ${place}`);

const OPTIONS = {
  system: lifetimeAt('the end of the system prompt'),
  last: lifetimeAt('the last block that the next request repeats'),
  tools: lifetimeAt('the last tool'),
  shared: lifetimeAt('the system blocks that all conversations share'),
  sharedBlocks: count(1, 1, 'How many system blocks those are'),
  opening: lifetimeAt('the opening blocks of the messages, such as a document'),
  openingBlocks: count(1, 1, 'How many blocks those are'),
  previous: lifetimeAt('the block on which the previous request ended'),
};

export type BreakpointValues = ValuesOf<typeof OPTIONS>;

export const breakpoints = definePolicy({
  name: 'breakpoints',
  kind: 'repair',
  title: 'Place breakpoints',
  description: 'Puts breakpoints at the places that calls share, each with its own lifetime, and removes the others.',
  options: OPTIONS,
  check(values) {
    const ttls = BREAKPOINT_PLACES.map((place) => values[place]).filter((ttl) => ttl !== 'off');
    if (ttls.length > USUAL_MARKERS.mostCount) return `the API takes at most ${USUAL_MARKERS.mostCount} breakpoints`;
    return ttls.includes('5m') && ttls.lastIndexOf('1h') > ttls.indexOf('5m')
      ? `1h must come before 5m, in the order ${BREAKPOINT_PLACES.join(', ')}`
      : undefined;
  },
  create(given, { model }) {
    const isBare = BREAKPOINT_PLACES.every((place) => given[place] === 'off');
    const values: BreakpointValues = isBare ? { ...given, system: '5m', last: '5m' } : given;
    const { markers = USUAL_MARKERS, implicitTtlOf } = providerOf(model);
    const mark = createMarker(
      BREAKPOINT_PLACES.flatMap((place) => {
        const ttl = values[place];
        return ttl === 'off' ? [] : { place: MARK_PLACES[place], ttl };
      }),
      markers,
    );
    return (draft) => {
      const { request } = draft;
      const headEndOf = (blockCount: number): Position | undefined => {
        const head = { request: { ...request, system: request.system.slice(0, blockCount) }, layerEnds: [] };
        return positionOf('system', head, markers) ?? positionOf('tools', head, markers);
      };
      const opening = values.opening === 'off' ? undefined : openingEndOf(request, values.openingBlocks);
      const marked = mark({ request, layerEnds: [headEndOf(values.sharedBlocks), headEndOf(Infinity), opening] });
      // A marker on the last message keeps OpenAI looking back for the entry before it. A late message has none.
      if (values.last === 'off' || !implicitTtlOf || !request.history?.message.blocks.every(isLate))
        return { ...draft, request: marked };
      return { ...draft, request: withAutomaticCaching(marked, values.last) };
    };
  },
});

function openingEndOf({ history }: Request, blockCount: number): Position | undefined {
  for (let [index, left] = [0, blockCount]; index < lengthOf(history); index++) {
    const message = prefixOf(history, index + 1)?.message;
    const block = message?.blocks[left - 1];
    if (message && block)
      return canCarryMarker(block) && !isLate(block) && !isTurnScoped(message)
        ? { message: index, block: left - 1 }
        : undefined;
    left -= message?.blocks.length ?? 0;
  }
  return undefined;
}

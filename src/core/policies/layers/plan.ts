import type { Ttl } from '../../transcript';

/** The places that move as a conversation grows, in the order in which a prompt mostly has them. */
export const MOVING_PLACES = {
  earlierTurn: 'the user message two turns back',
  previousTurn: 'the user message of the turn before',
  previous: 'the block on which the previous request ended',
  beforeTurn: 'the last block before the latest turn',
  turn: 'the user message that opens the latest turn',
  beforeMessage: 'the last block before the last message',
  beforeBlock: 'the block before the last one',
  last: 'the last block that the next request repeats',
} as const;
export type MovingPlace = keyof typeof MOVING_PLACES;

/** A layer by its number from 1, or `opening` and the number of opening messages. */
export type MarkPlace = 'tools' | 'system' | `${number}` | `opening${number}` | MovingPlace;

/** The largest first, since a vendor looks back over only so many blocks. A `label` opens with one, as in "Action:". */
export const PIECES = ['paragraph', 'label', 'line'] as const;

export interface Mark {
  readonly place: MarkPlace;
  readonly ttl: Ttl;
}

/** How the sections of a template are sent. Sections are numbered from 0 here, and from 1 in a spec. */
export interface Arrangement {
  /** Each is one block. Without any, the prompt's text stays as it is. */
  readonly layers: readonly (readonly number[])[];
  /** The sections that go after the conversation. */
  readonly late: readonly number[];
  /** They follow the last message, or the user message that opens the turn. */
  readonly after: 'call' | 'turn';
  /** Whose words they may become where the model takes no system message among the messages. */
  readonly speaker: 'operator' | 'user';
  /** A section that grows, and is sent with each paragraph or line in a block of its own. */
  readonly pieces?: { readonly section: number; readonly at: (typeof PIECES)[number] };
}

export interface LayerPlan extends Arrangement {
  readonly marks: readonly Mark[];
}

export const AS_IT_IS: Arrangement = { layers: [], late: [], after: 'call', speaker: 'operator' };

export interface PlanValues extends Pick<Arrangement, 'after' | 'speaker'> {
  readonly order: string;
  readonly late: string;
  readonly grows: number;
  readonly pieces: (typeof PIECES)[number];
  readonly breakpoints: string;
}

export function valuesOfPlan({ layers, late, after, speaker, pieces, marks }: LayerPlan): PlanValues {
  const numbers = (sections: readonly number[]): string => sections.map((section) => section + 1).join('.');
  return {
    order: layers.map(numbers).join('|'),
    late: numbers(late),
    after,
    speaker,
    grows: pieces ? pieces.section + 1 : 0,
    pieces: pieces?.at ?? 'paragraph',
    breakpoints: marks.map(({ place, ttl }) => `${place}@${ttl}`).join('|'),
  };
}

const MARK = new RegExp(
  String.raw`^(tools|system|(?:opening)?[1-9]\d*|${Object.keys(MOVING_PLACES).join('|')})@(5m|1h)$`,
);

/** Undefined if a value is not of its form. */
export function planOfValues({
  order,
  late,
  after,
  speaker,
  grows,
  pieces,
  breakpoints,
}: PlanValues): LayerPlan | undefined {
  const listOf = (text: string, separator: string): string[] => (text === '' ? [] : text.split(separator));
  const sectionsOf = (text: string): number[] => listOf(text, '.').map((number) => Number(number) - 1);
  const marks = listOf(breakpoints, '|');
  if (!/^[\d.|]*$/.test(order + late) || !marks.every((mark) => MARK.test(mark))) return undefined;
  return {
    layers: listOf(order, '|').map(sectionsOf),
    late: sectionsOf(late),
    after,
    speaker,
    pieces: grows > 0 ? { section: grows - 1, at: pieces } : undefined,
    marks: marks.map((mark) => mark.split('@')).map(([place, ttl]) => ({ place, ttl }) as Mark),
  };
}

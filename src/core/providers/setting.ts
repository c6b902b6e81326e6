import type { JsonPath } from '../transcript';

/** In render order. A change in one section also loses every later one. */
export const SECTIONS = ['tools', 'system', 'messages'] as const;
export type Section = (typeof SECTIONS)[number];

/** Something besides the blocks that is part of the cache key. */
export interface Setting {
  readonly name: string;
  /** The first section that a change loses. */
  readonly section: Section;
  /** Where it is in the body. */
  readonly path: JsonPath;
  /** With defaults resolved, because spelling one out is no change. */
  readonly value: unknown;
  /** The sources disagree on whether a change loses the cache. */
  readonly isDisputed?: true;
}

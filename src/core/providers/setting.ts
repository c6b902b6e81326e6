import { isObject, type JsonPath } from '../transcript';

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

/** The earlier list if it says the same. An application changes its prompt far more often than its settings. */
export function sharedSettings(settings: readonly Setting[], earlier: readonly Setting[] = []): readonly Setting[] {
  const isSame = ({ path, value }: Setting, index: number): boolean =>
    isSameValue(value, earlier[index]?.value) && isSameValue(path, earlier[index]?.path);
  return settings.length === earlier.length && settings.every(isSame) ? earlier : settings;
}

function isSameValue(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, index) => isSameValue(item, other[index]));
  if (!isObject(one) || !isObject(other)) return false;
  const keys = Object.keys(one);
  return isSameValue(keys, Object.keys(other)) && keys.every((key) => isSameValue(one[key], other[key]));
}

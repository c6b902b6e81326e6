import { textOf } from './block';
import { type Hash, hashText } from './hash';
import type { Request } from './request';

const MARK_CHARACTERS = 24;
/** A prompt that is rewritten from end to end still keeps about its size. */
const MOST_SIZE_RATIO = 2;

/** Enough of a request's tools and system prompt to know them again after an edit. It holds no text. */
export interface PromptSketch {
  readonly model: string | null;
  readonly characters: number;
  /** Of each tool, and of each system block and both its ends. */
  readonly marks: readonly Hash[];
}

export function sketchOf({ model, tools, system }: Request): PromptSketch {
  const texts = system.map(textOf);
  const ends = texts.flatMap((text) => [text.slice(0, MARK_CHARACTERS), text.slice(-MARK_CHARACTERS)]);
  return {
    model,
    characters: texts.reduce((sum, { length }) => sum + length, 0),
    marks: [...[...tools, ...system].map(({ hash }) => hash), ...ends.map(hashText)],
  };
}

export function mayBeOnePrompt(one: PromptSketch, other: PromptSketch): boolean {
  if (one.marks.length === 0 || other.marks.length === 0) return true;
  const sizes = [one.characters, other.characters];
  const mayBeRewritten = one.model === other.model && Math.max(...sizes) <= Math.min(...sizes) * MOST_SIZE_RATIO;
  return mayBeRewritten || haveTextInCommon(one, other);
}

export function haveTextInCommon(one: PromptSketch, other: PromptSketch): boolean {
  return one.marks.some((mark) => other.marks.includes(mark));
}

/** Higher for more marks in common, and then for a nearer size, which tells tenants apart inside one block. */
export function likenessOf(one: PromptSketch, other: PromptSketch): number {
  const shared = one.marks.filter((mark) => other.marks.includes(mark)).length;
  return shared + 1 / (2 + Math.abs(one.characters - other.characters));
}

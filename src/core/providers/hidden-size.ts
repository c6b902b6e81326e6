import type { HiddenSize } from '../transcript';
import type { Model } from './model';
import type { Size } from './slot';
import { scaleBetween } from './text-counter';

/** What usage showed beyond a block, in the tokens of this model. */
export function hiddenSizeOf({ tokens, family }: HiddenSize, model: Model): Size {
  const scale = scaleBetween(family, model.family);
  return {
    tokens: Math.round(tokens * scale),
    caveat: scale === 1 ? undefined : 'Sized from usage recorded on another tokenizer.',
  };
}

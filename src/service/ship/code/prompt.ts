import type { Api, Spelling } from './apis';
import type { Name } from './lines';
import type { Place } from '../../../core/templates/units';

/** A template, as the generated code knows it. */
export interface Prompt {
  readonly api: Api;
  readonly spelling: Spelling;
  readonly fingerprint: string;
  readonly takesSystemMessage: boolean;
  /** On OpenAI. */
  readonly systemRole: string;
  /** A section may be a list of blocks, for images and documents. */
  readonly hasBlocks: boolean;
  readonly sections: readonly Section[];
}

export interface Section {
  readonly key: Name;
  readonly place: Place;
  readonly isStamp: boolean;
  readonly description: string;
}

import type { RecipeStep } from './recipe-file';
import type { SourceRange } from '../transcript';

/** A step that the search may put in a recipe. */
export interface Proposal extends Omit<RecipeStep, 'savingUsd'> {
  readonly dropsContent: boolean;
  readonly detail: string;
  /** What to paste into a client's settings, as a sentence. `detail` ends with it. */
  readonly setting?: string;
  /** Something that a person does while running an agent. Its title holds nothing from the log. */
  readonly isHabit?: true;
  /** Some calls would go to another model than they did. */
  readonly changesModel?: true;
  /** The client that sent the requests has no setting for it. */
  readonly isOutOfReach?: true;
  /** The place in the traffic that shows the fault. */
  readonly range?: SourceRange;
  /** The name of the template that it is for. */
  readonly template?: string;
  readonly moves?: readonly MovedText[];
  /** The names of the prompt's parts, if the step moves any. */
  readonly order?: {
    readonly before: readonly string[];
    readonly after: readonly string[];
    readonly late: readonly string[];
  };
  /** Words such as "above" that a move may make untrue, as sentences. */
  readonly cautions?: readonly string[];
}

export interface PricedStep extends Proposal {
  /** Given the steps before it. */
  readonly savingUsd: number;
}

/** One example of text that a step moves. */
export interface MovedText {
  readonly text: string;
  /** Where it stood and where it goes, in words. */
  readonly from: string;
  readonly to: string;
  /** The text with a little of what surrounds it, in each place. */
  readonly before: string;
  readonly after: string;
  readonly range?: SourceRange;
}

export function repair(
  title: string,
  spec: string,
  detail: string,
  appliedBy: Proposal['appliedBy'] = 'library',
): Proposal {
  return { title, spec, detail, appliedBy, dropsContent: false };
}

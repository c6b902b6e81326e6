import { asRecorded } from './as-recorded';
import type { PolicyDefinition, PolicyDescription } from './policy';
import { slidingWindow } from './sliding-window';
import { tokenWindow } from './token-window';
import { unbounded } from './unbounded';

export const POLICY_DEFINITIONS: readonly PolicyDefinition[] = [asRecorded, unbounded, slidingWindow, tokenWindow];

export const POLICIES: readonly PolicyDescription[] = POLICY_DEFINITIONS.map(
  ({ name, title, description, options }) => ({ name, title, description, options }),
);

/** Names that stand for a whole spec. */
export const PRESETS: Readonly<Record<string, string>> = {};

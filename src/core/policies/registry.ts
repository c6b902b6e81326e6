import { asRecorded } from './as-recorded';
import { capToolResults } from './cap-tool-results';
import { clearThinking } from './clear-thinking';
import { clearToolUses } from './clear-tool-uses';
import { collapseToolResults } from './collapse-tool-results';
import { compact } from './compact';
import type { PolicyDefinition, PolicyDescription } from './policy';
import { slidingWindow } from './sliding-window';
import { stateBlock } from './state-block';
import { summarizeMiddle } from './summarize-middle';
import { tokenWindow } from './token-window';
import { unbounded } from './unbounded';

export const POLICY_DEFINITIONS: readonly PolicyDefinition[] = [
  asRecorded,
  unbounded,
  slidingWindow,
  tokenWindow,
  summarizeMiddle,
  stateBlock,
  capToolResults,
  collapseToolResults,
  clearToolUses,
  clearThinking,
  compact,
];

export const POLICIES: readonly PolicyDescription[] = POLICY_DEFINITIONS.map(
  ({ name, kind, title, description, options }) => ({ name, kind, title, description, options }),
);

/** Names that stand for a whole spec. */
export const PRESETS: Readonly<Record<string, string>> = {
  recommended: 'cap-tool-results+collapse-tool-results:step=10+state-block+summarize-middle:timing=background',
};

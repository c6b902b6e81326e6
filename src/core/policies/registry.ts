import { fixedCacheKey } from './fixed-cache-key';
import { layers } from './layers/layers';
import { moveToolStamps } from './move-tool-stamps';
import { oneToolList } from './one-tool-list';
import { asRecorded } from './as-recorded';
import { breakpoints } from './breakpoints';
import { capToolResults } from './cap-tool-results';
import { clearThinking } from './clear-thinking';
import { clearToolUses } from './clear-tool-uses';
import { collapseToolResults } from './collapse-tool-results';
import { compact } from './compact';
import { compactBeforePause } from './compact-before-pause';
import { keepModel, keepTools, sendAhead } from './habits';
import { lifetime } from './lifetime';
import { moveVolatile } from './move-volatile';
import { leaveOut } from './leave-out';
import type { PolicyDefinition, PolicyDescription } from './policy';
import { slidingWindow } from './sliding-window';
import { splitQuestion } from './split-question';
import { stableTools } from './stable-tools';
import { stateBlock } from './state-block';
import { steadyWindow } from './steady-window';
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
  leaveOut,
  clearToolUses,
  clearThinking,
  compact,
  stableTools,
  moveToolStamps,
  fixedCacheKey,
  layers,
  splitQuestion,
  moveVolatile,
  breakpoints,
  lifetime,
  steadyWindow,
  sendAhead,
  oneToolList,
  keepTools,
  keepModel,
  compactBeforePause,
];

export const POLICIES: readonly PolicyDescription[] = POLICY_DEFINITIONS.map(
  ({ name, kind, title, description, options }) => ({ name, kind, title, description, options }),
);

/** Names that stand for a whole spec. */
export const PRESETS: Readonly<Record<string, string>> = {
  'all-trims': 'cap-tool-results+collapse-tool-results:step=10+state-block+summarize-middle:timing=background',
};

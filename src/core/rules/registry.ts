import { automaticCachingOnBedrock } from './checks/automatic-caching-on-bedrock';
import { belowMinimum } from './checks/below-minimum';
import { brokenServerTool } from './checks/broken-server-tool';
import { brokenToolPair } from './checks/broken-tool-pair';
import { clearingTooSmall } from './checks/clearing-too-small';
import { compactionDropped } from './checks/compaction-dropped';
import { contextWindowExceeded } from './checks/context-window-exceeded';
import { editLosesCache } from './checks/edit-loses-cache';
import { emptyContent } from './checks/empty-content';
import { firstTurnLost } from './checks/first-turn-lost';
import { fixedTextAfterVariable } from './checks/fixed-text-after-variable';
import { historyNeverCached } from './checks/history-never-cached';
import { historyNeverPlateaus } from './checks/history-never-plateaus';
import { ignoredMarker } from './checks/ignored-marker';
import { invalidContent } from './checks/invalid-content';
import { invalidContextManagement } from './checks/invalid-context-management';
import { invalidImage } from './checks/invalid-image';
import { invalidMarker } from './checks/invalid-marker';
import { invalidParameter } from './checks/invalid-parameter';
import { invalidToolCall } from './checks/invalid-tool-call';
import { invalidTools } from './checks/invalid-tools';
import { malformedRequest } from './checks/malformed-request';
import { misplacedBreakpoint } from './checks/misplaced-breakpoint';
import { misplacedCompaction } from './checks/misplaced-compaction';
import { misplacedSystemMessage } from './checks/misplaced-system-message';
import { noBreakpoint } from './checks/no-breakpoint';
import { overheadDominates } from './checks/overhead-dominates';
import { oversizedToolResult } from './checks/oversized-tool-result';
import { prefill } from './checks/prefill';
import { recordedRejection } from './checks/recorded-rejection';
import { slidingHistory, unorderedTools } from './checks/source-only';
import { summaryInSystem } from './checks/summary-in-system';
import { thinkingEdited } from './checks/thinking-edited';
import { thinkingHistoryChanged } from './checks/thinking-history-changed';
import { thinkingSettings } from './checks/thinking-settings';
import { tooManyBreakpoints } from './checks/too-many-breakpoints';
import { ttlOrder } from './checks/ttl-order';
import { unknownModel } from './checks/unknown-model';
import { unreadableLine } from './checks/unreadable-line';
import { unsupportedSystemMessage } from './checks/unsupported-system-message';
import { volatileValue } from './checks/volatile-value';
import { writtenNeverRead } from './checks/written-never-read';
import { missRule } from './miss-report';
import type { Rule } from './rule';
import { compactionLoop } from './checks/compaction-loop';

export const RULES: readonly Rule[] = [
  unreadableLine,
  recordedRejection,
  malformedRequest,
  invalidContent,
  invalidImage,
  invalidToolCall,
  brokenServerTool,
  invalidTools,
  invalidParameter,
  brokenToolPair,
  emptyContent,
  tooManyBreakpoints,
  misplacedBreakpoint,
  invalidMarker,
  automaticCachingOnBedrock,
  ttlOrder,
  unsupportedSystemMessage,
  misplacedSystemMessage,
  prefill,
  thinkingEdited,
  thinkingHistoryChanged,
  thinkingSettings,
  misplacedCompaction,
  invalidContextManagement,
  contextWindowExceeded,
  editLosesCache,
  belowMinimum,
  ignoredMarker,
  noBreakpoint,
  historyNeverCached,
  writtenNeverRead,
  volatileValue,
  unorderedTools,
  slidingHistory,
  summaryInSystem,
  compactionDropped,
  compactionLoop,
  clearingTooSmall,
  oversizedToolResult,
  overheadDominates,
  historyNeverPlateaus,
  firstTurnLost,
  fixedTextAfterVariable,
  unknownModel,
  missRule('ttl-expired'),
  missRule('model-changed'),
  missRule('tools-changed'),
  missRule('tool-order-changed'),
  missRule('key-order-changed'),
  missRule('system-changed'),
  missRule('thinking-changed'),
  missRule('effort-changed'),
  missRule('parameter-changed'),
  missRule('history-trimmed'),
  missRule('history-rewritten'),
  missRule('thinking-dropped'),
  missRule('volatile-breakpoint'),
  missRule('lookback-exceeded'),
  missRule('breakpoint-removed'),
  missRule('side-call'),
  missRule('unexplained', 'unexplained-miss'),
];

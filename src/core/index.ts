// What the adapters may take from the core. To get an answer, they ask the service.
export { type Config, CONFIG_FILE_NAME, withSetting } from './config/config';
export { EMPTY_PROBE_FILE, parseProbes, probeFileOf } from './config/probe-file';
export { SettingsError } from './readers/versioned-file';
export type { PolicyScore } from './replay/compare/compare';
export {
  boundedCostText,
  changeText,
  costText,
  describeScore,
  EXPORT_FORMATS,
  exportComparison,
  type ExportFormat,
  ownRecallText,
  recallText,
  REPLAY_CAVEAT,
  summariesText,
} from './replay/compare/export';
export { planText, type ConversationSizes } from './recipes/planner/plan';
export type { Candidate, Recommendation } from './recipes/recommend';
export { fidelityText } from './replay/compare/views';
export { keptShare, probeCountOf, type ProbeResult } from './replay/recall/recall';
export type { Advice } from './recipes/advice';
export { formatProjectedUsd, projectionBasisText, thirtyDaysText } from './recipes/thirty-days';
export type { PricedStep } from './recipes/step';
export { groupBy } from './group-by';
export { type ChangedText, changedTextOfMove } from './locate/changed-text';
export type { Api, ApiCall, Results } from './online/job';
export { policyName } from './policies/name';
export type { OptionValues, PolicyOption } from './policies/policy';
export { formatRecipe, withoutTemplates } from './recipes/recipe-file';
export { POLICIES, PRESETS } from './policies/registry';
export { formatPolicy, parseCount, parsePolicy } from './policies/spec';
export { countingInPieces } from './providers/count-in-pieces';
export { createVocabularyCounter, estimator } from './providers/counters';
export { DEFAULT_MODEL, KNOWN_MODELS } from './providers/catalogue';
export { type ClaudeFamily, type CounterMethod, type TextCounter, withO200k } from './providers/text-counter';
export { transcriptTextOf } from './readers/clipboard/read-copied';
export { parseValues } from './readers/json/parse-json';
export { LIMITS, ReadError } from './readers/read-error';
export { isJsonLines } from './readers/read-transcript';
export type { ScannedLine } from './readers/scanned-line';
export { DATA_FILE, isCassette, looksLikeTranscript, SNIFF_CHARACTERS, SNIFFED_FILE } from './readers/sniff';
export { mayBuildRequest, SOURCE_FILE } from './readers/source/sniff';
export type { Fix, Severity } from './rules/finding';
export type { BreakpointPlan } from './rules/fixes/place-breakpoints';
export { findingsText, SEVERITIES } from './rules/lint';
export { RULES } from './rules/registry';
export { totalUsd } from './stepper/bill';
export { PART_HINTS, PART_KINDS, PART_TITLES } from './context/kinds';
export { type Amounts, byCost, type Part, sumAmounts } from './context/parts';
export { endOfPath } from './context/subject';
export { timeLeftText } from './stepper/countdown';
export { leadSummariesOf } from './stepper/judge/lead';
export { causesText, missedText } from './stepper/judge/miss';
export { WASTE_CAUSES } from './stepper/judge/miss-cause';
export { baseNameOf, conversationTitle, noteOnConversation } from './report/conversations';
export { DAY_MS, dayText, formatDay, periodOf, type WrittenPeriod } from './report/period';
export {
  brokenLinesText,
  caveatsText,
  shapeText,
  spendText,
  typicalText,
  WASTE_MEANS,
  wastedText,
  wasteFigureOf,
  wasteVerdictText,
  windowMissesText,
} from './report/sentences';
export type {
  CauseWaste,
  ConversationSpend,
  FolderReport,
  NamedSpend,
  ProjectSpend,
  WindowSpend,
} from './report/summary';
export type { Spend } from './report/run';
export type { Scenario } from './stepper/scenario';
export {
  asNumber,
  asObject,
  asString,
  CACHING_MODES,
  type CachingMode,
  FILE_START,
  hitRate,
  promptTokens,
  type SourceRange,
  type Ttl,
  writtenTokens,
} from './transcript';
export {
  countOf,
  excerptOf,
  formatCompact,
  formatCount,
  formatLifetime,
  formatShare,
  formatUsd,
  inSentence,
  listOf,
} from './wording';
export { type Changes, CHANGES_TEXTS } from './templates/changes';
export { changeBetween } from './readers/text-change';

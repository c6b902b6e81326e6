// What the adapters may take from the core. To get an answer, they ask the service.
export { type Config, CONFIG_FILE_NAME, withSetting } from './config/config';
export { parseProbes, probeFileOf } from './config/probe-file';
export { SettingsError } from './config/versioned-file';
export type { PolicyScore } from './experiments/compare/compare';
export {
  boundedCostText,
  changeText,
  costText,
  describeScore,
  EXPORT_FORMATS,
  exportComparison,
  type ExportFormat,
  recallText,
  REPLAY_CAVEAT,
  summariesText,
} from './experiments/compare/export';
export { planText, type Traffic } from './experiments/compare/plan';
export type { Candidate, Recommendation } from './experiments/compare/recommend';
export { fidelityText } from './experiments/compare/views';
export { keptShare, type ProbeResult } from './experiments/recall/recall';
export type { Advice } from './experiments/recipe/advice';
export type { PricedStep } from './experiments/recipe/step';
export { groupBy } from './group-by';
export { type ChangedText, changedTextOfMove } from './locate/changed-text';
export type { Api, ApiCall, Results } from './online/job';
export { policyName } from './policies/name';
export type { OptionValues, PolicyOption } from './policies/policy';
export { formatRecipe } from './policies/recipe';
export { POLICIES, PRESETS } from './policies/registry';
export { formatPolicy, parseCount, parsePolicy } from './policies/spec';
export { estimator } from './providers/anthropic/counting/text/estimator';
export { createVocabularyCounter } from './providers/anthropic/counting/text/vocabulary-counter';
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
export { totalUsd } from './traffic/bill';
export { PART_HINTS, PART_KINDS, PART_TITLES } from './traffic/context/kinds';
export { type Amounts, byCost, type Part, sumAmounts } from './traffic/context/parts';
export { endOfPath } from './traffic/context/subject';
export { timeLeftText } from './traffic/countdown';
export { leadSummariesOf } from './traffic/lead';
export { causesText, missedText } from './traffic/miss';
export { WASTE_CAUSES } from './traffic/miss-cause';
export { baseNameOf, conversationTitle, noteOnConversation } from './traffic/report/conversations';
export { DAY_MS, dayText, formatDay, periodOf, type WrittenPeriod } from './traffic/report/period';
export {
  AVOIDABLE_MEANS,
  avoidableText,
  caveatsText,
  shapeText,
  spendText,
  typicalText,
} from './traffic/report/sentences';
export type { ConversationSpend, FolderReport, NamedSpend, ProjectSpend, Spend } from './traffic/report/summary';
export type { Scenario } from './traffic/scenario';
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

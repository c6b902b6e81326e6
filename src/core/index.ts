// What the adapters may take from the core. To get an answer, they ask the service.
export { type Config, CONFIG_FILE_NAME, withSetting } from './config/config';
export { parseProbes, probeFileOf } from './config/probe-file';
export { SettingsError } from './config/versioned-file';
export { createEngine, type Engine } from './engine';
export { defaultSpecs, largestShape, shapeOf } from './experiments/compare/candidates';
export {
  type CompareOptions,
  comparePolicies,
  type Comparison,
  mergeComparisons,
  type PolicyScore,
  scoreBaseline,
  scorePolicy,
  stepwiseCostOf,
} from './experiments/compare/compare';
export {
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
export { planText, planWindow, type Traffic } from './experiments/compare/plan';
export { project } from './experiments/compare/projection';
export { type Candidate, candidateName, recommend, verdictText } from './experiments/compare/recommend';
export { compareTtls, fidelityOf, fidelityText, seriesOfReplay, type TtlComparison } from './experiments/compare/views';
export { recallCurve, type RecallCurve } from './experiments/recall/cliff';
export { keptShare, ProbeBench, type ProbeResult, type Recall } from './experiments/recall/recall';
export { lastMainIndex, prepareRecording, type Recording } from './experiments/replay/recording';
export {
  createRenderer,
  type RenderedRequest,
  replay,
  type Replay,
  type ReplayStep,
  sumKnown,
} from './experiments/replay/replay';
export { groupBy } from './group-by';
export { type Answer, answersOf, askJob } from './online/ask';
export { apiCountOf, countJob } from './online/count';
export { type Api, type ApiCall, consentText, type Job, type Results, type Subject } from './online/job';
export { THINKING_ALLOWANCE_TOKENS, writeJob } from './online/write';
export type { OptionValues, PolicyOption, SideCall } from './policies/policy';
export { POLICIES, PRESETS } from './policies/registry';
export { createPolicyRun } from './policies/run';
export { formatPolicy, parseCount, parsePolicy, type Policy } from './policies/spec';
export { holdsPlaceholder, promptFor } from './policies/written-text';
export { breakpointState, type BreakpointState, expiryOf, MOST_BREAKPOINTS } from './providers/anthropic/cache';
export { TokenMeter } from './providers/anthropic/counting/meter';
export { estimator } from './providers/anthropic/counting/text/estimator';
export { createVocabularyCounter } from './providers/anthropic/counting/text/vocabulary-counter';
export type { Section } from './providers/anthropic/settings';
export { Catalogue, DEFAULT_MODEL, KNOWN_MODELS } from './providers/catalogue';
export { type Breakpoint, type Layout, sectionTokens, slotsOf } from './providers/layout';
export { isSimulated, type Model } from './providers/model';
export type { Slot } from './providers/slot';
export type { CounterMethod, TextCounter, TokenizerFamily } from './providers/text-counter';
export { eventsOf, isEventStream, responseOfEvents } from './readers/containers/stream';
export { readBetas, readBody, withoutSecrets } from './readers/dialects/messages-body';
export { parseValues } from './readers/json/parse-json';
export { LogReader } from './readers/log-reader';
export { readDocument } from './readers/read-document';
export { LIMITS, ReadError, type ReadErrorKind } from './readers/read-error';
export { isJsonLines } from './readers/read-transcript';
export { DATA_FILE, looksLikeTranscript, PROMPT_FILE, SNIFF_CHARACTERS } from './readers/sniff';
export type { Finding, Fix, Severity } from './rules/finding';
export { type BreakpointPlan, placeBreakpoints } from './rules/fixes/place-breakpoints';
export { findingsText, isEditable, lint, rangeOfPlace, SEVERITIES } from './rules/lint';
export { describeChange, placeOfMiss } from './rules/miss-report';
export { RULES } from './rules/registry';
export { type Analysis, analyze, type AnalyzedRequest, assumptionsOf, totalsOf } from './traffic/analyze';
export { priceOf, termsOf, totalUsd } from './traffic/bill';
export { paybackRequests, shortfallsOf } from './traffic/consequences';
export { type Divergence, textChange } from './traffic/divergence';
export type { Miss } from './traffic/judge';
export { MISS_CAUSES, type MissCause } from './traffic/miss-cause';
export type { Scenario } from './traffic/prepare';
export { type Provenance, provenanceOf } from './traffic/provenance';
export { type FolderReport, type NamedSpend, shapeText, type Spend, spendText } from './traffic/report/summary';
export { alignedUsage, kindOfSlot, missText, placeOfSlot, type SpanState, spanStateOf } from './traffic/spans';
export {
  AS_WRITTEN,
  asNumber,
  asObject,
  asString,
  type Block,
  cachedTokens,
  type Caching,
  CACHING_MODES,
  type CachingMode,
  createTurns,
  FILE_START,
  hitRate,
  isThinking,
  type JsonObject,
  messagesOf,
  NO_USAGE,
  type Position,
  promptTokens,
  rangeOf,
  renderBody,
  renderLogRecord,
  type Request,
  type Source,
  type SourceRange,
  type SourceRecord,
  textOf,
  type Transcript,
  type Ttl,
  type Usage,
  within,
  writtenTokens,
} from './transcript';
export { countOf, excerptOf, formatCompact, formatCount, formatShare, formatUsd, listOf } from './wording';

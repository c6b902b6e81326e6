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
export { createRenderer, type RenderedRequest } from './experiments/replay/render';
export { replay, type Replay, type ReplayStep } from './experiments/replay/replay';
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
export { MOST_BREAKPOINTS } from './providers/anthropic/cache';
export { TokenMeter } from './providers/anthropic/counting/meter';
export { estimator } from './providers/anthropic/counting/text/estimator';
export { createVocabularyCounter } from './providers/anthropic/counting/text/vocabulary-counter';
export { Catalogue, DEFAULT_MODEL, KNOWN_MODELS } from './providers/catalogue';
export {
  type Breakpoint,
  breakpointState,
  type BreakpointState,
  type Layout,
  sectionTokens,
  slotsOf,
} from './providers/layout';
export { isSimulated, type Model } from './providers/model';
export type { Section } from './providers/setting';
export type { Slot } from './providers/slot';
export type { CounterMethod, TextCounter, TokenizerFamily } from './providers/text-counter';
export { eventsOf, isEventStream, responseOfEvents } from './readers/containers/stream';
export { readBetas, readBody, withoutSecrets } from './readers/dialects/messages-body';
export { parseValues } from './readers/json/parse-json';
export { LogReader } from './readers/log-reader';
export { readDocument } from './readers/read-document';
export { LIMITS, ReadError, type ReadErrorKind } from './readers/read-error';
export { isJsonLines } from './readers/read-transcript';
export type { ScannedLine } from './readers/scanned-line';
export { DATA_FILE, looksLikeTranscript, PROMPT_FILE, SNIFF_CHARACTERS } from './readers/sniff';
export type { Finding, Fix, Severity } from './rules/finding';
export { type BreakpointPlan, placeBreakpoints } from './rules/fixes/place-breakpoints';
export { findingsText, isEditable, lint, rangeOfPlace, SEVERITIES } from './rules/lint';
export { describeChange, placeOfMiss } from './rules/miss-report';
export { RULES } from './rules/registry';
export { type Analysis, analyze } from './traffic/analyze';
export { paybackRequests, prefixCostOf, sumKnown, termsOf, totalUsd } from './traffic/bill';
export { type Divergence, textChange } from './traffic/divergence';
export { type Miss, missText, summaryOfMiss } from './traffic/miss';
export { MISS_CAUSES, type MissCause, WASTE_CAUSES } from './traffic/miss-cause';
export { type Provenance, provenanceOf } from './traffic/provenance';
export { shapeText, spendText } from './traffic/report/sentences';
export type { FolderReport, NamedSpend, Spend } from './traffic/report/summary';
export type { Scenario } from './traffic/scenario';
export { shortfallsOf } from './traffic/shortfalls';
export { alignedUsage, kindOfSlot, placeOfSlot, type SpanState, spanStateOf } from './traffic/spans';
export { contextWindowOf, expiryOf, isBodyStep, type Step } from './traffic/step';
export { assumptionsOf, totalsOf } from './traffic/totals';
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
  type Call,
  createTurns,
  FILE_START,
  gapIn,
  hasBody,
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
  unsentCall,
  type Usage,
  within,
  writtenTokens,
} from './transcript';
export { countOf, excerptOf, formatCompact, formatCount, formatShare, formatUsd, listOf } from './wording';
export { finish } from './work';

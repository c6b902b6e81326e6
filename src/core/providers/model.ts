import { asObject, asString, type Request } from '../transcript';
import type { TokenizerFamily } from './text-counter';

/** US dollars per million tokens. */
export interface Price {
  readonly input: number;
  readonly output: number;
  readonly cacheWrite5m: number;
  readonly cacheWrite1h: number;
  readonly cacheRead: number;
}

/** Past this prompt size, cached tokens included, the whole request is billed at the tier's price. */
export interface PriceTier {
  readonly abovePromptTokens: number;
  readonly price: Price;
}

export interface EarlierPrice {
  /** The ISO date of the change. */
  readonly until: string;
  readonly price: Price;
  readonly priceTiers: readonly PriceTier[];
}

/** The generation that introduced a way of framing messages; see `anthropic/counting/framing.ts`. */
export type FramingId = '4' | '4.6' | '4.7' | '4.8' | '5' | '5.5';

/** What sets a few models apart. The others leave these out. */
interface ModelExceptions {
  /** `minimumTokens` is not published, and is taken from the model before. */
  readonly isMinimumAssumed?: boolean;
  /** From this ISO date on, a request for fast mode runs and is billed at standard speed. */
  readonly fastModeIgnoredSince?: string;
  /** It has no published fast mode, but a request for it is not sure to fail. */
  readonly isFastModeUncertain?: boolean;
  /** What OpenAI's priority tier multiplies its prices by, where that is not 2. */
  readonly priorityFactor?: number;
  /** The effort levels that it takes, where it lacks some. */
  readonly efforts?: readonly string[];
  /** It takes `temperature`, `top_p` and `top_k` only at their defaults. */
  readonly rejectsSampling?: boolean;
  readonly rejectsTemperatureWithTopP?: boolean;
  /** At these efforts, only adaptive thinking is accepted. */
  readonly effortsNeedingThinking?: readonly string[];
  /** Measured: the instructions that the API adds for adaptive thinking. */
  readonly adaptiveThinkingTokens?: number;
  /** Seen: a change of effort loses the tools and the system prompt too, not only the messages. */
  readonly effortChangeLosesAll?: boolean;
  /** Seen: it accepts system messages, though it is not listed as supporting them. */
  readonly toleratesSystemMessages?: boolean;
  /** Seen: it rejects a forced `tool_choice` with adaptive thinking, which the documentation allows. */
  readonly rejectsForcedAdaptiveThinking?: boolean;
}

/** One entry of the catalogue. Null always means not known, never zero or no. */
export interface ModelFacts extends ModelExceptions {
  readonly id: string;
  readonly aliases: readonly string[];
  readonly name: string;
  readonly status: 'active' | 'deprecated' | 'retired' | null;
  readonly contextWindowTokens: number | null;
  readonly price: Price | null;
  readonly priceTiers: readonly PriceTier[];
  readonly earlierPrices: readonly EarlierPrice[];
  /** Kept after the mode is withdrawn, for older logs. */
  readonly fastPrice: { readonly input: number; readonly output: number } | null;
  /** The smallest prefix that is cached. */
  readonly minimumTokens: number | null;
  readonly minimumTokensOnBedrock: number | null;
  /** 4.5 for Haiku 4.5. Many API rules read "4.6 and later". */
  readonly generation: number;
  /** This and the tool prompt are Claude's. Other vendors' counting does not use them. */
  readonly framing: FramingId;
  readonly isFramingMeasured: boolean;
  /** The instructions that the API adds when a request has tools, by `tool_choice`. */
  readonly toolPromptTokens: { readonly auto: number; readonly forced: number };
  readonly defaultEffort: string | null;
  /** False if thinking is dropped once the next user prompt arrives. */
  readonly keepsThinking: boolean;
  /** Whether thinking is rejected once the history before it changes: for sure, for some accounts, or not. */
  readonly thinkingPrefixCheck: 'always' | 'conditional' | 'none' | null;
  /** The values of `thinking.type` that it accepts. */
  readonly thinkingTypes: readonly string[] | null;
  /** What a request without `thinking` gets. */
  readonly defaultThinking: 'adaptive' | 'disabled';
  /** Any model that is not listed here is known not to read this one's thinking; null if there is no such model. */
  readonly thinkingReaders: readonly string[] | null;
  readonly supportsSystemMessages: boolean | null;
  readonly supportsMessageEffort: boolean | null;
  readonly supportsForcedToolChoice: boolean | null;
  readonly supportsPrefill: boolean | null;
  readonly supportsThresholdCompaction: boolean | null;
  readonly supportsOnDemandCompaction: boolean | null;
}

/** Another vendor's model, of which less needs to be known. */
export type BriefFacts = Pick<ModelFacts, 'id' | 'name' | 'generation' | 'minimumTokens'> & Partial<ModelFacts>;

/** The models of a vendor other than Anthropic. */
export interface ModelList {
  readonly vendor: Model['vendor'];
  readonly models: readonly BriefFacts[];
  /** The id without what only names a snapshot of the same model. */
  withoutSnapshot(id: string): string;
  /** What can be told from an id that is not listed; undefined if it is not this vendor's. */
  guess(id: string): BriefFacts | undefined;
  /** What its figures can be trusted for, as a sentence for the user. */
  caveatOf(model: Model): string | undefined;
  /** The id that a reader gives where the file shows the vendor but not the model. */
  readonly unnamedId: string;
}

/** The facts for a model id as a request spelled it. `minimumTokens` is that of its platform. */
export interface Model extends ModelFacts {
  /** Whose rules apply to it; `other` for a vendor that has no provider. */
  readonly vendor: 'anthropic' | 'openai' | 'google' | 'other';
  /** The catalogue has its facts. */
  readonly isListed: boolean;
  readonly family: TokenizerFamily;
  readonly platform: 'anthropic' | 'bedrock' | 'vertex';
  readonly isFast: boolean;
  /** Served from a regional endpoint, which costs more. */
  readonly isRegional: boolean;
  /** The time at which a call without one is priced. */
  readonly todayMs: number;
  /** What was assumed for lack of facts, as a sentence for the user. */
  readonly assumption?: string;
}

/** What a user may say about a model, by id. */
export interface ModelOverride {
  /** Take every fact from this catalogue model. */
  readonly treatAs?: string;
  readonly price?: Price;
  readonly minimumTokens?: number;
  readonly contextWindowTokens?: number;
}

export function bindsThinking(model: Model): boolean {
  return model.thinkingPrefixCheck === 'always' || model.thinkingPrefixCheck === 'conditional';
}

/** Whether its vendor's way of counting and caching is known. If not, only recorded usage says anything about it. */
export function isSimulated(model: Model): boolean {
  return model.vendor !== 'other';
}

export function thinkingTypeOf({ params }: Request, model: Model): string {
  return asString(asObject(params.thinking).type) ?? model.defaultThinking;
}

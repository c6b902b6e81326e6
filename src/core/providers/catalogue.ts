import data from './anthropic/models.json';
import { generationOf, parseModelId } from './anthropic/model-id';
import { GEMINI_MODELS } from './gemini/models';
import { CATALOGUE_DATE } from './list-price';
import { type BriefFacts, isSimulated, type Model, type ModelFacts, type ModelList, type ModelOverride } from './model';
import { OPENAI_MODELS } from './openai/models';

const CLAUDE_MODELS = data.models as readonly ModelFacts[];
export const DEFAULT_MODEL = 'claude-sonnet-5';

const CLAUDE_NAME = /claude|opus|sonnet|haiku|fable|mythos/;
const OTHER_NAME = /^o\d|gpt|codex|gemini|gemma|llama|mi[sx]tral|deepseek|qwen|grok|kimi|glm|nova|command/;
const NEWEST_GENERATION = Math.max(...CLAUDE_MODELS.map((facts) => facts.generation));

/** Whether a model's id, as any gateway writes it, is one of Claude's. */
export function namesClaude(written: string): boolean {
  return CLAUDE_NAME.test(written.toLowerCase());
}

const OTHER_LISTS: readonly ModelList[] = [OPENAI_MODELS, GEMINI_MODELS];
export const KNOWN_MODELS: readonly ModelFacts[] = [
  ...CLAUDE_MODELS,
  ...OTHER_LISTS.flatMap(({ models }) => models.map((brief) => completed({ status: 'active', ...brief }))),
];

export interface CatalogueOptions {
  /** For requests that name no model. */
  readonly defaultModel?: string;
  readonly models?: Readonly<Record<string, ModelOverride>>;
}

export class Catalogue {
  private readonly resolved = new Map<string | null, Model>();
  /** A replay asks for the same model several times in each call. */
  private latest?: { readonly key: string | null; readonly model: Model };
  private readonly overrides: ReadonlyMap<string, ModelOverride>;

  /** The core has no clock. Without `todayMs`, today is the day of the catalogue. */
  constructor(
    private readonly options: CatalogueOptions = {},
    private readonly todayMs = Date.parse(CATALOGUE_DATE),
  ) {
    const entries = Object.entries(options.models ?? {});
    this.overrides = new Map(entries.map(([id, override]) => [canonicalId(id), override]));
  }

  /** Always answers: an unknown model is a normal state, with no price and no minimum. */
  resolve(written: string | null, profile?: string): Model {
    const key = profile === undefined ? written : `${profile} ${written}`;
    if (this.latest?.key !== key) {
      const model = this.resolved.get(key) ?? (written ? this.describe(written, profile) : this.describeDefault());
      this.resolved.set(key, model);
      this.latest = { key, model };
    }
    return this.latest.model;
  }

  private describeDefault(): Model {
    const model = this.describe(this.options.defaultModel ?? DEFAULT_MODEL);
    const assumption = `No model is named, so ${model.name} is assumed.`;
    return { ...model, assumption: model.assumption ? `${assumption} ${model.assumption}` : assumption };
  }

  private describe(written: string, profile = written): Model {
    const { id, ...decoration } = parseModelId(written);
    // What the user says of a profile comes before what they say of the model behind it.
    const described = this.overrides.has(canonicalId(profile)) ? profile : written;
    const override = this.overrides.get(canonicalId(described));
    const known = factsOf(override?.treatAs ? canonicalId(override.treatAs) : id);
    const list = OTHER_LISTS.find((each) => each.guess(known?.id ?? id));
    const guessed = list?.guess(id);
    const facts = known ?? (guessed ? completed(guessed) : guessFacts(id));
    // An id that the user describes is taken for a gateway's name for Claude, unless it names another vendor's model.
    const isClaude = known !== undefined || CLAUDE_NAME.test(id) || (override !== undefined && !OTHER_NAME.test(id));
    const platformMinimum = decoration.platform === 'bedrock' ? facts.minimumTokensOnBedrock : null;
    const model: Model = {
      ...facts,
      ...decoration,
      ...(override?.price && { price: override.price, priceTiers: [], earlierPrices: [] }),
      minimumTokens: override?.minimumTokens ?? platformMinimum ?? facts.minimumTokens,
      isMinimumAssumed: facts.isMinimumAssumed && override?.minimumTokens === undefined,
      contextWindowTokens: override?.contextWindowTokens ?? facts.contextWindowTokens,
      vendor: list?.vendor ?? (isClaude ? 'anthropic' : 'other'),
      todayMs: this.todayMs,
      isListed: known !== undefined,
      family: list ? 'o200k' : facts.generation >= 4.7 ? 'new' : 'old',
    };
    return { ...model, assumption: assumptionOf(described, model, override, list) };
  }
}

function factsOf(written: string): ModelFacts | undefined {
  const id = OTHER_LISTS.find((list) => list.guess(written))?.withoutSnapshot(written) ?? written;
  return KNOWN_MODELS.find((facts) => facts.id === id || facts.aliases.includes(id));
}

function canonicalId(written: string): string {
  const { id } = parseModelId(written);
  return factsOf(id)?.id ?? id;
}

function nearestFacts(generation: number): ModelFacts {
  return CLAUDE_MODELS.reduce((nearest, facts) =>
    Math.abs(facts.generation - generation) < Math.abs(nearest.generation - generation) ? facts : nearest,
  );
}

function completed(brief: BriefFacts): ModelFacts {
  return { ...guessFacts(brief.id), keepsThinking: true, ...brief };
}

/** Borrows what counting needs from the nearest generation, and nothing else. */
function guessFacts(id: string): ModelFacts {
  const generation = (CLAUDE_NAME.test(id) ? generationOf(id) : undefined) ?? NEWEST_GENERATION;
  const { framing, toolPromptTokens, keepsThinking, defaultThinking } = nearestFacts(generation);
  return {
    id,
    aliases: [],
    name: id,
    status: null,
    contextWindowTokens: null,
    price: null,
    priceTiers: [],
    earlierPrices: [],
    fastPrice: null,
    minimumTokens: null,
    minimumTokensOnBedrock: null,
    generation,
    framing,
    isFramingMeasured: false,
    toolPromptTokens,
    defaultEffort: null,
    keepsThinking,
    thinkingPrefixCheck: null,
    thinkingTypes: null,
    defaultThinking,
    thinkingReaders: null,
    supportsSystemMessages: null,
    supportsMessageEffort: null,
    supportsForcedToolChoice: null,
    supportsPrefill: null,
    supportsThresholdCompaction: null,
    supportsOnDemandCompaction: null,
  };
}

function assumptionOf(written: string, model: Model, override?: ModelOverride, list?: ModelList): string | undefined {
  if (!isSimulated(model))
    return `The cache rules${model.price ? '' : ' and the price'} of ${written} are not known, so none is applied.`;
  const sentences = [
    model.isListed
      ? override?.treatAs && `${written} is treated as ${model.name}.`
      : unlistedText(written, model, list),
    model.isMinimumAssumed &&
      `The cache minimum of ${model.name} is not known, so ${model.minimumTokens} tokens is assumed.`,
    list?.caveatOf(model),
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

function unlistedText(written: string, model: Model, list: ModelList | undefined): string {
  if (written === list?.unnamedId && !model.price)
    return `The file does not name its model, so the price is not known. Choose a model, or set treatAs for "${written}" under models in the configuration.`;
  const opening = `${written} is not in the catalogue of ${CATALOGUE_DATE}`;
  if (list) return `${opening}${model.price ? '' : ', so its price is not known'}.`;
  const unknowns = [!model.price && 'price', model.minimumTokens === null && 'cache minimum'].filter(Boolean);
  return (
    `${opening}. Its tokens are counted as for ` +
    `${nearestFacts(model.generation).name}${unknowns.length > 0 ? `; not known: ${unknowns.join(' and ')}` : ''}.`
  );
}

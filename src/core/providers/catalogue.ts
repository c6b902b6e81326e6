import data from './anthropic/models.json';
import { generationOf, parseModelId } from './anthropic/model-id';
import { isSimulated, type Model, type ModelFacts, type ModelOverride } from './model';

const CATALOGUE_DATE: string = data.asOf;
export const KNOWN_MODELS = data.models as readonly ModelFacts[];
export const DEFAULT_MODEL = 'claude-sonnet-5';

const CLAUDE_NAME = /claude|opus|sonnet|haiku|fable|mythos/;
const OTHER_NAME = /^o\d|gpt|codex|gemini|gemma|llama|mi[sx]tral|deepseek|qwen|grok|kimi|glm|nova|command/;
const NEWEST_GENERATION = Math.max(...KNOWN_MODELS.map((facts) => facts.generation));

export interface CatalogueOptions {
  /** For requests that name no model. */
  readonly defaultModel?: string;
  readonly models?: Readonly<Record<string, ModelOverride>>;
}

export class Catalogue {
  private readonly resolved = new Map<string | null, Model>();
  private readonly overrides: ReadonlyMap<string, ModelOverride>;

  constructor(private readonly options: CatalogueOptions = {}) {
    const entries = Object.entries(options.models ?? {});
    this.overrides = new Map(entries.map(([id, override]) => [canonicalId(id), override]));
  }

  /** Always answers: an unknown model is a normal state, with no price and no minimum. */
  resolve(written: string | null, profile?: string): Model {
    const key = profile === undefined ? written : `${profile} ${written}`;
    const model = this.resolved.get(key) ?? (written ? this.describe(written, profile) : this.describeDefault());
    this.resolved.set(key, model);
    return model;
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
    const facts = known ?? guessFacts(id);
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
      vendor: isClaude ? 'anthropic' : 'other',
      isListed: known !== undefined,
      family: facts.generation >= 4.7 ? 'new' : 'old',
    };
    return { ...model, assumption: assumptionOf(described, model, override) };
  }
}

function factsOf(id: string): ModelFacts | undefined {
  return KNOWN_MODELS.find((facts) => facts.id === id || facts.aliases.includes(id));
}

function canonicalId(written: string): string {
  const { id } = parseModelId(written);
  return factsOf(id)?.id ?? id;
}

function nearestFacts(generation: number): ModelFacts {
  return KNOWN_MODELS.reduce((nearest, facts) =>
    Math.abs(facts.generation - generation) < Math.abs(nearest.generation - generation) ? facts : nearest,
  );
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

function assumptionOf(written: string, model: Model, override: ModelOverride | undefined): string | undefined {
  if (!isSimulated(model))
    return `${written} is not a Claude model, so no Claude rule${model.price ? '' : ' or price'} is applied.`;
  if (model.isListed) {
    const sentences = [
      override?.treatAs && `${written} is treated as ${model.name}.`,
      model.isMinimumAssumed &&
        `The cache minimum of ${model.name} is not known, so ${model.minimumTokens} tokens is assumed.`,
    ];
    return sentences.filter(Boolean).join(' ') || undefined;
  }
  const unknowns = [!model.price && 'price', model.minimumTokens === null && 'cache minimum'].filter(Boolean);
  return (
    `${written} is not in the catalogue of ${CATALOGUE_DATE}. Its tokens are counted as for ` +
    `${nearestFacts(model.generation).name}${unknowns.length > 0 ? `; not known: ${unknowns.join(' and ')}` : ''}.`
  );
}

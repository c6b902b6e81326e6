import data from './catalogue.json';
import type { Model, ModelFacts, ModelOverride } from './model';
import { generationOf, parseModelId } from './model-id';

const CATALOGUE_DATE: string = data.asOf;
export const KNOWN_MODELS = data.models as readonly ModelFacts[];
export const DEFAULT_MODEL = 'claude-sonnet-5';

const CLAUDE_NAME = /claude|opus|sonnet|haiku|fable|mythos/;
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
  resolve(written: string | null): Model {
    const model = this.resolved.get(written) ?? (written ? this.describe(written) : this.describeDefault());
    this.resolved.set(written, model);
    return model;
  }

  private describeDefault(): Model {
    const model = this.describe(this.options.defaultModel ?? DEFAULT_MODEL);
    return { ...model, assumption: `No model is named, so ${model.name} is assumed.` };
  }

  private describe(written: string): Model {
    const { id, ...decoration } = parseModelId(written);
    const override = this.overrides.get(canonicalId(written));
    const known = factsOf(override?.treatAs ? canonicalId(override.treatAs) : id);
    const facts = known ?? guessFacts(id);
    const standing = known ? 'known' : CLAUDE_NAME.test(id) || override ? 'unknown' : 'other';
    const platformMinimum = decoration.platform === 'bedrock' ? facts.minimumTokensOnBedrock : null;
    const model: Model = {
      ...facts,
      ...decoration,
      ...(override?.price && { price: override.price, priceTiers: [], earlierPrices: [] }),
      minimumTokens: override?.minimumTokens ?? platformMinimum ?? facts.minimumTokens,
      contextWindowTokens: override?.contextWindowTokens ?? facts.contextWindowTokens,
      standing,
      family: facts.generation >= 4.7 ? 'new' : 'old',
    };
    return { ...model, assumption: assumptionOf(written, model, override) };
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
  const { framing, toolPromptTokens, keepsThinking } = nearestFacts(generation);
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
    canDisableThinking: null,
    thinkingReaders: null,
    supportsSystemMessages: null,
    supportsMessageEffort: null,
    supportsForcedToolChoice: null,
    supportsThresholdCompaction: null,
    supportsOnDemandCompaction: null,
  };
}

function assumptionOf(written: string, model: Model, override: ModelOverride | undefined): string | undefined {
  if (model.standing === 'other') return `${written} is not a Claude model, so no Claude rule or price is applied.`;
  if (model.standing === 'known') return override?.treatAs && `${written} is treated as ${model.name}.`;
  const unknowns = [!model.price && 'price', model.minimumTokens === null && 'cache minimum'].filter(Boolean);
  return (
    `${written} is not in the catalogue of ${CATALOGUE_DATE}. Its tokens are counted as for ` +
    `${nearestFacts(model.generation).name}${unknowns.length > 0 ? `; not known: ${unknowns.join(' and ')}` : ''}.`
  );
}

import * as z from 'zod/mini';
import { described, parseVersionedFile, SettingsError } from '../readers/versioned-file';
import { FILE_START, type JsonPath } from '../transcript';
import type { PolicyKind } from '../policies/policy';
import { fingerprintsOf, formatPolicy, migrateSpec, parsePolicy, type Policy, PolicySpecError } from '../policies/spec';
import { CHANGES } from '../templates/changes';
import type { TemplateSection } from '../templates/learn';

const VERSION = 2;
const APIS = ['anthropic', 'openai-chat', 'openai-responses', 'gemini'] as const;

export interface RecipeStep {
  readonly title: string;
  /** A policy spec, with all that was learnt from the traffic in its values, its templates included. */
  readonly spec: string;
  readonly appliedBy: 'library' | 'user';
  readonly dropsContent?: boolean;
  /** Given the steps before it. */
  readonly savingUsd?: number | null;
  /** What the step does and how to make the same change by hand, as sentences. */
  readonly detail?: string;
}

/** A template without any of its text. */
export interface RecipeTemplate {
  readonly fingerprint: string;
  readonly api?: (typeof APIS)[number];
  /** Whether its model takes a system or developer message among the messages. */
  readonly takesSystemMessage?: boolean;
  /** In the order in which the application sends them. */
  readonly sections: readonly Pick<TemplateSection, 'place' | 'changes' | 'tokens' | 'isStamp'>[];
}

/** All that an application must apply. No steps means "change nothing". */
export interface Recipe {
  readonly version: typeof VERSION;
  readonly costBeforeUsd?: number | null;
  readonly costAfterUsd?: number | null;
  readonly steps: readonly RecipeStep[];
  readonly templates?: readonly RecipeTemplate[];
}

/** In the file, a step names its templates, so that each fingerprint stands once. Version 1 had no templates. */
interface RecipeFile extends Omit<Recipe, 'version' | 'steps' | 'templates'> {
  readonly version: 1 | typeof VERSION;
  readonly steps: readonly (RecipeStep & { readonly templates?: readonly string[] })[];
  readonly templates?: Readonly<Record<string, RecipeTemplate>>;
}

export function recipeSchema(): z.ZodMiniType<RecipeFile> {
  const words = (): z.ZodMiniString<string> => z.string().check(z.minLength(1));
  const usd = (description: string): z.ZodMiniOptional<z.ZodMiniNullable<z.ZodMiniNumber<number>>> =>
    described(z.optional(z.nullable(z.number())), description);
  const step = z.strictObject({
    title: described(words(), 'What the step is called.'),
    templates: described(z.optional(z.array(words())), 'It changes only their requests. Without any, it changes all.'),
    spec: described(words().check(z.overwrite<string>(migrateSpec)), 'The policy spec that does it.'),
    appliedBy: described(z.enum(['library', 'user']), 'The library leaves out the steps that the user must apply.'),
    dropsContent: described(z.optional(z.boolean()), 'Whether the model reads less because of it.'),
    savingUsd: usd('What it saved on the replayed traffic, given the steps before it.'),
    detail: described(z.optional(z.string()), 'What it does, and how to make the same change by hand.'),
  });
  const section = z.strictObject({
    place: z.enum(['system', 'message']),
    changes: z.enum(CHANGES),
    tokens: z.number(),
    isStamp: described(z.boolean(), 'It holds only a label and a clock, a date or an id.'),
  });
  const template = z.strictObject({
    fingerprint: described(words(), 'Hashes by which its requests and their sections are known.'),
    api: described(z.optional(z.enum(APIS)), 'The API that its requests go to.'),
    takesSystemMessage: described(z.optional(z.boolean()), 'Whether its model takes one among the messages.'),
    sections: described(z.array(section), 'In the order in which the application sends them.'),
  });
  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.literal([1, VERSION]),
    costBeforeUsd: usd('The input cost of the replayed traffic as it was.'),
    costAfterUsd: usd('The same with every step applied.'),
    steps: z.array(step),
    templates: z.optional(z.record(z.string(), template)),
  });
}

/** Reads the text of a recipe file of any version. Throws `SettingsError`, which names the place and the cause. */
export function parseRecipe(text: string): Recipe {
  if (/"messages?"\s*:/.test(text))
    throw new SettingsError({
      message: 'This is a log or a request, not a recipe. To make a recipe from it, run recommend with --save.',
      range: { start: FILE_START, end: FILE_START },
    });
  let steps: RecipeStep[] = [];
  const file = parseVersionedFile(text, recipeSchema(), VERSION, ({ steps: written, templates = {} }, fail) => {
    const parseAt = (path: JsonPath, parse: () => Policy): Policy => {
      try {
        return parse();
      } catch (error) {
        if (error instanceof PolicySpecError) return fail(path, error.message);
        throw error;
      }
    };
    steps = written.map(({ templates: names = [], ...unscoped }, index) => {
      const named = (name: string): RecipeTemplate =>
        (Object.hasOwn(templates, name) && templates[name]) ||
        fail(['steps', index, 'templates'], `there is no template "${name}".`);
      const step = names.length > 0 ? forTemplates(unscoped, names.map(named)) : unscoped;
      const policy = parseAt(['steps', index, 'spec'], () => parsePolicy(step.spec));
      const habit = policy.steps.find(({ definition }) => definition.kind === 'habit')?.definition;
      if (habit && step.appliedBy === 'library')
        fail(['steps', index, 'appliedBy'], `must be "user": the library cannot apply ${habit.name}.`);
      return step;
    });
    parseAt(['steps'], () => parsePolicy(specOfSteps(steps)));
  });
  return { ...file, version: VERSION, steps, templates: Object.values(file.templates ?? {}) };
}

/** The same step, for the requests of these templates only. */
export function forTemplates<Step extends Pick<RecipeStep, 'spec'>>(
  step: Step,
  templates: readonly Pick<RecipeTemplate, 'fingerprint'>[],
): Step {
  const template = templates.map(({ fingerprint }) => fingerprint).join('|');
  const scoped = (part: string): string => `${part}${part.includes(':') ? ',' : ':'}template=${template}`;
  return { ...step, spec: step.spec.split('+').map(scoped).join('+') };
}

/** The text of a recipe file. It holds none of the traffic's text. */
export function formatRecipe({ costBeforeUsd, costAfterUsd, steps, templates = [] }: Omit<Recipe, 'version'>): string {
  const rounded = (usd: number | null | undefined): typeof usd => usd && Number(usd.toFixed(6));
  const scopes = steps.map(({ spec }) => [...new Set(parsePolicy(spec).steps.flatMap(fingerprintsOf))]);
  const used = [...new Set(scopes.flat())];
  const nameOf = (fingerprint: string): string => `prompt-${used.indexOf(fingerprint) + 1}`;
  const templateOf = (fingerprint: string): RecipeTemplate =>
    templates.find((template) => template.fingerprint === fingerprint) ?? { fingerprint, sections: [] };
  const file: RecipeFile = {
    version: VERSION,
    costBeforeUsd: rounded(costBeforeUsd),
    costAfterUsd: rounded(costAfterUsd),
    steps: steps.map(({ title, spec, appliedBy, dropsContent, savingUsd, detail }, index) => ({
      title,
      templates: scopes[index]?.length ? scopes[index].map(nameOf) : undefined,
      spec: withoutTemplates(spec),
      appliedBy,
      dropsContent,
      savingUsd: rounded(savingUsd),
      detail,
    })),
    templates: Object.fromEntries(used.map((fingerprint) => [nameOf(fingerprint), templateOf(fingerprint)])),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** A spec as people read it. */
export function withoutTemplates(spec: string): string {
  return spec.replace(/[,:]template=[^,+]*(?=\+|$)/g, '');
}

// Repairs are listed first but run last, so that their breakpoints land on what the trims have left.
const RUNNING_ORDER: readonly PolicyKind[] = ['source', 'habit', 'trim', 'repair'];

/** The one spec that these steps come to. Unless a step replaces the client's own trimming, that trimming stays. */
export function specOfSteps(steps: readonly Pick<RecipeStep, 'spec'>[]): string {
  const parts = steps.flatMap(({ spec }) => parsePolicy(spec).steps);
  const ordered = RUNNING_ORDER.flatMap((kind) => parts.filter(({ definition }) => definition.kind === kind));
  const specs = ordered.map(({ definition: { name }, values }) => formatPolicy([{ name, values }]));
  return (ordered[0]?.definition.kind === 'source' ? specs : ['as-recorded', ...specs]).join('+');
}

/** What the library does to each request that the application hands it. */
export function librarySpecOf({ steps }: Pick<Recipe, 'steps'>): string {
  return specOfSteps(steps.filter(({ appliedBy }) => appliedBy === 'library'));
}

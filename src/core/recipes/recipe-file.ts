import * as z from 'zod/mini';
import { described, parseVersionedFile, SettingsError } from '../readers/versioned-file';
import { FILE_START, type JsonPath } from '../transcript';
import { compact } from '../policies/compact';
import type { PolicyKind } from '../policies/policy';
import {
  formatPolicy,
  migrateSpec,
  parsePolicy,
  type Policy,
  PolicySpecError,
  type PolicyStep,
} from '../policies/spec';

const VERSION = 1;

export interface RecipeStep {
  readonly title: string;
  /** A policy spec, with all that was learnt from the traffic in its values. */
  readonly spec: string;
  readonly appliedBy: 'library' | 'user';
  readonly dropsContent?: boolean;
  /** Given the steps before it. */
  readonly savingUsd?: number | null;
  /** What the step does and how to make the same change by hand, as sentences. */
  readonly detail?: string;
}

/** All that an application must apply. No steps means "change nothing". */
export interface Recipe {
  readonly version: typeof VERSION;
  readonly costBeforeUsd?: number | null;
  readonly costAfterUsd?: number | null;
  readonly steps: readonly RecipeStep[];
}

export function recipeSchema(): z.ZodMiniType<Recipe> {
  const words = (): z.ZodMiniString<string> => z.string().check(z.minLength(1));
  const usd = (description: string): z.ZodMiniOptional<z.ZodMiniNullable<z.ZodMiniNumber<number>>> =>
    described(z.optional(z.nullable(z.number())), description);
  const step = z.strictObject({
    title: described(words(), 'What the step is called.'),
    spec: described(words().check(z.overwrite<string>(migrateSpec)), 'The policy spec that does it.'),
    appliedBy: described(z.enum(['library', 'user']), 'The library leaves out the steps that the user must apply.'),
    dropsContent: described(z.optional(z.boolean()), 'Whether the model reads less because of it.'),
    savingUsd: usd('What it saved on the replayed traffic, given the steps before it.'),
    detail: described(z.optional(z.string()), 'What it does, and how to make the same change by hand.'),
  });
  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.literal(VERSION),
    costBeforeUsd: usd('The input cost of the replayed traffic as it was.'),
    costAfterUsd: usd('The same with every step applied.'),
    steps: z.array(step),
  });
}

/** Reads the text of a recipe file. Throws `SettingsError`, which names the place and the cause. */
export function parseRecipe(text: string): Recipe {
  if (/"messages?"\s*:/.test(text))
    throw new SettingsError({
      message: 'This is a log or a request, not a recipe. To make a recipe from it, run recommend with --save.',
      range: { start: FILE_START, end: FILE_START },
    });
  return parseVersionedFile(text, recipeSchema(), VERSION, ({ steps }, fail) => {
    const parseAt = (path: JsonPath, parse: () => Policy): Policy => {
      try {
        return parse();
      } catch (error) {
        if (error instanceof PolicySpecError) return fail(path, error.message);
        throw error;
      }
    };
    steps.forEach(({ spec, appliedBy }, index) => {
      const policy = parseAt(['steps', index, 'spec'], () => parsePolicy(spec));
      const habit = policy.steps.find(({ definition }) => definition.kind === 'habit')?.definition;
      if (habit && appliedBy === 'library')
        fail(['steps', index, 'appliedBy'], `must be "user": the library cannot apply ${habit.name}.`);
    });
    parseAt(['steps'], () => parsePolicy(specOfSteps(steps)));
  });
}

/**
 * The earlier steps that the learnt ones do not stand in for, and then the learnt ones. That is the order of the replay
 * if the log was recorded after the earlier steps. If it was recorded before them, they are learnt again and give way.
 */
export function mergeSteps<Step extends Pick<RecipeStep, 'spec'>>(
  earlier: readonly Step[],
  learnt: readonly Step[],
): Step[] {
  const news = learnt.flatMap(({ spec }) => parsePolicy(spec).steps);
  const kept = earlier.flatMap((step) => {
    const olds = parsePolicy(step.spec).steps;
    const rest = olds.filter((old) => !news.some((other) => standsInFor(other, old)));
    if (rest.length === olds.length) return step;
    const spec = formatPolicy(rest.map(({ definition: { name }, values }) => ({ name, values })));
    return rest.length > 0 ? { ...step, spec } : [];
  });
  // No trim may follow compaction.
  const last = kept.filter(({ spec }) => parsePolicy(spec).steps.some(({ definition }) => definition === compact));
  return [...kept.filter((step) => !last.includes(step)), ...learnt, ...last];
}

/** Policies whose values are lists. A log shows nothing of the entries that are already dealt with. */
const LISTING = ['move-volatile', 'leave-out'];

function standsInFor(learnt: PolicyStep, old: PolicyStep): boolean {
  const [{ name, kind }, was] = [learnt.definition, old.definition];
  if (name === was.name)
    return !LISTING.includes(name) || entriesOf(old).every((entry) => entriesOf(learnt).includes(entry));
  if (name === 'breakpoints') return was.name === 'lifetime';
  if (name === 'as-recorded') return false;
  // A replay undoes the cuts that it finds in a log before it makes its own, so two ways of cutting were never tried together.
  return cutsHistory(learnt) && cutsHistory(old) && (kind === 'source' || was.kind !== 'source');
}

function entriesOf({ values }: PolicyStep): string[] {
  return Object.values(values).flatMap((value) => String(value).split('|').filter(Boolean));
}

function cutsHistory({ definition, values }: PolicyStep): boolean {
  if (definition === compact) return true;
  return definition.kind === 'source' || (definition.kind === 'trim' && definition.editsHistory(values));
}

/** The text of a recipe file. It holds none of the traffic's text but the fixed words by which moved text is found. */
export function formatRecipe({ costBeforeUsd, costAfterUsd, steps }: Omit<Recipe, 'version'>): string {
  const rounded = (usd: number | null | undefined): typeof usd => usd && Number(usd.toFixed(6));
  const recipe: Recipe = {
    version: VERSION,
    costBeforeUsd: rounded(costBeforeUsd),
    costAfterUsd: rounded(costAfterUsd),
    steps: steps.map(({ title, spec, appliedBy, dropsContent, savingUsd, detail }) => ({
      title,
      spec,
      appliedBy,
      dropsContent,
      savingUsd: rounded(savingUsd),
      detail,
    })),
  };
  return `${JSON.stringify(recipe, null, 2)}\n`;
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

import type { Recipe, RecipeStep } from '../../core/recipes/recipe-file';
import { formatPolicy, parsePolicy, startsFromRecorded } from '../../core/policies/spec';
import type { Caching } from '../../core/transcript';

/** A previewed spec with its breakpoints and lifetime, as a recipe, so that what is shipped costs what was shown. */
export function recipeOfSpec(
  spec: string,
  caching: Caching,
  named: Readonly<Record<string, string>> = {},
): Pick<Recipe, 'steps'> {
  const policy = parsePolicy([spec, ...specOfCaching(caching)].join('+'), named);
  const steps = policy.steps
    .filter(({ definition }) => definition.name !== 'as-recorded')
    .map(({ definition: { name, title, kind }, values }): RecipeStep => {
      const isForUser = kind === 'source' || kind === 'habit' || values.mode === 'on-demand';
      return {
        title,
        spec: formatPolicy([{ name, values }]),
        appliedBy: isForUser ? 'user' : 'library',
        dropsContent: kind === 'trim',
      };
    });
  const standsInForClient =
    !startsFromRecorded(parsePolicy(spec, named)) && policy.steps[0]?.definition.kind !== 'source';
  return { steps: standsInForClient ? [WHOLE_HISTORY, ...steps] : steps };
}

const WHOLE_HISTORY: RecipeStep = {
  title: 'Pass the whole history',
  spec: 'unbounded',
  appliedBy: 'user',
  dropsContent: false,
  detail: 'If your application trims or summarises its history, take that out: the next steps do it instead.',
};

function specOfCaching({ mode, ttl }: Caching): string[] {
  if (mode === 'as-written') return ttl ? [`lifetime:ttl=${ttl}`] : [];
  // Automatic caching is a breakpoint on the last block.
  const places = mode === 'automatic' ? ['last'] : ['system', 'last'];
  return [`breakpoints:${places.map((place) => `${place}=${ttl ?? '5m'}`).join(',')}`];
}

import { type Recipe, specOfSteps } from '../../core/recipes/recipe-file';
import { loadRecipe } from '../files/replay-inputs';
import type { Files } from '../host';

/** The same for two recipes that do the same. */
export function recipeKeyOf({ steps }: Pick<Recipe, 'steps'>): string {
  return specOfSteps(steps);
}

/** False once the file is gone, or holds other steps. */
export function fileHoldsRecipe(files: Files, file: string, key: string): Promise<boolean> {
  return loadRecipe(files, file).then(
    (recipe) => recipeKeyOf(recipe) === key,
    () => false,
  );
}

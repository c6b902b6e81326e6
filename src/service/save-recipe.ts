import { mergeSteps, withEarlierLayouts } from '../core/recipes/merge-steps';
import { formatRecipe, parseRecipe, type Recipe, type RecipeStep } from '../core/recipes/recipe-file';
import { RECIPE } from './files/file-kinds';
import { saveFile, textToKeep } from './files/save-file';
import type { Files } from './host';

type Unsaved = Omit<Recipe, 'version'>;

export interface RecipeUpdate {
  /** What the file is to hold. */
  readonly recipe: Unsaved;
  /** The earlier steps that stay beside the new ones, and those that give way to another. */
  readonly kept: readonly RecipeStep[];
  readonly replaced: readonly RecipeStep[];
  /** False if the file already has these very steps. */
  readonly changesSteps: boolean;
}

/** What saving a recipe in this file comes to. Writes nothing, and refuses a file of another kind. */
export async function recipeUpdateOf(
  files: Files,
  file: string,
  learnt: Unsaved & { readonly idlePolicies?: readonly string[] },
): Promise<RecipeUpdate> {
  const text = await textToKeep(files, file, RECIPE);
  const { steps: earlier = [], templates = [] } = text === undefined ? {} : parseRecipe(text);
  const added = withEarlierLayouts(learnt.steps, earlier);
  const steps = mergeSteps(earlier, added, learnt.idlePolicies);
  const kept = steps.filter((step) => !added.includes(step));
  const replaced = earlier.filter((step) => !steps.some(({ spec }) => spec === step.spec));
  return {
    // The costs are those of the new steps alone.
    recipe: kept.length > 0 ? { steps, templates: [...(learnt.templates ?? []), ...templates] } : learnt,
    kept,
    replaced,
    changesSteps: text === undefined || replaced.length > 0 || steps.length !== earlier.length,
  };
}

export function saveRecipe(files: Files, file: string, recipe: Unsaved): Promise<void> {
  return saveFile(files, file, RECIPE, formatRecipe(recipe));
}

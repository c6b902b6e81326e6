import path from 'node:path';
import * as vscode from 'vscode';
import { nodeFiles } from '../../node/files';
import type { Actions, Shipment } from '../../protocol';
import type { ParamsOf } from '../../rpc';
import { fingerprintsIn } from '../../service/ship/code/program';
import { type LoggedPrompt, recipeTemplatesOf } from '../../service/ship/code/logged-prompts';
import { type RecipeUpdate, recipeUpdateOf, saveRecipe } from '../../service/save-recipe';
import { recipeOfSpec } from '../../service/ship/recipe-of-spec';
import { fileHoldsRecipe, recipeKeyOf } from '../../service/ship/saved-recipe';
import { shippingOf } from '../../service/ship/shipping';
import type { Services } from './services';

const RECIPE_FILE = 'prefix-lens.recipe.json';

/** Saves the recipe, or a scenario as one, and gives the lines that apply it. */
export async function ship(
  { scenario: { spec, caching, ttl }, recipe: advised, isForCode }: ParamsOf<Actions['ship']>,
  transcript: vscode.Uri,
  { configuration, workers }: Services,
): Promise<Shipment> {
  const { config } = await configuration.projectOf(transcript);
  const promptsOf = (own: Recipe): Promise<LoggedPrompt[]> =>
    workers.preview.call('loggedPrompts', { uri: transcript.toString(), fingerprints: fingerprintsIn(own) });
  const chosen = advised ?? recipeOfSpec(spec, { mode: caching, ttl }, config.policies);
  const logged = await promptsOf(chosen);
  const recipe = { ...chosen, templates: recipeTemplatesOf(logged) };
  const folder = (vscode.workspace.getWorkspaceFolder(transcript) ?? vscode.workspace.workspaceFolders?.[0])?.uri;
  const needsFile = recipe.steps.some(({ appliedBy }) => appliedBy === 'library');
  const saved = needsFile && !isForCode ? await save(recipe, folder) : undefined;
  if (!saved) return { needsFile, ways: shippingOf(recipe, RECIPE_FILE, { logged }) };
  const savedAs = folder ? vscode.workspace.asRelativePath(saved.uri, false) : path.basename(saved.uri.fsPath);
  const ways = shippingOf(saved.recipe, savedAs, {
    logged: saved.recipe === recipe ? logged : await promptsOf(saved.recipe),
  });
  return { needsFile, savedAs, saved: { file: saved.uri.fsPath, key: recipeKeyOf(saved.recipe) }, ways };
}

export function holdsRecipe({ file, key }: ParamsOf<Actions['holdsRecipe']>): Promise<boolean> {
  return fileHoldsRecipe(nodeFiles, file, key);
}

type Recipe = RecipeUpdate['recipe'];

/** At the root of the workspace. The user is asked where if there is none, or if something else is there. */
async function save(
  learnt: Recipe,
  folder: vscode.Uri | undefined,
): Promise<{ uri: vscode.Uri; recipe: Recipe } | undefined> {
  const usual = folder && vscode.Uri.joinPath(folder, RECIPE_FILE);
  const isFree = async ({ fsPath }: vscode.Uri): Promise<boolean> =>
    !nodeFiles.exists(fsPath) ||
    recipeUpdateOf(nodeFiles, fsPath, learnt).then(
      ({ changesSteps, kept }) => !changesSteps && kept.length === 0,
      () => false,
    );
  const uri =
    usual && (await isFree(usual))
      ? usual
      : await vscode.window.showSaveDialog({
          defaultUri: usual,
          title: 'Save the recipe',
          filters: { Recipe: ['json'] },
        });
  if (!uri) return undefined;
  if (uri.scheme !== 'file') throw new Error('Save the recipe on the disk that the workspace is on.');
  const recipe = await chooseSteps(await recipeUpdateOf(nodeFiles, uri.fsPath, learnt), learnt);
  if (recipe) await saveRecipe(nodeFiles, uri.fsPath, recipe);
  return recipe && { uri, recipe };
}

/** Someone who tries one scenario after another means to replace the last, and only they know that. */
async function chooseSteps({ recipe, kept }: RecipeUpdate, learnt: Recipe): Promise<Recipe | undefined> {
  if (kept.length === 0) return recipe;
  const titles = kept.map(({ title }) => title).join('\n');
  const answer = await vscode.window.showWarningMessage(
    'Keep the earlier steps of this recipe?',
    { modal: true, detail: `${titles}\n\nIf your application uses them, removing them undoes their saving.` },
    'Keep',
    'Remove',
  );
  return answer && (answer === 'Keep' ? recipe : learnt);
}

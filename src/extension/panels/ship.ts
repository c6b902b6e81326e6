import path from 'node:path';
import * as vscode from 'vscode';
import { formatRecipe } from '../../core';
import type { Actions, Shipment } from '../../protocol';
import type { ParamsOf } from '../../rpc';
import { recipeOfSpec } from '../../service/ship/recipe-of-spec';
import { shippingOf } from '../../service/ship/shipping';
import type { Services } from './services';

const RECIPE_FILE = 'prefix-lens.recipe.json';

/** Saves the recipe, or a scenario as one, and gives the lines that apply it. */
export async function ship(
  { scenario: { spec, caching, ttl }, recipe: advised }: ParamsOf<Actions['ship']>,
  transcript: vscode.Uri,
  { configuration }: Services,
): Promise<Shipment> {
  const { config } = await configuration.projectOf(transcript);
  const recipe = advised ?? recipeOfSpec(spec, { mode: caching, ttl }, config.policies);
  const folder = (vscode.workspace.getWorkspaceFolder(transcript) ?? vscode.workspace.workspaceFolders?.[0])?.uri;
  const needsFile = recipe.steps.some(({ appliedBy }) => appliedBy === 'library');
  const saved = needsFile ? await save(formatRecipe(recipe), folder) : undefined;
  const savedAs = saved && (folder ? vscode.workspace.asRelativePath(saved, false) : path.basename(saved.fsPath));
  return { needsFile, savedAs, ways: shippingOf(recipe, savedAs ?? RECIPE_FILE) };
}

/** At the root of the workspace. The user is asked where if there is none, or if another recipe is there. */
async function save(text: string, folder: vscode.Uri | undefined): Promise<vscode.Uri | undefined> {
  const { fs } = vscode.workspace;
  const usual = folder && vscode.Uri.joinPath(folder, RECIPE_FILE);
  const isTaken = (uri: vscode.Uri): Thenable<boolean> =>
    fs.readFile(uri).then(
      (bytes) => new TextDecoder().decode(bytes) !== text,
      (error: vscode.FileSystemError) => error.code !== 'FileNotFound',
    );
  const uri =
    usual && !(await isTaken(usual))
      ? usual
      : await vscode.window.showSaveDialog({
          defaultUri: usual,
          title: 'Save the recipe',
          filters: { Recipe: ['json'] },
        });
  if (uri) await fs.writeFile(uri, new TextEncoder().encode(text));
  return uri;
}

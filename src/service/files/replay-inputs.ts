import type { Call } from '../../core/transcript';
import { parseProbes, probeFileOf } from '../../core/config/probe-file';
import type { Probe } from '../../core/replay/recall/probe';
import { parseRecipe, type Recipe } from '../../core/recipes/recipe-file';
import { filesOf, type Policy } from '../../core/policies/spec';
import { type Files, isStdin } from '../host';
import { inFile } from './file-error';

/** Reads the files that policies name, such as a state block's. */
export async function readPolicyFiles(
  files: Files,
  policies: readonly Policy[],
  folder: string,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const name of policies.flatMap(filesOf))
    texts.set(name, await inFile(name, () => files.readText(files.paths.resolve(folder, name))));
  return texts;
}

/** The user's probes from beside the transcript. */
export async function loadOwnProbes(
  files: Files,
  transcriptFile: string | undefined,
  calls: readonly Call[],
): Promise<readonly Probe[]> {
  const file = ownProbeFileOf(files, transcriptFile);
  return file ? inFile(file, async () => parseProbes(await files.readText(file), calls)) : [];
}

/** Undefined if the user wrote none. */
export function ownProbeFileOf(files: Files, transcriptFile: string | undefined): string | undefined {
  const file = transcriptFile === undefined || isStdin(transcriptFile) ? undefined : probeFileOf(transcriptFile);
  return file && files.exists(file) ? file : undefined;
}

/** Reads the file that `--recipe` names. An error names the file, the place and the cause. */
export function loadRecipe(files: Files, file: string): Promise<Recipe> {
  return inFile(file, async () => parseRecipe(await files.readText(file)));
}

// Finds the programs that no npm package provides, and installs them where they are missing.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { findOnPath, root, run } from './run.mjs';

/** The machine's own, or else one installed from conda-forge. Undefined if there is no program to install it with. */
export function obtainProgram(name) {
  const folder = path.join(root, '.cache', name);
  const cached = path.join(folder, 'bin', name);
  const find = () => findOnPath(name) ?? (existsSync(cached) ? cached : undefined);
  const conda = findOnPath('micromamba', 'mamba', 'conda');
  if (!find() && conda) {
    console.log(`Installing ${name} from conda-forge into ${folder}`);
    run(conda, ['create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', name]);
  }
  return find();
}

import path from 'node:path';
import { filesOf, type Policy } from '../core';
import { inFile, readText } from './transcript-file';

/** Reads the files that policies name, such as a state block's. */
export async function readPolicyFiles(policies: readonly Policy[], folder = '.'): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const name of policies.flatMap(filesOf))
    files.set(name, await inFile(name, () => readText(path.resolve(folder, name))));
  return files;
}

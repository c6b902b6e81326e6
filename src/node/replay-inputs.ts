import path from 'node:path';
import {
  deriveProbes,
  filesOf,
  parseProbes,
  type Policy,
  type Probe,
  ProbeBench,
  probeFileOf,
  type Recording,
} from '../core';
import { inFile, readText, readTextIfThere } from './transcript-file';

/** Reads the files that policies name, such as a state block's. */
export async function readPolicyFiles(policies: readonly Policy[], folder = '.'): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const name of policies.flatMap(filesOf))
    files.set(name, await inFile(name, () => readText(path.resolve(folder, name))));
  return files;
}

/** The user's probes from beside the transcript, and those that the log itself yields. */
export async function loadProbeBench(transcriptFile: string | undefined, recording: Recording): Promise<ProbeBench> {
  const file = transcriptFile && probeFileOf(transcriptFile);
  const read = async (name: string): Promise<Probe[]> => parseProbes((await readTextIfThere(name)) ?? '{"version":1}');
  const own = file ? await inFile(file, () => read(file)) : [];
  return new ProbeBench(recording, [...own, ...deriveProbes(recording)]);
}

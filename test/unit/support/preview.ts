import { nodeFiles } from '../../../src/node/files';
import { Session } from '../../../src/preview/session';
import { exact, transcriptOf } from './requests';

export const CONTEXT = { signal: new AbortController().signal, onProgress: () => undefined };

export function sessionOf(input, engine = exact()) {
  const results = { texts: new Map(), latenciesMs: new Map(), save: () => undefined };
  return new Session(transcriptOf(input), {
    engine,
    config: {},
    results,
    files: nodeFiles,
    file: undefined,
    folder: undefined,
  });
}

import { prepareRecording } from '../../../src/core/experiments/replay/recording';
import { createNodeHost } from '../../../src/node/host';
import { Session } from '../../../src/service/preview/session';
import { exact, transcriptOf, wordCounter } from './requests';

export const CONTEXT = { signal: new AbortController().signal, onProgress: () => undefined };

/** With no stored answers from the API. */
export function emptyHost() {
  const results = { texts: new Map(), latenciesMs: new Map(), save: () => undefined };
  return Object.create(createNodeHost(wordCounter), { results: { value: results } });
}

export function sessionOf(input, engine = exact(), host = emptyHost()) {
  const recording = prepareRecording(transcriptOf(input), engine);
  return new Session(recording, { host, config: {}, file: undefined, folder: undefined });
}

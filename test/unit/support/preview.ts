import { prepareTraffic } from '../../../src/core/traffic/traffic';
import { createNodeHost } from '../../../src/node/host';
import { Preview } from '../../../src/service/preview/preview';
import { exact, transcriptOf, wordCounter } from './requests';

export const CONTEXT = { signal: new AbortController().signal, onProgress: () => undefined };

/** With no stored answers from the API. */
export function emptyHost() {
  const results = { texts: new Map(), latenciesMs: new Map(), save: () => undefined };
  return Object.create(createNodeHost(wordCounter), { results: { value: results } });
}

export function previewOf(input, engine = exact(), host = emptyHost()) {
  const traffic = prepareTraffic(transcriptOf(input), engine);
  return new Preview(traffic, { host, config: {}, file: undefined, folder: undefined });
}

import { Catalogue, type CatalogueOptions } from './providers/catalogue';
import { TokenMeter } from './providers/meter';
import type { TextCounter } from './providers/text-counter';

/** What every analysis needs. Keep one across edits: its meter remembers what it has counted. */
export interface Engine {
  readonly catalogue: Catalogue;
  readonly meter: TokenMeter;
}

export function createEngine(counter: TextCounter, options?: CatalogueOptions, todayMs?: number): Engine {
  return { catalogue: new Catalogue(options, todayMs), meter: new TokenMeter(counter) };
}

import { type Analysis, Catalogue, type Config, type Engine, type Finding, TokenMeter } from '../../core';
import type { Session } from '../../preview/session';
import type { Host } from '../../service/host';
import type { HoverText } from './api';
import { GrowingText } from './growing-text';

export interface OpenFile {
  readonly text: GrowingText;
  /** Each file has its own, so that what it has counted goes when the file does. */
  readonly meter: TokenMeter;
  baseline?: { readonly text: string; analysed?: { readonly key: string; readonly analysis: Analysis | undefined } };
  checked?: {
    readonly analysis: Analysis;
    readonly findings: readonly Finding[];
    hover?: (offset: number) => HoverText | undefined;
  };
  session?: Session;
}

export class OpenFiles {
  private readonly byUri = new Map<string, OpenFile>();

  constructor(readonly host: Host) {}

  open(uri: string): OpenFile {
    const file = this.byUri.get(uri) ?? { text: new GrowingText(), meter: new TokenMeter(this.host.counter) };
    this.byUri.set(uri, file);
    return file;
  }

  find(uri: string): OpenFile | undefined {
    return this.byUri.get(uri);
  }

  close(uri: string): void {
    this.byUri.delete(uri);
  }
}

export function engineOf(config: Config, meter: TokenMeter): Engine {
  return { catalogue: new Catalogue(config), meter };
}

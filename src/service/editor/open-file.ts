import type { Config } from '../../core/config/config';
import { TokenMeter } from '../../core/providers/meter';
import { Catalogue } from '../../core/providers/catalogue';
import type { Linting } from '../../core/rules/lint';
import { type Analysis, GrowingAnalysis } from '../../core/stepper/analyze';
import { contentOf } from '../../core/stepper/copies';
import type { Transcript } from '../../core/transcript';
import type { Host } from '../host';
import { Preview } from '../preview/preview';
import type { OpenSource } from '../source/open-source';
import { ALONE, type Placing, placingOnDisk } from '../traffic/neighbours';
import { GrowingText } from './growing-text';
import type { FileContext, HoverText } from './views';

/** A file that is open in the editor or the preview, with what has been worked out about it. */
export class OpenFile {
  readonly text = new GrowingText();
  baseline?: { readonly text: string; analysed?: { readonly key: string; readonly analysis: Analysis | undefined } };
  checked?: Linting & { hover?: (offset: number) => HoverText | undefined };
  preview?: Preview;
  source?: OpenSource;
  /** Set if this is no file, but the formatted view of one record of a file. */
  record?: { readonly hoverAt: (offset: number) => HoverText | undefined };
  /** Each file has its own, so that what it has counted goes when the file does. */
  private readonly meter: TokenMeter;
  private readonly growing = new Map<string, { configKey: string; analysis: GrowingAnalysis }>();
  private readonly placings = new Map<string, { key: string; place: Placing }>();
  private lastJob: Promise<unknown> = Promise.resolve();

  constructor(readonly host: Host) {
    this.meter = new TokenMeter(host.counter);
  }

  /** Kept until the configuration changes, so that a log that grows costs only its new calls. */
  analysisFor(purpose: 'check' | 'preview', config: Config): GrowingAnalysis {
    const configKey = JSON.stringify(config);
    const kept = this.growing.get(purpose);
    if (kept?.configKey === configKey) return kept.analysis;
    const analysis = new GrowingAnalysis({ catalogue: new Catalogue(config, this.host.nowMs()), meter: this.meter });
    this.growing.set(purpose, { configKey, analysis });
    return analysis;
  }

  /** The text as a transcript, with what the logs beside it show. They are read again only if it opens differently. */
  async read(purpose: 'check' | 'preview', { name, isPrompt, isSaved }: FileContext): Promise<Transcript> {
    // The preview goes on showing one version while it reads the next.
    const transcript = purpose === 'check' ? this.text.reread(name, isPrompt) : this.text.read(name, isPrompt);
    const [first] = transcript.calls;
    if (!isSaved || !first) return transcript;
    const key = `${name} ${first.timeMs ?? contentOf(first)}`;
    if (this.placings.get(purpose)?.key !== key) {
      // A neighbour that cannot be read must not cost this file its own answers.
      const place = await placingOnDisk(this.host, name, transcript, purpose === 'preview').catch(() => ALONE);
      this.placings.set(purpose, { key, place });
    }
    return this.placings.get(purpose)?.place(transcript) ?? transcript;
  }

  /** Runs jobs in the order asked, so that a hover that follows an edit is about the edited text. */
  inTurn<Result>(job: () => Result | Promise<Result>): Promise<Result> {
    const result = this.lastJob.then(job);
    this.lastJob = result.then(
      () => undefined,
      () => undefined,
    );
    return result;
  }
}

export class OpenFiles {
  private readonly byUri = new Map<string, OpenFile>();

  constructor(readonly host: Host) {}

  open(uri: string): OpenFile {
    const file = this.byUri.get(uri) ?? new OpenFile(this.host);
    this.byUri.set(uri, file);
    return file;
  }

  /** A file that is not open gives an empty one, which is not kept. */
  find(uri: string): OpenFile {
    return this.byUri.get(uri) ?? new OpenFile(this.host);
  }

  close(uri: string): void {
    this.byUri.delete(uri);
  }
}

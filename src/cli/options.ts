import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  CACHING_MODES,
  type CachingMode,
  Catalogue,
  type CounterMethod,
  type Engine,
  prepareRecording,
  type Recording,
  type Scenario,
  TokenMeter,
  type Ttl,
} from '../core';
import { loadCounter } from '../node/counter';
import { type Project, Projects } from '../node/project';
import { ResultStore } from '../node/result-store';
import { inFile, readTranscriptFile } from '../node/transcript-file';

export interface CommonOptions {
  readonly json?: true;
  readonly model?: string;
  readonly caching: CachingMode;
  readonly ttl?: Ttl;
  readonly counter?: CounterMethod;
  readonly config?: string;
}

export function withCommonOptions(command: Command): Command {
  return command
    .option('--json', 'print one JSON document')
    .option('--config <file>', 'use this configuration, not the nearest one above each file')
    .option('--model <id>', 'count and price as if sent to this model')
    .addOption(new Option('--caching <mode>', 'where the breakpoints go').choices(CACHING_MODES).default('as-written'))
    .addOption(new Option('--ttl <lifetime>', 'the lifetime of the breakpoints').choices(['5m', '1h']))
    .addOption(new Option('--counter <method>', 'force a token counter').choices(['vocabulary', 'estimate']));
}

/** What the common options come to. */
export class Setup {
  readonly projects: Projects;
  readonly scenario: Scenario;
  private readonly meter: TokenMeter;
  private store?: ResultStore;

  constructor({ config, counter, model, caching, ttl }: CommonOptions) {
    this.projects = new Projects(config);
    this.scenario = { model, caching: { mode: caching, ttl } };
    this.meter = new TokenMeter(loadCounter(counter));
  }

  get results(): ResultStore {
    return (this.store ??= new ResultStore());
  }

  async for(file: string): Promise<{ project: Project; engine: Engine }> {
    const project = await this.projects.of(file);
    return { project, engine: { catalogue: new Catalogue(project.config), meter: this.meter } };
  }

  async recordingOf(file: string): Promise<Recording> {
    const [{ engine }, transcript] = [await this.for(file), await readTranscriptFile(file)];
    return inFile(file, () => prepareRecording(transcript, engine));
  }
}

export function amount(value: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(value)) throw new InvalidArgumentError('It must be a number, such as 0.9.');
  return Number(value);
}

export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

import {
  type CompareOptions,
  type Config,
  createRenderer,
  defaultSpecs,
  type Engine,
  lastMainIndex,
  parsePolicy,
  type Policy,
  prepareRecording,
  type ProbeBench,
  type Recording,
  type RenderedRequest,
  replay,
  type Replay,
  type Results,
  shapeOf,
  type Subject,
  type Transcript,
} from '../core';
import type { PreviewScenario, Selection } from '../protocol';
import { loadProbeBench, readPolicyFiles } from '../service/files/replay-inputs';
import type { Files } from '../service/host';
import { isAsRecorded } from './as-recorded';

export interface Surroundings {
  readonly engine: Engine;
  readonly config: Config;
  readonly results: Results;
  readonly files: Files;
  /** Undefined for text that has not been saved. */
  readonly file: string | undefined;
  /** What the files that a policy names are relative to; undefined where none may be read. */
  readonly folder: string | undefined;
}

/** One version of a transcript in the preview. It keeps the latest answer of each kind, since views ask in bursts. */
export class Session {
  readonly recording: Recording;
  readonly lastIndex: number;
  private readonly latest = new Map<string, { key: string; value: unknown }>();

  constructor(
    readonly transcript: Transcript,
    readonly surroundings: Surroundings,
  ) {
    this.recording = prepareRecording(transcript, surroundings.engine);
    this.lastIndex = lastMainIndex(this.recording);
    if (this.lastIndex < 0) throw new Error('This log holds no request yet.');
  }

  remember<Value>(kind: string, params: unknown, compute: () => Value): Value {
    const key = JSON.stringify([params, this.surroundings.results.texts.size]);
    if (this.latest.get(kind)?.key !== key) this.latest.set(kind, { key, value: compute() });
    return this.latest.get(kind)?.value as Value;
  }

  bench(): Promise<ProbeBench> {
    return this.remember('bench', null, () =>
      loadProbeBench(this.surroundings.files, this.surroundings.file, this.recording),
    );
  }

  suggestedSpecs(): string[] {
    return this.remember('specs', null, () => defaultSpecs(shapeOf(this.recording)));
  }

  /** The suggested ones, the user's named ones and `others`. Of two spellings of one policy, the later stays. */
  policies(...others: readonly string[]): Policy[] {
    const named = this.surroundings.config.policies ?? {};
    const all = [...this.suggestedSpecs(), ...Object.keys(named), ...others].map((spec) => parsePolicy(spec, named));
    const keyOf = ({ steps }: Policy): string =>
      JSON.stringify(steps.map(({ definition, values }) => [definition.name, values]));
    return [...new Map(all.map((policy) => [keyOf(policy), policy])).values()];
  }

  async options({ model, caching, ttl }: PreviewScenario, policies: readonly Policy[]): Promise<CompareOptions> {
    const { results, folder } = this.surroundings;
    const files = folder === undefined ? undefined : await readPolicyFiles(this.surroundings.files, policies, folder);
    return { model, caching: { mode: caching, ttl }, files, written: results.texts, latenciesMs: results.latenciesMs };
  }

  async subject(scenario: PreviewScenario): Promise<Subject> {
    const { config, results } = this.surroundings;
    const policy = parsePolicy(scenario.spec, config.policies);
    return { recording: this.recording, policy, results, options: await this.options(scenario, [policy]) };
  }

  async replay(scenario: PreviewScenario): Promise<Replay> {
    const { policy, options } = await this.subject(scenario);
    const kind = isAsRecorded(scenario) ? 'baseline' : 'replay';
    return this.remember(kind, [scenario, [...(options.files ?? [])]], () => replay(this.recording, policy, options));
  }

  async render({ scenario, index }: Selection): Promise<RenderedRequest & { index: number; run: Replay }> {
    const run = await this.replay(scenario);
    const render = this.remember('renderer', [scenario, [...(run.options.files ?? [])]], () =>
      createRenderer(this.recording, run.policy, run.options),
    );
    const shown = index !== undefined && index < run.steps.length ? index : this.lastIndex;
    return { ...render(shown), index: shown, run };
  }
}

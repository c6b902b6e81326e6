import type { Config } from '../../core/config/config';
import { newestStep } from '../../core/stepper/countdown';
import { type Totals, totalsOf } from '../../core/stepper/totals';
import { defaultSpecs, historyProfileOf } from '../../core/replay/compare/candidates';
import type { CompareOptions } from '../../core/replay/compare/compare';
import { ProbeBench } from '../../core/replay/recall/recall';
import { type Traffic } from '../../core/traffic/traffic';
import { createRenderer, type RenderedRequest } from '../../core/replay/render';
import { type Replay, replayInSteps, type ReplayOptions } from '../../core/replay/replay';
import type { Subject } from '../../core/online/job';
import { parsePolicy, type Policy } from '../../core/policies/spec';
import type { Model } from '../../core/providers/model';
import type { Step } from '../../core/stepper/step';
import type { Transcript } from '../../core/transcript';
import { isUsageOnly } from '../../core/transcript/known';
import type { Work } from '../../core/work';
import { drive, shareWork } from '../drive';
import { loadOwnProbes, readPolicyFiles } from '../files/replay-inputs';
import type { Host } from '../host';
import { paidTextsOf } from '../samples';
import type { Watch } from '../watch';
import { isAsRecorded, isBase } from './as-recorded';
import { conversationViewsOf } from './conversations';
import type { PreviewScenario, Selection } from './questions';
import type { ConversationView } from './views';

export interface Surroundings {
  readonly host: Host;
  readonly config: Config;
  /** Undefined for text that has not been saved. */
  readonly file: string | undefined;
  /** What the files that a policy names are relative to; undefined where none may be read. */
  readonly folder: string | undefined;
}

const CANNOT_BE_REPLAYED =
  'This log shows usage but not the text that was sent, so it cannot be replayed. Record whole requests to get advice.';

export class NoRequestYet extends Error {
  constructor() {
    super('This log holds no request yet.');
  }
}

/** One version of a transcript in the preview. It keeps the latest answer of each kind, since views ask in bursts. */
export class Preview {
  readonly host: Host;
  readonly conversations: readonly ConversationView[];
  /** The newest request: of the main conversation, if the log has one. */
  readonly lastIndex: number;
  /** Why no change can be replayed on this log, if none can. */
  readonly refusal: string | undefined;
  private readonly latest = new Map<string, { key: string; value: unknown }>();

  constructor(
    readonly traffic: Traffic,
    readonly surroundings: Surroundings,
    /** As it was read. The traffic makes a series of a single body, and leaves out nested calls. */
    readonly transcript: Transcript = traffic.analysis.transcript,
  ) {
    this.host = surroundings.host;
    this.conversations = conversationViewsOf(traffic.analysis.steps);
    const newestIndex = newestStep(traffic.analysis.steps)?.index;
    if (newestIndex === undefined) throw new NoRequestYet();
    this.lastIndex = newestIndex;
    this.refusal = isUsageOnly(traffic.recorded) ? CANNOT_BE_REPLAYED : undefined;
  }

  /** For whatever tries a change on the log. */
  demandReplayable(): void {
    if (this.refusal) throw new Error(this.refusal);
  }

  /** Of the file as recorded. */
  get totals(): Totals {
    return this.remember('totals', null, () => totalsOf(this.traffic.analysis.steps));
  }

  remember<Value>(kind: string, params: unknown, compute: () => Value): Value {
    const key = JSON.stringify([params, this.host.results.texts.size]);
    if (this.latest.get(kind)?.key !== key) this.latest.set(kind, { key, value: compute() });
    return this.latest.get(kind)?.value as Value;
  }

  /** Like `remember`, for a long job. If it is cancelled, whoever asks next goes on from there. */
  rememberWork<Value>(kind: string, params: unknown, start: () => Work<Value>, watch: Watch): Promise<Value> {
    return drive(this.remember(kind, params, () => shareWork(start()))(), this.host, watch);
  }

  async bench({ signal }: Watch = {}): Promise<ProbeBench> {
    const own = await this.remember('probes', null, () =>
      loadOwnProbes(this.host.files, this.surroundings.file, this.traffic.recorded),
    );
    return this.rememberWork('bench', null, () => ProbeBench.of(this.traffic, own), { signal });
  }

  async suggestedSpecs(model: string | undefined, { signal }: Watch): Promise<string[]> {
    return defaultSpecs(
      await this.rememberWork('profile', model, () => historyProfileOf([this.traffic], { model }), { signal }),
    );
  }

  /** The suggested ones, the user's named ones, `others` and the chosen one. Of two spellings of one, the later stays. */
  async policies(
    { spec: chosen, model }: PreviewScenario,
    watch: Watch,
    others: readonly string[] = [],
  ): Promise<Policy[]> {
    const named = this.surroundings.config.policies ?? {};
    const specs = [...(await this.suggestedSpecs(model, watch)), ...Object.keys(named), ...others, chosen];
    const { recorded, untrimmed } = this.traffic;
    // Where the client trimmed nothing, a policy does the same on top of the recorded history as on the whole one.
    const isWhole = recorded.every(({ request }, index) => request.history === untrimmed[index]?.request.history);
    const keyOf = ({ steps }: Policy): string =>
      JSON.stringify(
        steps
          .filter(({ definition }, index) => !(isWhole && index === 0 && definition.name === 'as-recorded'))
          .map(({ definition, values }) => [definition.name, values]),
      );
    return [
      ...new Map(specs.map((spec) => parsePolicy(spec, named)).map((policy) => [keyOf(policy), policy])).values(),
    ];
  }

  /** The chosen model; without one, that of the latest call of the main conversation that can be simulated. */
  modelOf({ model }: Pick<PreviewScenario, 'model'>): Model {
    const { engine, analysis, main } = this.traffic;
    if (model !== undefined) return engine.catalogue.resolve(model);
    const { steps } = analysis;
    const simulated =
      steps[main.findLast((index) => steps[index]?.predicted) ?? steps.findLastIndex(({ predicted }) => predicted)];
    return (simulated ?? (steps[this.lastIndex] as Step)).model;
  }

  async options({ model, caching, ttl }: PreviewScenario, policies: readonly Policy[]): Promise<CompareOptions> {
    const { host, folder } = this.surroundings;
    const files = folder === undefined ? undefined : await readPolicyFiles(host.files, policies, folder);
    return { model, caching: { mode: caching, ttl }, files, ...paidTextsOf(host) };
  }

  async subject(scenario: PreviewScenario): Promise<Subject> {
    if (!isAsRecorded(scenario)) this.demandReplayable();
    const policy = parsePolicy(scenario.spec, this.surroundings.config.policies);
    const options = await this.options(scenario, [policy]);
    return { traffic: this.traffic, policy, results: this.host.results, options };
  }

  async replay(scenario: PreviewScenario, watch: Watch): Promise<Replay> {
    const { policy, options } = await this.subject(scenario);
    const kind = isAsRecorded(scenario) ? 'as recorded' : isBase(scenario) ? 'base' : 'replay';
    return this.rememberWork(kind, keyOf(scenario, options), () => replayInSteps(this.traffic, policy, options), watch);
  }

  shownIndex(wanted: number | undefined): number {
    return wanted !== undefined && wanted < this.traffic.recorded.length ? wanted : this.lastIndex;
  }

  async render(
    { scenario, index }: Selection,
    watch: Watch,
  ): Promise<RenderedRequest & { index: number; run: Replay }> {
    const run = await this.replay(scenario, watch);
    const render = this.remember('renderer', keyOf(scenario, run.options), () =>
      createRenderer(this.traffic, run.policy, run.options),
    );
    const shown = this.shownIndex(index);
    return { ...render(shown), index: shown, run };
  }
}

function keyOf({ spec, model, caching, ttl }: PreviewScenario, { files }: ReplayOptions): unknown {
  return [spec, model, caching, ttl, [...(files ?? [])]];
}

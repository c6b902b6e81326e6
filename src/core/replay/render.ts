import { remembered } from '../remembered';
import { TemplateMatcher } from '../templates/match';
import type { Step } from '../stepper/step';
import type { Engine } from '../engine';
import { createSystemMessageDemotion } from '../policies/keep-valid';
import { type Draft, type PolicyInputs, withNote } from '../policies/policy';
import { createPolicyRun } from '../policies/run';
import { type Policy, fingerprintsOf, startsFromRecorded } from '../policies/spec';
import { asShippedInThreads } from '../policies/threaded';
import type { Layout } from '../providers/layout';
import type { ClearingCadence } from '../providers/provider';
import { createLayOut } from '../providers/registry';
import { createRetargeting, type Scenario } from '../stepper/scenario';
import { AS_WRITTEN, type Call, callWithRequest, createCaching, type Hash, perThread } from '../transcript';
import type { Traffic } from '../traffic/traffic';
import { usesThreads } from './sender';

export interface RenderOptions extends Scenario, PolicyInputs {
  readonly clearing?: ClearingCadence;
}

export interface RenderedCall {
  /** What the policy was given. */
  readonly original: Call;
  /** What would be sent. */
  readonly call: Call;
  readonly draft: Draft;
}

export interface RenderedRequest extends RenderedCall {
  readonly layout: Layout;
}

/** Every replay of the same calls has the same. */
const pauses = new WeakMap<readonly Call[], Map<Hash, number>>();

/** Applies a policy to calls by index. Rendering them in order costs only what changes from one to the next. */
export function createCallRenderer(
  traffic: Traffic,
  policy: Policy,
  options: RenderOptions,
): (index: number) => RenderedCall {
  const calls = keepsOwnTrimming(traffic, policy, options) ? traffic.recorded : traffic.untrimmed;
  const shipped = usesThreads(traffic) ? asShippedInThreads(policy, traffic.recorded) : policy;
  const render = createPolicyRenderer(traffic.engine, shipped, {
    ...options,
    pausesMs: remembered(pauses, calls, () => pausesOf(traffic, calls)),
    calls: traffic.recorded,
  });
  const isRestored = createRestoring(policy);
  return (index) => {
    const recorded = traffic.recorded[index];
    const original = recorded && (isRestored(recorded) ? calls[index] : recorded);
    if (!original)
      throw new RangeError(`There is no request ${index}: they are numbered from 0 to ${calls.length - 1}.`);
    return render(original);
  };
}

/** A step that ends one template's own trimming leaves that of the others as it is. */
export function createRestoring({ steps }: Policy): (call: Call) => boolean {
  const scopes = steps.filter(({ definition }) => definition.kind === 'source').map(fingerprintsOf);
  if (scopes.length === 0 || scopes.some(({ length }) => length === 0)) return () => true;
  const matcher = new TemplateMatcher(scopes.flat());
  return ({ request }) => matcher.match(request) !== undefined;
}

/** Applies a policy to the calls that it is given, one at a time. */
export function createPolicyRenderer(
  engine: Engine,
  policy: Policy,
  options: RenderOptions,
): (original: Call) => RenderedCall {
  const retarget = createRetargeting(options.model, engine.catalogue);
  const run = createPolicyRun(policy, engine, options);
  const target = options.model === undefined ? undefined : engine.catalogue.resolve(options.model);
  const fitter = target && perThread(() => createSystemMessageDemotion(target));
  const mark = createCaching(options.caching ?? AS_WRITTEN);
  return (original) => {
    const moved = retarget(original);
    const edited = run(moved);
    const fitted = fitter?.(original)(edited) ?? edited;
    const draft = moved.carryOverNotes?.reduce(withNote, fitted) ?? fitted;
    const call = mark(draft.request === original.request ? original : callWithRequest(original, draft.request));
    return { original, draft, call };
  };
}

/** Whether the policy builds on the requests as the client trimmed them. */
export function keepsOwnTrimming(
  { engine, analysis, untrimmed, order }: Traffic,
  policy: Policy,
  { model }: Scenario,
): boolean {
  if (startsFromRecorded(policy)) return true;
  const target = model === undefined ? undefined : engine.catalogue.resolve(model);
  const subjects = order.map((index) => ({
    model: target ?? (analysis.steps[index] as Step).model,
    history: untrimmed[index]?.request.history ?? null,
  }));
  return startsFromRecorded(policy, subjects);
}

function pausesOf({ analysis, order }: Traffic, calls: readonly Call[]): Map<Hash, number> {
  const pausesMs = new Map<Hash, number>();
  for (const index of order)
    notePause(pausesMs, calls[index] as Call, calls[analysis.steps[index]?.link?.parentIndex ?? -1]?.timeMs ?? null);
  return pausesMs;
}

/** Notes how long after its parent a history was first sent. */
export function notePause(
  pausesMs: Map<Hash, number>,
  { timeMs, request: { history } }: Call,
  parentMs: number | null,
): void {
  if (history && timeMs !== null && parentMs !== null && !pausesMs.has(history.hash))
    pausesMs.set(history.hash, timeMs - parentMs);
}

/** The same, with each request laid out. */
export function createRenderer(
  traffic: Traffic,
  policy: Policy,
  options: RenderOptions = {},
): (index: number) => RenderedRequest {
  const [render, layOut] = [
    createCallRenderer(traffic, policy, options),
    createLayOut(traffic.engine, options.clearing),
  ];
  return (index) => {
    const { original, call, draft } = render(index);
    return { original, call, draft, layout: layOut(call) };
  };
}

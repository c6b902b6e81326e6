import type { Engine } from '../engine';
import type { Model } from '../providers/model';
import { providerOf } from '../providers/registry';
import { type Call, perThread } from '../transcript';
import { createGuard } from './guard';
import { createSystemMessageRepair, createThinkingRemoval } from './keep-valid';
import {
  type Draft,
  draftOf,
  type PolicyContext,
  type PolicyInputs,
  type Stage,
  withNote,
  type PolicyStep,
} from './policy';
import { createScoped } from './scope';
import type { Policy } from './spec';

/** Applies a policy and then the guard. Given a conversation's requests in order, each costs only what changed. */
export function createPolicyRun(policy: Policy, engine: Engine, inputs: PolicyInputs = {}): (call: Call) => Draft {
  const stageFor = perThread(() => new Map<Model, Stage>());
  const createGuarded = (model: Model): Stage =>
    createGuard(model, () => createStages(policy, { ...inputs, engine, model }));
  return (call) => {
    const { request } = call;
    const model = engine.catalogue.resolve(request.model, request.profile);
    const stages = stageFor(call);
    let stage = stages.get(model);
    if (!stage) stages.set(model, (stage = createGuarded(model)));
    return stage(draftOf(call));
  };
}

function createStages({ steps }: Policy, context: PolicyContext): Stage {
  return createScoped(
    steps,
    steps.map((step) => createStage(step, context)),
    context.isLive,
  );
}

function createStage({ definition, values }: PolicyStep, context: PolicyContext): Stage {
  if (context.isLive && definition.kind === 'habit')
    throw new Error(`${definition.name} is something to do around the requests, so a policy cannot apply it.`);
  const stage = definition.create(values, context);
  if (definition.kind === 'repair') return stage;
  const removeThinking = createThinkingRemoval(context.model);
  const repair = createSystemMessageRepair();
  const editsHistory = definition.editsHistory(values);
  return (before) => {
    const draft = stage(before);
    if (draft.request === before.request) return draft;
    // Only the policies that Anthropic's server carries out need a beta.
    if (draft.request.betas.length > before.request.betas.length && !providerOf(context.model).usesMessagesApi)
      return withNote(
        before,
        `${definition.name} is done by Anthropic's API, so it is left out on ${context.model.name}.`,
      );
    // A text that a model writes for us may be written anew, or not in time, so earlier requests may have had another.
    const addsWrittenText = draft.calls.findLastIndex(({ purpose }) => purpose !== 'compaction') >= before.calls.length;
    return repair(editsHistory || addsWrittenText ? removeThinking(before.request, draft) : draft);
  };
}

import type { Engine } from '../engine';
import type { Model } from '../providers/model';
import { providerOf } from '../providers/registry';
import { remembered } from '../remembered';
import { type Call, perThread } from '../transcript';
import { createSystemMessageRepair, createThinkingRemoval } from './keep-valid';
import { type Draft, type PolicyContext, type PolicyInputs, type Stage, withNote } from './policy';
import type { Policy, PolicyStep } from './spec';

/** Applies a policy to requests. Given a conversation's requests in order, each costs only what changed. */
export function createPolicyRun(policy: Policy, engine: Engine, inputs: PolicyInputs = {}): (call: Call) => Draft {
  const stagesFor = perThread(() => new Map<Model, Stage[]>());
  return (call) => {
    const { request } = call;
    const model = engine.catalogue.resolve(request.model, request.profile);
    const stages = remembered(stagesFor(call), model, () =>
      policy.steps.map((step) => createStage(step, { ...inputs, engine, model })),
    );
    const start: Draft = { request, original: call, notes: [], calls: [] };
    return stages.reduce((draft, stage) => stage(draft), start);
  };
}

function createStage({ definition, values }: PolicyStep, context: PolicyContext): Stage {
  if (context.isLive && definition.kind === 'habit')
    throw new Error(`${definition.name} is something to do around the requests, so a policy cannot apply it.`);
  const stage = definition.create(values, context);
  if (definition.kind === 'repair') return stage;
  const removeThinking = definition.editsHistory(values) ? createThinkingRemoval(context.model) : undefined;
  const repair = createSystemMessageRepair();
  return (before) => {
    const draft = stage(before);
    if (draft.request === before.request) return draft;
    // Only the policies that Anthropic's server carries out need a beta.
    if (draft.request.betas.length > before.request.betas.length && !providerOf(context.model).usesMessagesApi)
      return withNote(
        before,
        `${definition.name} is done by Anthropic's API, so it is left out on ${context.model.name}.`,
      );
    return repair(removeThinking?.(before.request, draft) ?? draft);
  };
}

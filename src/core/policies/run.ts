import type { Engine } from '../engine';
import type { Model } from '../providers/model';
import { perThread, type Request } from '../transcript';
import { createSystemMessageRepair, createThinkingRemoval } from './keep-valid';
import type { Draft, PolicyContext, PolicyInputs, Stage } from './policy';
import type { Policy, PolicyStep } from './spec';

/** Applies a policy to requests. Given a conversation's requests in order, each costs only what changed. */
export function createPolicyRun(
  policy: Policy,
  engine: Engine,
  inputs: PolicyInputs = {},
): (request: Request) => Draft {
  const stagesFor = perThread(() => new Map<Model, Stage[]>());
  return (request) => {
    const model = engine.catalogue.resolve(request.model);
    const byModel = stagesFor(request);
    const stages = byModel.get(model) ?? policy.steps.map((step) => createStage(step, { ...inputs, engine, model }));
    byModel.set(model, stages);
    const start: Draft = { request, original: request.history, notes: [], calls: [] };
    return stages.reduce((draft, stage) => stage(draft), start);
  };
}

function createStage({ definition, values }: PolicyStep, context: PolicyContext): Stage {
  const stage = definition.create(values, context);
  const removeThinking = definition.editsHistory(values) ? createThinkingRemoval(context.model) : undefined;
  const repair = createSystemMessageRepair();
  return (before) => {
    const draft = stage(before);
    if (draft.request === before.request) return draft;
    return repair(removeThinking?.(before.request, draft) ?? draft);
  };
}

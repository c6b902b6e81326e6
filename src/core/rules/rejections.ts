import type { Engine } from '../engine';
import { providerOf } from '../providers/registry';
import { readBody } from '../readers/dialects/messages-body';
import { lint } from './lint';
import { analyze } from '../stepper/analyze';
import { type Call, renderBody, unsentCall } from '../transcript';

/** Why the API would reject a rendered request, as sentences: the errors that `lint` finds in its body. */
export function rejectionsOf(call: Call, engine: Engine): string[] {
  const { request } = call;
  if (!providerOf(engine.catalogue.resolve(request.model, request.profile)).usesMessagesApi) return [];
  const sent = { ...unsentCall({ ...readBody(renderBody(request)), betas: request.betas }), endpoint: call.endpoint };
  const analysis = analyze({ format: 'anthropic-messages', kind: 'body', calls: [sent], problems: [] }, engine);
  return lint(analysis)
    .filter(({ severity }) => severity === 'error')
    .map(({ rule, message }) => `The API would reject the request (${rule}): ${message}`);
}

import type { Engine } from '../engine';
import { readTranscript } from '../readers/read-transcript';
import { contextOf, errorsIn } from '../rules/context';
import { analyze } from '../stepper/analyze';
import { asString, without } from '../transcript';
import type { ApiCall } from './job';

/** A call that is known to pass every rule for what the API rejects. */
export interface Sendable {
  readonly call: ApiCall;
  readonly tokens: number;
}

/** Settings that a call can do without, where its model does not take them as they are. */
const OPTIONAL_PARAMS = new Set(['thinking', 'context_management', 'cache_control']);

/** Lints the very body that would be sent. Throws if the API would reject it. */
export function sendable({ body, betas }: ApiCall, engine: Engine): Sendable {
  const analysis = analyze(readTranscript(JSON.stringify({ ...body, betas })), engine);
  const [fault] = [...errorsIn(contextOf(analysis)).values()].flat();
  if (!fault) return { call: { body, betas }, tokens: analysis.steps[0]?.layout.totalTokens ?? 0 };
  const param = asString(fault.path[0]) ?? '';
  if (OPTIONAL_PARAMS.has(param) && param in body) return sendable({ body: without(body, param), betas }, engine);
  throw new Error(`The API would reject this call, so it was not sent. ${fault.message}`, { cause: fault.message });
}

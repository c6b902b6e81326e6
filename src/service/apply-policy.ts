import { createEngine } from '../core/engine';
import { THINKING_ALLOWANCE_TOKENS } from '../core/online/write';
import { createPolicyRun } from '../core/policies/run';
import { parsePolicy } from '../core/policies/spec';
import { holdsPlaceholder, promptFor } from '../core/policies/written-text';
import type { TextCounter } from '../core/providers/text-counter';
import { readBody } from '../core/readers/dialects/messages-body';
import { type JsonObject, renderBody, unsentCall } from '../core/transcript';

export interface AppliedPolicy {
  /** The fields of the body that a policy may change. */
  readonly changes: JsonObject;
  readonly betas: string[];
  readonly notes: string[];
  /** False while the body would hold a placeholder. */
  readonly isReady: boolean;
  /** The first summary or state block that a model has yet to write. */
  readonly unwritten?: {
    readonly key: string;
    readonly request: () => { model: string; prompt: string; maxTokens: number };
  };
}

export type ApplyPolicy = (
  body: object,
  spec: string,
  texts: { readonly files: ReadonlyMap<string, string>; readonly written: ReadonlyMap<string, string> },
) => AppliedPolicy;

const CHANGED_KEYS = ['system', 'messages', 'context_management'];

/** Throws if the spec is not valid. */
export function checkSpec(spec: string): void {
  parsePolicy(spec);
}

/** What should an application send in place of this body? The function remembers what it has counted. */
export function createApplyPolicy(counter: TextCounter): ApplyPolicy {
  const engine = createEngine(counter);
  return (body, spec, { files, written }) => {
    const run = createPolicyRun(parsePolicy(spec), engine, { files, written, isLive: true });
    // As the SDK would send it: without undefined fields or class instances.
    const { request, notes, calls } = run(unsentCall(readBody(JSON.parse(JSON.stringify(body)) as JsonObject)));
    const call = calls.find(({ isPlaceholder }) => isPlaceholder);
    return {
      changes: Object.fromEntries(Object.entries(renderBody(request)).filter(([key]) => CHANGED_KEYS.includes(key))),
      betas: [...request.betas],
      notes: [...notes],
      isReady: !call || !holdsPlaceholder(request),
      unwritten: call && {
        key: call.key,
        request: () => ({
          model: call.model,
          prompt: promptFor(call, written),
          maxTokens: call.outputTokens + THINKING_ALLOWANCE_TOKENS,
        }),
      },
    };
  };
}

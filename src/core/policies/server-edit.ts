import { asArray, asObject, type JsonObject, type Request } from '../transcript';
import type { Draft } from './policy';

export function withBeta(request: Request, beta: string): Request {
  return request.betas.includes(beta) ? request : { ...request, betas: [...request.betas, beta] };
}

/** Sets one entry of `context_management.edits`, in place of any of the same type. */
export function withContextEdit(draft: Draft, edit: JsonObject, beta = 'context-management-2025-06-27'): Draft {
  const { params } = draft.request;
  const others = asArray(asObject(params.context_management).edits).filter(
    (other) => asObject(other).type !== edit.type,
  );
  // The API wants the clearing of thinking listed first.
  const edits = String(edit.type).startsWith('clear_thinking') ? [edit, ...others] : [...others, edit];
  return {
    ...draft,
    request: withBeta({ ...draft.request, params: { ...params, context_management: { edits } } }, beta),
  };
}

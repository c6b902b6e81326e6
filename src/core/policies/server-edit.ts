import { asArray, asObject, changedRequest, type JsonObject, type Request } from '../transcript';
import { draftWithRequest, type Stage } from './policy';

export function withBeta(request: Request, beta: string): Request {
  return request.betas.includes(beta) ? request : changedRequest(request, { betas: [...request.betas, beta] });
}

/** Sets one entry of `context_management.edits`, in place of any of the same type. */
export function createContextEdit(edit: JsonObject, beta = 'context-management-2025-06-27'): Stage {
  // Requests that shared their parameters go on sharing them, which spares the guard and the layout most of their work.
  let latest: { given: JsonObject; params: JsonObject } | undefined;
  return (draft) => {
    const given = draft.request.params;
    if (latest?.given !== given) latest = { given, params: withEdit(given, edit) };
    return draftWithRequest(draft, withBeta(changedRequest(draft.request, { params: latest.params }), beta));
  };
}

function withEdit(params: JsonObject, edit: JsonObject): JsonObject {
  const others = asArray(asObject(params.context_management).edits).filter(
    (other) => asObject(other).type !== edit.type,
  );
  // The API wants the clearing of thinking listed first.
  const edits = String(edit.type).startsWith('clear_thinking') ? [edit, ...others] : [...others, edit];
  return { ...params, context_management: { edits } };
}

import type { Model } from '../providers/model';
import { providerOf } from '../providers/registry';
import type { Request } from '../transcript';
import { changedDraft, type Stage, withNote } from './policy';
import { createSignatures } from './signatures';

const LESS_THINKING_NOTE =
  'Thinking that was signed for a request that the policy had changed is left out, since the API would reject it.';

/**
 * The last check of a policy's work on one conversation. A changed request goes out only if it has no fault that it
 * did not come with, and its thinking still follows what it was signed for. The verdict depends on the request alone.
 */
export function createGuard(model: Model, createPolicy: () => Stage): Stage {
  const apply = createPolicy();
  const provider = providerOf(model);
  // Each remembers the history that it saw last.
  const [faultsOfChanged, faultsOfGiven] = [provider.createFaultFinder(model), provider.createFaultFinder(model)];
  const signatures = createSignatures(model, createPolicy);

  function refusalOf(given: Request, changed: Request): string | undefined {
    const fault = faultsOfChanged(changed).find((each) => !faultsOfGiven(given).includes(each));
    if (fault) return `The API would reject the changed request: ${fault}`;
    return signatures.holdFor(given, changed)
      ? undefined
      : `${model.name} ties thinking to all that came before it, and the policy would change that.`;
  }

  return (start) => {
    const draft = apply(start);
    if (draft.request === start.request) return draft;
    const fallback = (): Request => signatures.fallbackFor(start.request);
    const refusal = refusalOf(start.request, draft.request);
    if (refusal === undefined) return changedDraft(draft, { fallback });
    const refused = changedDraft(start, { request: fallback(), refusal, notes: [refusal] });
    return refused.request === start.request ? refused : withNote(refused, LESS_THINKING_NOTE);
  };
}

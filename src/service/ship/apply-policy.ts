import { createEngine, type Engine } from '../../core/engine';
import type { SideCall } from '../../core/policies/policy';
import { librarySpecOf, parseRecipe } from '../../core/policies/recipe';
import { createPolicyRun } from '../../core/policies/run';
import { filesOf, parsePolicy } from '../../core/policies/spec';
import type { TextCounter } from '../../core/providers/text-counter';
import { asArray, type JsonObject, renderBody, type Request, unsentCall } from '../../core/transcript';
import { Conversations } from './conversations';
import { checkIsMessagesBody } from './foreign-body';
import {
  asWritingBody,
  coldRequestFor,
  firstUnwritten,
  requestBefore,
  warmRequestFor,
  type WriteRequest,
} from './side-request';

export interface AppliedPolicy {
  readonly body: JsonObject;
  readonly betas: string[];
  readonly notes: string[];
  /** The first summary or state block that a model has yet to write. */
  readonly unwritten?: {
    readonly key: string;
    /** The body holds a placeholder, and must not be sent. */
    readonly holdsUp: boolean;
    readonly request: () => WriteRequest;
  };
}

export interface PolicyTexts {
  readonly files: ReadonlyMap<string, string>;
  readonly written: ReadonlyMap<string, string>;
}

/** What should an application send in place of the body that has this text? */
export type ApplyPolicy = (bodyText: string) => AppliedPolicy;

/** The fields of a body that a policy may change. */
export const CHANGED_KEYS = ['tools', 'system', 'messages', 'context_management', 'cache_control'];

/** Returns a function that readies a spec, or throws if it is not valid. All that it readies share their token counts. */
export function createPolicyApplier(counter: TextCounter): (spec: string, texts: PolicyTexts) => ApplyPolicy {
  const engine = createEngine(counter);
  return (spec, texts) => createApplyPolicy(engine, spec, texts);
}

/** What the library applies of a recipe, the files that it needs for that, and whether that is none of its steps. */
export function libraryPartOf(recipeText: string): { spec: string; files: string[]; isAllByHand: boolean } {
  const { steps } = parseRecipe(recipeText);
  const spec = librarySpecOf({ steps });
  const isAllByHand = steps.length > 0 && steps.every(({ appliedBy }) => appliedBy === 'user');
  return { spec, files: filesOf(parsePolicy(spec)), isAllByHand };
}

function createApplyPolicy(engine: Engine, spec: string, { files, written }: PolicyTexts): ApplyPolicy {
  const policy = parsePolicy(spec);
  const createRun = (): ReturnType<typeof createPolicyRun> =>
    createPolicyRun(policy, engine, { files, written, isLive: true });
  const conversations = new Conversations(createRun);

  function writeRequestFor(call: SideCall, body: JsonObject, request: Request): WriteRequest {
    const cold = coldRequestFor(call, written);
    // A cache belongs to one model.
    const isWarm = call.reads === 'conversation' && call.model === engine.catalogue.resolve(request.model).id;
    const before = isWarm ? requestBefore(request) : undefined;
    const warm = before && warmRequestFor(call, createRun()(unsentCall(before)), request);
    return warm
      ? { ...cold, body: asWritingBody(withChanges(body, warm), cold.maxTokens), betas: [...warm.betas] }
      : cold;
  }

  return (bodyText) => {
    const body: unknown = JSON.parse(bodyText);
    checkIsMessagesBody(body);
    const { request, run, forget } = conversations.read(body, bodyText.length);
    const draft = run(unsentCall(request));
    const due = firstUnwritten(draft);
    // A run remembers its placeholders, and would not see the text once it is written.
    if (due) forget();
    return {
      body: withChanges(body, draft.request),
      betas: [...draft.request.betas],
      notes: [...draft.notes],
      unwritten: due && {
        key: due.call.key,
        holdsUp: due.holdsUp,
        request: () => writeRequestFor(due.call, body, request),
      },
    };
  };
}

/** Takes only the fields that a policy may change from `request`, since reading a body drops secrets such as MCP tokens. */
function withChanges(body: JsonObject, request: Request): JsonObject {
  const rendered = renderBody(request);
  const changed: Record<string, unknown> = { ...body };
  for (const key of CHANGED_KEYS) {
    const wasEmpty = body[key] === '' || (Array.isArray(body[key]) && asArray(body[key]).length === 0);
    if (key in rendered) changed[key] = rendered[key];
    else if (!wasEmpty) delete changed[key];
  }
  return changed;
}

import { createEngine, type Engine } from '../../core/engine';
import type { Draft, SideCall } from '../../core/policies/policy';
import { librarySpecOf, parseRecipe } from '../../core/recipes/recipe-file';
import { createPolicyRun } from '../../core/policies/run';
import { filesOf, parsePolicy, type Policy } from '../../core/policies/spec';
import { forNewMessages, threadNoteOf } from '../../core/policies/threaded';
import type { WarmInputs } from '../../core/policies/warm-summary';
import type { TextCounter } from '../../core/providers/text-counter';
import { readBody } from '../../core/readers/dialects/messages-body';
import { asArray, asObject, type JsonObject, renderBody, type Request, unsentCall } from '../../core/transcript';
import { messageOf } from '../errors';
import { Conversations } from './conversations';
import { checkIsMessagesBody } from './foreign-body';
import {
  asWritingBody,
  coldRequestFor,
  firstUnwritten,
  requestBefore,
  warmRequestFor,
  type WritingCall,
} from './side-request';

export interface AppliedPolicy {
  readonly body: JsonObject;
  readonly betas: string[];
  readonly notes: string[];
  /** Why the policy was not applied: the guard's refusal, or what kept a text from being written. */
  readonly failure?: unknown;
  /** The body is the one that was given, so its own text can be sent. */
  readonly isAsGiven?: boolean;
  /** Names the steps that were left out because the request continues a message thread. */
  readonly threadNote?: string;
  /** The first summary or state block that a model has yet to write. */
  readonly unwritten?: {
    readonly key: string;
    /** The body holds a placeholder, and must not be sent. */
    readonly holdsUp: boolean;
    readonly request: () => WritingCall;
    /** What to send if the text cannot be had. */
    readonly giveUp: (failure: unknown) => AppliedPolicy;
  };
}

export interface PolicyTexts {
  readonly files: ReadonlyMap<string, string>;
  readonly written: ReadonlyMap<string, string>;
  readonly isBeingWritten: (key: string) => boolean;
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
export function libraryPartOf(recipeText: string): {
  spec: string;
  files: string[];
  isAllByHand: boolean;
  isEmpty: boolean;
} {
  const { steps } = parseRecipe(recipeText);
  const spec = librarySpecOf({ steps });
  const isEmpty = steps.every(({ appliedBy }) => appliedBy === 'user');
  return { spec, files: filesOf(parsePolicy(spec)), isAllByHand: isEmpty && steps.length > 0, isEmpty };
}

function createApplyPolicy(engine: Engine, spec: string, texts: PolicyTexts): ApplyPolicy {
  const { written } = texts;
  const inputs: WarmInputs = { ...texts, isLive: true };
  const policy = parsePolicy(spec);
  const createRun = (applied: Policy = policy): ReturnType<typeof createPolicyRun> =>
    createPolicyRun(applied, engine, inputs);
  const conversations = new Conversations(createRun);

  function writeRequestFor(call: SideCall, body: JsonObject, request: Request): WritingCall {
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
    if (asObject(body.thread).type === 'continue') {
      const applied = appliedOf(body, createRun(forNewMessages(policy))(unsentCall(readBody(body))));
      const note = threadNoteOf(policy);
      return note ? { ...applied, notes: [...applied.notes, note], threadNote: note } : applied;
    }
    const { request, run, forget } = conversations.read(body, bodyText.length);
    const draft = run(unsentCall(request));
    const due = firstUnwritten(draft);
    // A run remembers its placeholders, and would not see the text once it is written.
    if (due) forget();
    return {
      ...appliedOf(body, draft),
      unwritten: due && {
        key: due.call.key,
        holdsUp: due.holdsUp,
        request: () => writeRequestFor(due.call, body, request),
        giveUp: (failure) => unapplied(body, request, draft.fallback?.() ?? request, failure),
      },
    };
  };
}

function appliedOf(body: JsonObject, { request, original, notes, refusal }: Draft): AppliedPolicy {
  return refusal === undefined
    ? { body: withChanges(body, request), betas: [...request.betas], notes: [...notes] }
    : { ...unapplied(body, original.request, request, new Error(refusal)), notes: [...notes] };
}

/** `fallback` is the given request, less any thinking that was signed for a request that the policy had changed. */
function unapplied(body: JsonObject, given: Request, fallback: Request, failure: unknown): AppliedPolicy {
  const isAsGiven = fallback === given;
  const sent = isAsGiven ? body : withChanges(body, fallback);
  return { body: sent, betas: [], notes: [messageOf(failure)], failure, isAsGiven };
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

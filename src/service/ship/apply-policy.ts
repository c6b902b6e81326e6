import { createEngine, type Engine } from '../../core/engine';
import type { Draft, SideCall } from '../../core/policies/policy';
import { librarySpecOf, parseRecipe } from '../../core/recipes/recipe-file';
import { createPolicyRun } from '../../core/policies/run';
import { filesOf, parsePolicy, type Policy } from '../../core/policies/spec';
import { threadNoteOf } from '../../core/policies/threaded';
import type { WarmInputs } from '../../core/policies/warm-summary';
import type { TextCounter } from '../../core/providers/text-counter';
import { readBody } from '../../core/readers/dialects/messages-body';
import {
  asArray,
  asObject,
  asString,
  hasBody,
  type JsonObject,
  renderBody,
  type Request,
  unsentCall,
} from '../../core/transcript';
import { messageOf } from '../errors';
import { Conversations } from './conversations';
import { checkIsMessagesBody } from './foreign-body';
import { type OpenAiApi, openAiApiOf, readOpenAiCall, STORED_TEXT, withOpenAiChanges } from './openai-body';
import {
  asWritingBody,
  coldRequestFor,
  firstUnwritten,
  requestBefore,
  warmRequestFor,
  type WritingCall,
} from './side-request';
import { forThreadOf, Threads } from './threads';

export interface AppliedPolicy {
  readonly body: JsonObject;
  readonly betas: string[];
  readonly notes: string[];
  /** Why the policy was not applied: the guard's refusal, or what kept a text from being written. */
  readonly failure?: unknown;
  /** The body is the one that was given, so its own text can be sent. */
  readonly isAsGiven?: boolean;
  /** Why the recipe does less than it promised, for this request and all like it. It is worth saying once. */
  readonly warning?: string;
  /** Set in a thread of a known template. Call it with the reply's id, by which the next request names the thread. */
  readonly noteReply?: (id: string) => void;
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

export type Api = 'messages' | OpenAiApi;

/** What should an application send in place of the body that has this text? Without `api`, the body must show it. */
export type ApplyPolicy = (bodyText: string, api?: Api) => AppliedPolicy;

const MESSAGES_KEYS = ['tools', 'system', 'messages', 'context_management', 'cache_control'];

/** The fields of a body that a policy may change. */
export const CHANGED_KEYS = [...MESSAGES_KEYS, 'instructions', 'input', 'prompt_cache_options', 'prompt_cache_key'];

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
  const threads = new Threads();
  const { catalogue } = engine;
  /** The templates whose conversations OpenAI has been seen to hold. */
  const chained = new Set<string | undefined>();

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

  function applyToMessages(body: JsonObject, characters: number): AppliedPolicy {
    const write: WriteBody = (request) => withChanges(body, request);
    const thread = asObject(body.thread);
    const noteReplyFor = (template: string | undefined): AppliedPolicy['noteReply'] =>
      thread.type === undefined || template === undefined ? undefined : (id) => threads.note(id, template);
    if (thread.type === 'continue') {
      const template = threads.templateAfter(asString(thread.previous_message_id));
      const draft = createRun(forThreadOf(policy, template))(unsentCall(readBody(body)));
      return { ...withWarning(appliedOf(body, draft, write), threadNoteOf(policy)), noteReply: noteReplyFor(template) };
    }
    const { request, run, forget } = conversations.read(body, characters);
    const draft = run(unsentCall(request));
    const unwritten = unwrittenOf(body, draft, write, (call) => writeRequestFor(call, body, request));
    // A run remembers its placeholders, and would not see the text once it is written.
    if (unwritten) forget();
    const noteReply = noteReplyFor(draft.matched?.fingerprint);
    return { ...appliedOf(body, draft, write), warning: draft.mismatch, unwritten, noteReply };
  }

  function applyToOpenAi(body: JsonObject, api: OpenAiApi): AppliedPolicy {
    const call = readOpenAiCall(body, api, catalogue);
    const draft = createRun()(call);
    const template = draft.matched?.fingerprint;
    if (!hasBody(call)) chained.add(template);
    // The server would also keep what we change in a chain's first request, such as instructions that became a message.
    const mayOpenChain = api === 'openai-responses' && body.store !== false && chained.has(template);
    if (!hasBody(call) || mayOpenChain) {
      const wouldChange = draft.request !== call.request;
      return withWarning({ body, betas: [], notes: [], isAsGiven: true }, wouldChange ? STORED_TEXT : undefined);
    }
    const write: WriteBody = (request) => withOpenAiChanges(body, call.request, request, catalogue);
    try {
      const unwritten = unwrittenOf(body, draft, write, (due) => coldRequestFor(due, written));
      return { ...appliedOf(body, draft, write), warning: draft.mismatch, unwritten };
    } catch (error) {
      return unapplied(body, body, error);
    }
  }

  return (bodyText, given) => {
    const body: unknown = JSON.parse(bodyText);
    const api = given ?? openAiApiOf(body, catalogue) ?? 'messages';
    if (api !== 'messages') return applyToOpenAi(asObject(body), api);
    checkIsMessagesBody(body);
    return applyToMessages(body, bodyText.length);
  };
}

/** Gives the body that was read, with the changes that this request has. */
type WriteBody = (request: Request) => JsonObject;

function appliedOf(body: JsonObject, { request, original, notes, refusal }: Draft, write: WriteBody): AppliedPolicy {
  const sent = request === original.request ? body : write(request);
  return refusal === undefined
    ? { body: sent, betas: [...request.betas], notes: [...notes], isAsGiven: sent === body }
    : { ...unapplied(body, sent, new Error(refusal)), notes: [...notes] };
}

/** `sent` is the given body, less any thinking that was signed for a request that the policy had changed. */
function unapplied(body: JsonObject, sent: JsonObject, failure: unknown): AppliedPolicy {
  return { body: sent, betas: [], notes: [messageOf(failure)], failure, isAsGiven: sent === body };
}

function withWarning(applied: AppliedPolicy, warning: string | undefined): AppliedPolicy {
  return warning === undefined ? applied : { ...applied, notes: [...applied.notes, warning], warning };
}

function unwrittenOf(
  body: JsonObject,
  draft: Draft,
  write: WriteBody,
  requestFor: (call: SideCall) => WritingCall,
): AppliedPolicy['unwritten'] {
  const [due, given] = [firstUnwritten(draft), draft.original.request];
  return (
    due && {
      key: due.call.key,
      holdsUp: due.holdsUp,
      request: () => requestFor(due.call),
      giveUp(failure) {
        const fallback = draft.fallback?.() ?? given;
        return unapplied(body, fallback === given ? body : write(fallback), failure);
      },
    }
  );
}

/** Takes only the fields that a policy may change from `request`, since reading a body drops secrets such as MCP tokens. */
function withChanges(body: JsonObject, request: Request): JsonObject {
  const rendered = renderBody(request);
  const changed: Record<string, unknown> = { ...body };
  for (const key of MESSAGES_KEYS) {
    const wasEmpty = body[key] === '' || (Array.isArray(body[key]) && asArray(body[key]).length === 0);
    if (key in rendered) changed[key] = rendered[key];
    else if (!wasEmpty) delete changed[key];
  }
  return changed;
}

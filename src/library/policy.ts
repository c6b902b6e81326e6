import {
  createEngine,
  createPolicyRun,
  type Engine,
  holdsPlaceholder,
  type JsonObject,
  parsePolicy,
  promptFor,
  readBody,
  renderBody,
  type SideCall,
  THINKING_ALLOWANCE_TOKENS,
  unsentCall,
} from '../core';
import { loadCounter } from '../node/counter';

/** A Messages API body that holds the whole history. The SDK's parameter types fit. */
export interface RequestBody {
  readonly model: string;
  readonly messages: readonly unknown[];
}

export interface Trimmed<Body> {
  readonly body: Body;
  /** To send as `anthropic-beta`, if the policy runs on the server. */
  readonly betas: string[];
  /** What the preview would say about this request. */
  readonly notes: string[];
}

export interface PolicyOptions {
  /** The content of each file that the spec names. */
  readonly files?: Readonly<Record<string, string>>;
  /** Summaries and state by key. Store it with the conversation, or they are written again. */
  readonly written?: Map<string, string>;
}

/** A call to make to a model, whose text is a summary or a state block. */
export interface WriteRequest {
  readonly model: string;
  readonly prompt: string;
  readonly maxTokens: number;
}

const CHANGED_KEYS = ['system', 'messages', 'context_management'];
let engine: Engine | undefined;

function run<Body extends RequestBody>(
  body: Body,
  spec: string,
  { files = {}, written }: PolicyOptions,
): { trimmed: Trimmed<Body>; unwritten: SideCall[]; isReady: boolean } {
  engine ??= createEngine(loadCounter());
  const inputs = { files: new Map(Object.entries(files)), written, isLive: true };
  // As the SDK would send it: without undefined fields or class instances.
  const { request, notes, calls } = createPolicyRun(
    parsePolicy(spec),
    engine,
    inputs,
  )(unsentCall(readBody(JSON.parse(JSON.stringify(body)) as JsonObject)));
  const changes = Object.fromEntries(Object.entries(renderBody(request)).filter(([key]) => CHANGED_KEYS.includes(key)));
  const unwritten = calls.filter(({ isPlaceholder }) => isPlaceholder);
  return {
    trimmed: { body: { ...body, ...changes }, betas: [...request.betas], notes: [...notes] },
    unwritten,
    isReady: unwritten.length === 0 || !holdsPlaceholder(request),
  };
}

/** Applies a policy as the preview does. It never changes `body`, and throws if a summary has to be written first. */
export function applyPolicy<Body extends RequestBody>(
  body: Body,
  spec: string,
  options: PolicyOptions = {},
): Trimmed<Body> {
  const { trimmed, isReady } = run(body, spec, options);
  if (!isReady) throw new Error('This policy needs a text that a model writes. Use createTrimmer.');
  return trimmed;
}

/** Like `applyPolicy`, but calls `write` for each summary or state block. A placeholder is never returned. */
export function createTrimmer(
  spec: string,
  write: (request: WriteRequest) => Promise<string>,
  { written = new Map(), files }: PolicyOptions = {},
): <Body extends RequestBody>(body: Body) => Promise<Trimmed<Body>> {
  parsePolicy(spec);
  const running = new Map<string, Promise<unknown>>();
  const start = (call: SideCall): Promise<unknown> => {
    const request = (): WriteRequest => ({
      model: call.model,
      prompt: promptFor(call, written),
      maxTokens: call.outputTokens + THINKING_ALLOWANCE_TOKENS,
    });
    const writing =
      running.get(call.key) ??
      write(request())
        .then((text) => written.set(call.key, text))
        .finally(() => running.delete(call.key));
    running.set(call.key, writing);
    return writing;
  };
  return async (body) => {
    for (;;) {
      const { trimmed, unwritten, isReady } = run(body, spec, { written, files });
      const [first] = unwritten;
      // A background summary that fails is tried again by the request that needs it.
      if (first && isReady) start(first).catch(() => undefined);
      if (!first || isReady) return trimmed;
      await start(first);
    }
  };
}

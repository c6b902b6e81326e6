import { loadCounter } from '../node/counter';
import { type AppliedPolicy, type ApplyPolicy, checkSpec, createApplyPolicy } from '../service/apply-policy';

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

let apply: ApplyPolicy | undefined;

function run<Body extends RequestBody>(
  body: Body,
  spec: string,
  { files = {}, written = new Map() }: PolicyOptions,
): AppliedPolicy & { trimmed: Trimmed<Body> } {
  apply ??= createApplyPolicy(loadCounter());
  const applied = apply(body, spec, { files: new Map(Object.entries(files)), written });
  const { changes, betas, notes } = applied;
  return { ...applied, trimmed: { body: { ...body, ...changes }, betas, notes } };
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
  checkSpec(spec);
  const running = new Map<string, Promise<unknown>>();
  const start = ({ key, request }: NonNullable<AppliedPolicy['unwritten']>): Promise<unknown> => {
    const writing =
      running.get(key) ??
      write(request())
        .then((text) => written.set(key, text))
        .finally(() => running.delete(key));
    running.set(key, writing);
    return writing;
  };
  return async (body) => {
    for (;;) {
      const { trimmed, unwritten, isReady } = run(body, spec, { written, files });
      // A background summary that fails is tried again by the request that needs it.
      if (unwritten && isReady) start(unwritten).catch(() => undefined);
      if (!unwritten || isReady) return trimmed;
      await start(unwritten);
    }
  };
}

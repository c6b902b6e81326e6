import { counter } from './counter';
import { type AppliedPolicy, type ApplyPolicy, createPolicyApplier } from '../service/ship/apply-policy';
import type { WriteRequest } from '../service/ship/side-request';

export interface PolicyOptions {
  /** The content of each file that the spec names. */
  readonly files?: Readonly<Record<string, string>>;
  /** Summaries and state by key. Store it with the conversation, or they are written again. */
  readonly written?: Map<string, string>;
}

export type Writer = (request: WriteRequest) => Promise<string>;

let applier: ReturnType<typeof createPolicyApplier> | undefined;

/** Throws if the spec is not valid. */
export function readyPolicy(spec: string, { files = {}, written = new Map() }: PolicyOptions): ApplyPolicy {
  applier ??= createPolicyApplier(counter());
  return applier(spec, { files: new Map(Object.entries(files)), written });
}

/** Applies a policy to the text of a body, and calls `write` once for each summary or state block that it needs. */
export function createTrimming(
  spec: string,
  { files, written = new Map() }: PolicyOptions,
): (bodyText: string, write: Writer) => Promise<AppliedPolicy> {
  const apply = readyPolicy(spec, { files, written });
  const running = new Map<string, Promise<void>>();

  async function writeText(key: string, request: WriteRequest, write: Writer): Promise<void> {
    const text: unknown = await write(request);
    if (typeof text !== 'string' || text.trim() === '')
      throw new Error(
        "The writer returned no text for a summary or state block. It must return the model's reply as a string.",
      );
    written.set(key, text);
  }

  return async (bodyText, write) => {
    for (;;) {
      const applied = apply(bodyText);
      if (!applied.unwritten) return applied;
      const { key, holdsUp, request } = applied.unwritten;
      const writing = running.get(key) ?? writeText(key, request(), write).finally(() => running.delete(key));
      running.set(key, writing);
      if (!holdsUp) {
        // A background summary that fails is tried again by the request that needs it.
        writing.catch(() => undefined);
        return applied;
      }
      await writing;
    }
  };
}

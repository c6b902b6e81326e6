import { namesClaude } from '../../providers/catalogue';
import {
  asObject,
  type Block,
  isObject,
  type JsonObject,
  type NativeBlock,
  type Source,
  type Ttl,
  within,
} from '../../transcript';

export function withNative(blocks: readonly Block[], native: NativeBlock): Block[] {
  return blocks.map((block) => ({ ...block, native }));
}

/** What the parts of a message in one of OpenAI's formats are read with. */
export interface Holder extends NativeBlock {
  /** The lifetime of a marker that names none. Absent where the model would not read such a marker. */
  readonly defaultTtl?: Ttl;
}

export function defaultTtlIn(body: JsonObject): Ttl | undefined {
  if (typeof body.model === 'string' && namesClaude(body.model)) return undefined;
  return ttlNamed(asObject(body.prompt_cache_options).ttl);
}

/** OpenAI's longer lifetime is 12 hours. */
function ttlNamed(written: unknown): Ttl {
  return written === '12h' ? '1h' : '5m';
}

/** Ties a block to the content part that it was read from, and gives it that part's `prompt_cache_breakpoint`. */
export function fromPart(block: Block, part: unknown, source: Source, { api, message, defaultTtl }: Holder): Block {
  const native = { api, message, part: isObject(part) ? part : undefined };
  const written = asObject(part).prompt_cache_breakpoint;
  if (!isObject(written) || !defaultTtl) return { ...block, native };
  const ttl = written.ttl === undefined ? defaultTtl : ttlNamed(written.ttl);
  return { ...block, native, marker: { ttl, source: within(source, 'prompt_cache_breakpoint') } };
}

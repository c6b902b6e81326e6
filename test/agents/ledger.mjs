// What the stand-in bills. It shares no code with the product: four characters are a token, and the cache is a set of prefixes.
import { createHash } from 'node:crypto';

const UNCACHED_KEYS = new Set(['cache_control', 'internal_chat_message_metadata_passthrough', 'thoughtSignature']);
const LEAST_CACHED_TOKENS = 1024;

const bare = (value) => JSON.stringify(value, (key, inner) => (UNCACHED_KEYS.has(key) ? undefined : inner));
const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));

/** For each API: what its cache is kept apart by, and the prompt as [content, lifetime of a cache entry that ends there]. */
const PROMPTS = {
  messages(body) {
    const system = blocksOf(body.system).filter(({ text }) => !text.startsWith('x-anthropic-billing-header'));
    const tools = (body.tools ?? []).filter((tool) => !tool.defer_loading);
    const history = body.messages.filter((message) => !message.clear_at).flatMap(({ content }) => blocksOf(content));
    const parts = [...tools, ...system, ...history].map((block, index, all) => {
      const marker = block.cache_control ?? (index === all.length - 1 ? body.cache_control : undefined);
      const whole = block.type === 'tool_result' ? { ...block, content: blocksOf(block.content) } : block;
      return [
        Object.fromEntries(Object.entries(whole).sort(([a], [b]) => a.localeCompare(b))),
        marker && (marker.ttl ?? '5m'),
      ];
    });
    return { key: '', parts };
  },
  responses(body) {
    const items = body.input.map((item) => [{ ...item, id: undefined }, '5m']);
    return { key: body.prompt_cache_key, parts: [[body.tools ?? []], [body.instructions ?? ''], ...items] };
  },
  gemini(body) {
    const contents = body.contents.map((content) => [content, 'free']);
    return { key: '', parts: [[body.systemInstruction ?? ''], [body.tools ?? []], ...contents] };
  },
};

export class Ledger {
  calls = [];
  #cached = new Set();

  /** `PAD:n` in a text stands for n more tokens, so that a short prompt can fill a context. */
  bill(api, model, body) {
    const { key, parts } = PROMPTS[api](body);
    let [hash, tokens] = [`${model} ${key}`, 0];
    const prefixes = parts.map(([content, lifetime]) => {
      const text = bare(content);
      hash = createHash('sha256')
        .update(hash + text)
        .digest('hex');
      tokens += Math.ceil(text.length / 4) + Number(/PAD:(\d+)/.exec(text)?.[1] ?? 0);
      return { hash, tokens, lifetime };
    });
    const ends = prefixes.filter((prefix) => prefix.lifetime && prefix.tokens >= LEAST_CACHED_TOKENS);
    const reachTokens = ends.at(-1)?.tokens ?? 0;
    const cacheRead =
      prefixes.findLast((prefix) => prefix.tokens <= reachTokens && this.#cached.has(prefix.hash))?.tokens ?? 0;
    const usage = { input: 0, cacheRead, cacheWrite5m: 0, cacheWrite1h: 0, output: 20 };
    let paidTokens = cacheRead;
    for (const end of ends) {
      this.#cached.add(end.hash);
      if (end.lifetime === 'free' || end.tokens <= paidTokens) continue;
      usage[`cacheWrite${end.lifetime}`] += end.tokens - paidTokens;
      paidTokens = end.tokens;
    }
    return { usage: { ...usage, input: tokens - paidTokens }, tokens, reachTokens };
  }

  /** The calls of one line of conversation that read clearly less than the call before had cached. A compaction is none. */
  get misses() {
    const line = this.calls.filter(({ purpose }) => purpose !== 'side');
    return line.filter((call, index) => {
      const before = line[index - 1];
      if (call.purpose !== 'turn' || before?.purpose !== 'turn') return false;
      return before.reachTokens - call.usage.cacheRead >= LEAST_CACHED_TOKENS;
    });
  }
}

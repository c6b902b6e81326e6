// A small model of the API's prompt cache that shares no code with the product. A word is a token.
import { hash } from 'node:crypto';

const LIFETIME_SECONDS = { '5m': 300, '1h': 3600 };
const LOOKBACK_BLOCKS = 20;

/** Each block with its key, a hash of the whole prefix that it ends. */
function blocksOf({ model, tools = [], system = [], messages }) {
  const sent = [
    ...tools.map((block) => ['tools', block]),
    ...system.map((block) => ['system', block]),
    ...messages.flatMap(({ role, content }) => content.map((block) => [role, block])),
  ];
  let [key, endTokens] = [model, 0];
  return sent.map(([role, { cache_control: marker, ...block }]) => {
    const text = block.text ?? block.content ?? block.description ?? block.name;
    key = hash('sha1', `${key} ${role} ${block.name} ${text}`);
    endTokens += text.split(' ').length;
    return { key, endTokens, ttl: marker && (marker.ttl ?? '5m') };
  });
}

/** It knows no minimum, so put no marker on a short prefix. */
export class Server {
  private readonly entries = new Map();

  send(request, seconds: number) {
    const blocks = blocksOf(request);
    const isAlive = (entry) => entry && seconds - entry.seconds <= LIFETIME_SECONDS[entry.ttl];
    const lastLong = blocks.findLastIndex(({ ttl }) => ttl === '1h');
    const hit = blocks.findLastIndex(({ key }, index) => {
      const entry = this.entries.get(key);
      const isInReach = blocks.slice(index, index + LOOKBACK_BLOCKS).some(({ ttl }) => ttl);
      return isInReach && isAlive(entry) && (entry.ttl === '1h' || index >= lastLong);
    });
    blocks.forEach(({ key, ttl }, index) => {
      const entry = index <= hit && isAlive(this.entries.get(key)) ? this.entries.get(key) : undefined;
      if (entry || ttl) this.entries.set(key, { ttl: entry?.ttl ?? ttl, seconds });
    });
    const [read, long, cached, total] = [
      hit,
      Math.max(hit, lastLong),
      blocks.findLastIndex(({ ttl }) => ttl),
      blocks.length - 1,
    ].map((index) => blocks[index]?.endTokens ?? 0);
    const usage = {
      input_tokens: total - cached + 3,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: cached - read,
      cache_creation: { ephemeral_5m_input_tokens: cached - long, ephemeral_1h_input_tokens: long - read },
      output_tokens: 20,
    };
    return { usage, readBlocks: hit + 1 };
  }
}

// Writes Claude Code logs. Each line's parent is the one before, unless a test says otherwise.
import { START_MS } from './requests';

export const usage = (read: number, written: number, output = 10, ttl = '1h') => ({
  input_tokens: 3,
  cache_read_input_tokens: read,
  cache_creation_input_tokens: written,
  cache_creation: {
    ephemeral_5m_input_tokens: ttl === '5m' ? written : 0,
    ephemeral_1h_input_tokens: ttl === '1h' ? written : 0,
  },
  output_tokens: output,
});

export class SessionLog {
  readonly lines: Record<string, unknown>[] = [{ type: 'file-history-snapshot', snapshot: {} }];
  last: string | null = null;
  seconds = 0;

  add(fields) {
    const uuid = `u${this.lines.length}`;
    const timestamp = new Date(START_MS + ++this.seconds * 1000).toISOString();
    this.lines.push({ parentUuid: this.last, isSidechain: false, sessionId: 's', uuid, timestamp, ...fields });
    this.last = uuid;
    return this;
  }

  user(content, fields = {}) {
    return this.add({ type: 'user', message: { role: 'user', content }, ...fields });
  }

  reply(id: string, block, billed, fields = {}, messageFields = {}) {
    const content = [typeof block === 'string' ? { type: 'text', text: block } : block];
    const message = {
      id,
      model: 'claude-opus-4-7',
      role: 'assistant',
      content,
      stop_reason: 'end_turn',
      usage: billed,
      ...messageFields,
    };
    return this.add({ type: 'assistant', message, ...fields });
  }

  get text() {
    return this.lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  }
}

/** Four requests; the third follows a pause of two hours. */
export function idleSession() {
  const log = new SessionLog()
    .user('Fix src/a/cart.ts')
    .reply('m0', 'Looking', usage(0, 30_000))
    .user('Go on')
    .reply('m1', 'Done', usage(30_000, 500));
  log.seconds += 7200;
  return log
    .user('Again')
    .reply('m2', 'Sure', usage(18_000, 13_000))
    .user('Thanks')
    .reply('m3', 'Bye', usage(31_000, 100));
}

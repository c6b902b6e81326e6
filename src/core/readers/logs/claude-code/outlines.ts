import {
  asArray,
  asNumber,
  asObject,
  hashText,
  type History,
  type JsonObject,
  lengthOf,
  type Message,
  nameIn,
  prefixOf,
  reappend,
  type Request,
  ttlOf,
} from '../../../transcript';
import { readBody } from '../../dialects/messages-body';
import type { Outline } from '../../skim';
import { parseTimestamp } from '../../timestamp';

const UNREAD: Message = { role: 'user', blocks: [] };

/** What the `api-request` lines say by their hashes alone. `ApiRequests` rebuilds the text behind them. */
export class Outlines {
  private readonly byId = new Map<unknown, Outline>();
  private readonly answered = new Set<unknown>();
  /** The lines that the first answered request may be made of. */
  private early: JsonObject[] = [];
  private opening: JsonObject | undefined;
  private readOpening: Request | undefined;

  add(line: JsonObject): void {
    if (line.type === 'api-request') this.byId.set(line.id, this.outlineOf(line));
    else if (line.type !== 'api-request-shape') return;
    if (this.answered.size === 0) this.early.push(line);
  }

  /** The request that a reply names. Undefined if its line is not here, or if another reply has named it. */
  take(id: unknown): Outline | undefined {
    if (id === undefined || this.answered.has(id)) return undefined;
    if (this.answered.size === 0) {
      const request = this.early.findLast((line) => line.id === id);
      const shape = this.early.findLast((line) => line.shape && line.shapeHash === request?.shapeHash)?.shape;
      this.opening = request && shape ? { ...asObject(request.params), ...asObject(shape) } : undefined;
      this.early = [];
    }
    this.answered.add(id);
    return this.byId.get(id);
  }

  /** The first request that was answered, without its messages. */
  openingRequest(): Request | undefined {
    return (this.readOpening ??= this.opening && readBody(this.opening));
  }

  private outlineOf(line: JsonObject): Outline {
    const keep = asNumber(line.keep) ?? 0;
    const base = keep === 0 ? null : this.byId.get(line.base)?.history;
    const withMessage = (history: History, hash: unknown): History =>
      reappend(history, { message: UNREAD, messageHash: hashText(nameIn(hash)), messageTraits: 0 });
    const history = base === undefined ? undefined : asArray(line.tail).reduce(withMessage, prefixOf(base, keep));
    const { path, value } = asObject(asArray(line.cacheControl).at(-1));
    const [section, index] = asArray(path);
    const isEndMarked = section === 'messages' && index === lengthOf(history ?? null) - 1;
    return {
      timeMs: parseTimestamp(line.timestamp),
      headHash: hashText(JSON.stringify([line.shapeHash, line.params])),
      history,
      ttl: isEndMarked ? ttlOf(asObject(value)) : undefined,
    };
  }
}

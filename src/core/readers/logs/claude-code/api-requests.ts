import {
  asArray,
  asNumber,
  asObject,
  asString,
  type Block,
  type Call,
  type History,
  historyOf,
  type JsonObject,
  lengthOf,
  mapBlocks,
  type Message,
  messagesOf,
  nameIn,
  prefixOf,
  renderBlock,
  type Request,
  type Source,
  ttlOf,
  within,
  withMarker,
  withoutMarkers,
  withRequest,
} from '../../../transcript';
import { readBody, readMessage } from '../../dialects/messages-body';
import { parseTimestamp } from '../../timestamp';
import { digestOfBody, digestOfMessage, type Frame, frameOf } from './digest';

// Hashing every leading part of a run takes the square of its length. Real runs are a few lines.
const MOST_LINES_IN_RUN = 64;

export interface LoggedRequest extends Pick<Call, 'timeMs' | 'followsRewrite'> {
  readonly fields: Partial<Request>;
  /** The rebuilt body has the digest that the log gives. */
  readonly isVerified: boolean;
  /** Without markers; undefined if one of the messages is not in the log. */
  readonly bare: History | undefined;
}

/** The lines in which Claude Code, from about 2.1.300, records each request. None of them is a turn. */
export class ApiRequests {
  private readonly shapes = new Map<unknown, Request>();
  private readonly messageByHash = new Map<string, Message>();
  private readonly logged = new Map<unknown, LoggedRequest>();
  private latestFrame?: { readonly shape: Request | undefined; readonly key: string; readonly frame: Frame };
  /** Runs of ordinary lines that have not been hashed. An older log never needs them. */
  private unhashed: (() => Message)[] = [];
  private run = { key: '', lines: [] as Message[] };

  /** Returns false for any other kind of line. */
  add(line: JsonObject, source: Source): boolean {
    if (line.type === 'api-request-shape')
      this.shapes.set(line.shapeHash, readBody(asObject(line.shape), within(source, 'shape')));
    else if (line.type === 'api-request-blob') {
      this.messageByHash.set(hexOf(line.hash), withoutMarkers(readMessage(line.message, within(source, 'message'))));
    } else if (line.type === 'api-request') this.logged.set(line.id, this.rebuild(line, source));
    else return false;
    return true;
  }

  /**
   * A request names its messages by hash. One that has no `api-request-blob` line is made of ordinary lines: a run of
   * user lines or of one reply's lines, or the start of such a run. Lines of one run have the same `key`.
   */
  addOrdinary(key: string, line: Message): void {
    if (this.run.key !== key) this.run = { key, lines: [] };
    const { lines } = this.run;
    const count = lines.push(line);
    const { role, source } = lines[0] ?? line;
    if (count > MOST_LINES_IN_RUN) return;
    this.unhashed.push(() =>
      withoutMarkers({ role, source, blocks: lines.slice(0, count).flatMap(({ blocks }) => blocks) }),
    );
  }

  find(reference: unknown): LoggedRequest | undefined {
    return this.logged.get(reference);
  }

  private rebuild(line: JsonObject, source: Source): LoggedRequest {
    for (const join of this.unhashed.splice(0)) {
      const message = join();
      this.messageByHash.set(digestOfMessage(message), message);
    }
    const keep = asNumber(line.keep) ?? 0;
    const base = keep === 0 ? null : this.logged.get(line.base)?.bare;
    const tail = asArray(line.tail).map((hash) => this.messageByHash.get(hexOf(hash)));
    const isWhole = base !== undefined && tail.every((message) => message !== undefined);
    const bare = isWhole ? historyOf(tail, prefixOf(base, keep)) : undefined;

    const markers = new Map(
      asArray(line.cacheControl).map((entry, index) => {
        const data = asObject(asObject(entry).value);
        return [
          asArray(asObject(entry).path).map(nameIn).join('/'),
          { ttl: ttlOf(data), data, source: within(source, 'cacheControl', index) },
        ];
      }),
    );
    const mark =
      (prefix: string) =>
      (block: Block, index: number): Block =>
        withMarker(block, markers.get(`${prefix}/${index}`) ?? block.marker);
    const shape = this.shapes.get(line.shapeHash);
    const { params, betas } = readBody(asObject(line.params));
    const head = { tools: shape?.tools.map(mark('tools')) ?? [], system: shape?.system.map(mark('system')) ?? [] };
    const logged = {
      fields: { ...head, params, betas },
      bare,
      isVerified: false,
      timeMs: parseTimestamp(line.timestamp),
      ...(keep < lengthOf(this.logged.get(line.base)?.bare ?? null) && { followsRewrite: true as const }),
    };
    if (bare === undefined) return logged;

    const markedIndexes = [...markers.keys()].flatMap((path) => /^messages\/(\d+)/.exec(path)?.[1] ?? []).map(Number);
    const sharedLength = markedIndexes.reduce((least, index) => Math.min(least, index), lengthOf(bare));
    const rest = messagesOf(bare, sharedLength).map((message, index) =>
      mapBlocks(message, mark(`messages/${sharedLength + index}/content`)),
    );
    const history = historyOf(rest, prefixOf(bare, sharedLength));
    const frame = this.frameFor(line, shape, head);
    const isVerified = digestOfBody(frame, bare, history, sharedLength) === hexOf(line.requestDigest);
    return isVerified ? { ...logged, fields: { ...logged.fields, history }, isVerified } : logged;
  }

  /** Most requests have the tools, system prompt and parameters of the one before, with the same markers on them. */
  private frameFor(line: JsonObject, shape: Request | undefined, head: Pick<Request, 'tools' | 'system'>): Frame {
    const key = JSON.stringify([line.params, [...head.tools, ...head.system].map(({ marker }) => marker?.data)]);
    const latest = this.latestFrame;
    if (latest?.key === key && latest.shape === shape) return latest.frame;
    const lists = Object.entries(head).flatMap(([name, blocks]) =>
      blocks.length > 0 ? [[name, blocks.map(renderBlock)]] : [],
    );
    const frame = frameOf({ ...asObject(line.params), ...Object.fromEntries(lists) }, latest?.frame);
    this.latestFrame = { shape, key, frame };
    return frame;
  }
}

/** Lays what the log says of a request over what its ordinary lines show. */
export function completed(call: Call, { fields, isVerified, timeMs, followsRewrite }: LoggedRequest): Call {
  const known = isVerified ? 'body' : call.known;
  return { ...withRequest(call, fields), known, timeMs: timeMs ?? call.timeMs, followsRewrite };
}

function hexOf(hash: unknown): string {
  return (asString(hash) ?? '').toLowerCase().replace(/^sha-?256[:-]/, '');
}

import { remembered } from '../remembered';
import {
  type Call,
  hasBody,
  type Hash,
  Hasher,
  hashText,
  hashValue,
  lengthOf,
  promptTokens,
  type Transcript,
} from '../transcript';

/** The log in which a call is met. */
export interface Sighting {
  readonly file: string;
  /** Undefined if its usage cannot be believed. */
  readonly format: string | undefined;
}

/** Knows a call that it has met before, in the same log or another. It keeps no text. */
export class Copies {
  private readonly ids = new Set<string>();
  /** The first call with each reply id, and whether it was a whole request. */
  private readonly firstById = new Map<string, { readonly file: string; readonly hadBody: boolean }>();
  /** By reply id and usage together. */
  private readonly firstByBill = new Map<Hash, Sighting>();
  /** How often each content has been counted and where last, and how often each file has shown it. */
  private readonly counted = new Map<Hash, { readonly file: string; readonly times: number }>();
  private readonly shown = new Map<Hash, number>();
  /** The files that have shown a call with an id twice, as when logs that overlap are joined. */
  private readonly joinedFiles = new Set<string>();

  /** Another log holds no copy of these calls unless it shares one of these. */
  get keys(): Hash[] {
    return [...[...this.ids].map(hashText), ...this.counted.keys()];
  }

  get isEmpty(): boolean {
    return this.ids.size + this.counted.size === 0;
  }

  /** The file that pays for a copy; undefined for a call that is new. Ask once for each call of each file. */
  originalOf(call: Call, sighting: Sighting): string | undefined {
    if (call.reply?.id) this.ids.add(call.reply.id);
    const [byBill, byContent] = [this.inOtherFormat(call, sighting), this.withSameContent(call, sighting.file)];
    return byBill ?? byContent;
  }

  /** Two formats show one call with different words and times, and may differ in how much of its output they saw. */
  private inOtherFormat({ reply }: Call, sighting: Sighting): string | undefined {
    if (!reply?.id || !reply.bill || sighting.format === undefined) return undefined;
    const { usage } = reply.bill;
    const key = new Hasher().text(reply.id).hash(promptTokens(usage)).hash(usage.cacheRead).finish();
    const first = remembered(this.firstByBill, key, () => sighting);
    return first.format === sighting.format ? undefined : first.file;
  }

  private withSameContent(call: Call, file: string): string | undefined {
    const id = call.reply?.id;
    const { copyKey } = call;
    if (id && copyKey === undefined) {
      const first = this.firstById.get(id);
      if (!first) this.firstById.set(id, { file, hadBody: hasBody(call) });
      // Servers that stand in for the API repeat their ids, so whole requests are told apart by content too.
      if (first?.hadBody === false || !hasBody(call)) return first?.file;
    } else if (call.timeMs === null && !call.reply?.bill) return undefined;
    const content = copyKey ?? contentOf(call);
    const place = hashValue([content, file]);
    // A mock gives every reply the same id, which then tells calls apart only together with a time.
    const isTimed = call.timeMs !== null;
    if (id && (isTimed || this.firstById.size > 1) && this.shown.has(place)) this.joinedFiles.add(file);
    // Any other log that shows a call twice may well have sent it twice.
    const times = (id || isTimed) && this.joinedFiles.has(file) ? 1 : (this.shown.get(place) ?? 0) + 1;
    this.shown.set(place, times);
    const counted = this.counted.get(content);
    if (counted && times <= counted.times) return counted.file;
    this.counted.set(content, { file, times });
    return undefined;
  }
}

const markedCopies = new WeakMap<Call, Call>();

/** For the calls of one log that is read by itself, each in its turn. The same call always becomes the same object. */
export function createCopyMarking(): (call: Call) => Call {
  const copies = new Copies();
  return (call) =>
    copies.originalOf(call, { file: '', format: undefined }) === undefined
      ? call
      : remembered(markedCopies, call, () => ({ ...call, isCountedElsewhere: true, isRepeat: true }));
}

/** The same for a whole log, unless an assembly has placed its calls. */
export function withCopiesMarked(transcript: Transcript): Transcript {
  const { kind, calls } = transcript;
  if (kind !== 'log' || calls[0]?.origin) return transcript;
  const ids = calls.flatMap(({ reply }) => reply?.id ?? []);
  return new Set(ids).size === ids.length ? transcript : { ...transcript, calls: calls.map(createCopyMarking()) };
}

export function contentOf(call: Call): Hash {
  const { request, reply, timeMs } = call;
  // An agent that forks a log may stamp the lines anew. Past the first turn, the model's own words tell calls apart.
  const needsTime = hasBody(call) || !reply?.bill || lengthOf(request.history) < 3;
  const head = [...request.tools, ...request.system].map(({ hash }) => hash);
  const usage = hasBody(call) && reply?.id ? undefined : reply?.bill?.usage;
  return hashValue([reply?.id, needsTime && timeMs, request.model, head, request.history?.hash, usage]);
}

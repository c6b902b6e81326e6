import { type Call, hasBody, type Hash, hashText, hashValue, lengthOf } from '../transcript';

/** Knows a call that it has met before, in the same log or another. It keeps no text. */
export class Copies {
  /** Whether the first call with each reply id was a whole request. */
  private readonly hadBodyById = new Map<string, boolean>();
  /** How often each content has been counted, and how often each file has shown it. */
  private readonly counted = new Map<Hash, number>();
  private readonly shown = new Map<Hash, number>();

  /** Another log holds no copy of these calls unless it shares one of these. */
  get keys(): Hash[] {
    return [...[...this.hadBodyById.keys()].map(hashText), ...this.counted.keys()];
  }

  /** Ask once for each call of each file. */
  isCopy(call: Call, file: string): boolean {
    const id = call.reply?.id;
    const { copyKey } = call;
    if (id && copyKey === undefined) {
      const hadBody = this.hadBodyById.get(id);
      if (hadBody === undefined) this.hadBodyById.set(id, hasBody(call));
      // Servers that stand in for the API repeat their ids, so whole requests are told apart by content too.
      if (hadBody === false || !hasBody(call)) return hadBody !== undefined;
    } else if (call.timeMs === null && !call.reply?.bill) return false;
    const content = copyKey ?? contentOf(call);
    const place = hashValue([content, file]);
    // Without both an id and a time, a log that shows a call twice may well have sent it twice.
    const occurrence = id && call.timeMs !== null ? 1 : (this.shown.get(place) ?? 0) + 1;
    this.shown.set(place, occurrence);
    if (occurrence <= (this.counted.get(content) ?? 0)) return true;
    this.counted.set(content, occurrence);
    return false;
  }
}

export function contentOf(call: Call): Hash {
  const { request, reply, timeMs } = call;
  // An agent that forks a log may stamp the lines anew. Past the first turn, the model's own words tell calls apart.
  const needsTime = hasBody(call) || !reply?.bill || lengthOf(request.history) < 3;
  const head = [...request.tools, ...request.system].map(({ hash }) => hash);
  const usage = hasBody(call) && reply?.id ? undefined : reply?.bill?.usage;
  return hashValue([reply?.id, needsTime && timeMs, request.model, head, request.history?.hash, usage]);
}

/** With a shorter text, the work is done sooner than it is looked up. */
const LEAST_CHARACTERS = 64;
const MOST_CHARACTERS = 4_000_000;
const SAMPLED_CHARACTERS = 16;

/**
 * Remembers something about the texts that come again, in bounded memory. It finds a text by a few of its characters
 * and then compares it whole, which is far quicker than hashing it.
 */
export class TextMemo<Entry extends { readonly text: string }> {
  private recent = new Map<number, Entry>();
  /** What is not asked for again before `recent` next fills up is forgotten. */
  private older = new Map<number, Entry>();
  private characters = 0;

  constructor(private readonly create: (text: string) => Entry) {}

  /** Undefined for a text that is too short or too long to be worth remembering. */
  entryOf(text: string): Entry | undefined {
    if (text.length < LEAST_CHARACTERS || text.length > MOST_CHARACTERS) return undefined;
    const key = sampleOf(text);
    let entry = this.recent.get(key);
    if (entry?.text === text) return entry;
    entry = this.older.get(key);
    if (entry?.text !== text) entry = this.create(text);
    if ((this.characters += text.length) > MOST_CHARACTERS)
      [this.older, this.recent, this.characters] = [this.recent, new Map<number, Entry>(), text.length];
    this.recent.set(key, entry);
    return entry;
  }
}

/** The same text in memory of its own. A slice keeps alive all that it was cut from. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

function sampleOf(text: string): number {
  const stride = Math.floor(text.length / SAMPLED_CHARACTERS);
  let sample = text.length;
  for (let index = 0; index < text.length; index += stride)
    sample = (Math.imul(sample, 31) + text.charCodeAt(index)) | 0;
  return sample >> 1;
}

import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** UTF-8, or what a byte order mark says. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** For text that is decoded piece by piece. */
export function encodingOf(firstBytes: Uint8Array): Encoding {
  return getBOMEncoding(firstBytes) ?? 'utf-8';
}

/** `text` as `original` is stored. Throws if some of `original` was lost in decoding it. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const [encoding, mark] = [encodingOf(original), getBOMEncoding(original) ? '\uFEFF' : ''];
  const encode = (content: string): Buffer => {
    const bytes = Buffer.from(mark + content, encoding === 'utf-8' ? 'utf8' : 'utf16le');
    return encoding === 'utf-16be' ? bytes.swap16() : bytes;
  };
  if (encode(decode(original)).equals(original)) return encode(text);
  const likely = mark ? '' : ' (it may be Latin-1 or Windows-1252)';
  throw new Error(
    `Its encoding is not valid ${encoding.toUpperCase()}${likely}, so writing it would damage its text. Save it as UTF-8 first.`,
  );
}

import { gunzipSync } from 'fflate';

/** The text of a body that was saved as base64 or as bytes, gzipped or not. Empty if it is damaged. */
export function textOfBinaryBody(written: string | Uint8Array): string {
  try {
    const bytes =
      typeof written === 'string' ? Uint8Array.from(atob(written), (character) => character.charCodeAt(0)) : written;
    return new TextDecoder().decode(bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes);
  } catch {
    return '';
  }
}

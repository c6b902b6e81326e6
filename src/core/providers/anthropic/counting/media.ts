import { imageMeta } from 'image-meta';
import type { ClaudeFamily, TokenizerFamily } from '../../text-counter';

const PATCH_PIXELS = 28;
const IMAGE_LIMITS: Readonly<Record<ClaudeFamily, { edgePixels: number; patches: number }>> = {
  old: { edgePixels: 1568, patches: 1568 },
  new: { edgePixels: 2576, patches: 4784 },
};
// Dimensions are in the header, though a JPEG may put a thumbnail first.
const HEADER_CHARACTERS = 400_000;

/** The patches of an image after the API has shrunk it to the largest size within both of its limits. */
export function imageTokens(widthPixels: number, heightPixels: number, family: TokenizerFamily): number {
  const { edgePixels, patches } = IMAGE_LIMITS[family === 'new' ? 'new' : 'old'];
  const [long, short] = [Math.max(widthPixels, heightPixels), Math.min(widthPixels, heightPixels)];
  for (let edge = Math.min(long, edgePixels); edge > 0; edge--) {
    const scaledShort = Math.max(1, roundHalfToEven((short * edge) / long));
    const count = Math.ceil(edge / PATCH_PIXELS) * Math.ceil(scaledShort / PATCH_PIXELS);
    if (count <= patches) return count;
  }
  return 0;
}

function roundHalfToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

export interface ImageHeader {
  /** As a file extension. */
  readonly format: string;
  readonly widthPixels: number;
  readonly heightPixels: number;
}

/** Null if the data is not an image, as in a log that redacts it. */
export function imageHeaderOf(base64: string): ImageHeader | null {
  try {
    const binary = atob(base64.slice(0, HEADER_CHARACTERS));
    const { type = '', width, height } = imageMeta(Uint8Array.from(binary, (character) => character.charCodeAt(0)));
    return { format: type, widthPixels: width, heightPixels: height };
  } catch {
    return null;
  }
}

export function base64ImageTokens(base64: string, family: TokenizerFamily): number | null {
  const header = imageHeaderOf(base64);
  return header && imageTokens(header.widthPixels, header.heightPixels, family);
}

/** Pages in compressed object streams are not seen, so this is at least 1 and may be low. */
export function base64PdfPages(base64: string): number {
  try {
    return atob(base64).match(/\/Type\s*\/Page\b/g)?.length ?? 1;
  } catch {
    return 1;
  }
}

import { ReadError } from '../core';

const UNPACK = 'Unpack it, and name the folder or the file that comes out.';
/** Formats that are refused, each known by the bytes that it has at an offset. */
const PACKINGS: readonly (readonly [offset: number, bytes: string, message: string])[] = [
  [0, 'PK\x03\x04', `This is a zip archive. ${UNPACK}`],
  [257, 'ustar\0', `This is a tar archive. ${UNPACK}`],
  [257, 'ustar  \0', `This is a tar archive. ${UNPACK}`],
  [0, '\xfd7zXZ\0', `This file is packed with xz. ${UNPACK}`],
  [0, '\x28\xb5\x2f\xfd', `This file is packed with zstd. ${UNPACK}`],
  [4, '1AY&SY', `This file is packed with bzip2. ${UNPACK}`],
  [0, 'SQLite format 3\0', 'This is a SQLite database. Export the conversation as JSON from the program that made it.'],
];

/** An archive or a database holds enough plain text to be half read as a log. */
export function checkIsNotPacked(firstBytes: Buffer): void {
  const packing = PACKINGS.find(([at, bytes]) => firstBytes.toString('latin1', at, at + bytes.length) === bytes);
  if (packing) throw new ReadError('not-a-transcript', packing[2]);
}

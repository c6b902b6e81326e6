/** A line of a file, still as bytes: searching it costs far less than decoding it. Valid only until the next line. */
export interface ScannedLine {
  readonly byteLength: number;
  /** -1 if the line does not hold it from there on. */
  indexOf(needle: string, fromByte?: number): number;
  text(startByte?: number, endByte?: number): string;
}

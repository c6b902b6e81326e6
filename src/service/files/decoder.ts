/** Decodes UTF-8 that comes in pieces. Give it nothing at the end. */
export function createDecoder(): (piece?: Uint8Array) => string {
  // A decoder that has once been asked to wait for the rest of a character is several times slower ever after.
  const [quick, patient] = [
    new TextDecoder('utf-8', { ignoreBOM: true }),
    new TextDecoder('utf-8', { ignoreBOM: true }),
  ];
  let mayBeMidCharacter = false;
  return (piece) => {
    if (!piece) return patient.decode();
    if (piece.length === 0) return '';
    const beginsWhole = !mayBeMidCharacter;
    mayBeMidCharacter = (piece.at(-1) ?? 0) >= 0x80;
    return beginsWhole && !mayBeMidCharacter ? quick.decode(piece) : patient.decode(piece, { stream: true });
  };
}

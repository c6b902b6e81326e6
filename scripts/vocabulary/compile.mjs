// Turns a ctok piece file into the compact form that src/core/providers/anthropic/counting/text/vocabulary.ts describes and reads.

const FORMAT_VERSION = 1;
const SYMBOL_BITS = 12;
const MATCH_BITS = 14;
const LENGTH_BITS = 8;
const STATE_BITS = 32 - MATCH_BITS;

const MARKERS = { bow: '\ufdd0', eow: '\ufdd1', shift: '\ufdd3', caps: '\ufdd4' };

/** The strings worth one token each, and the UTF-8 prefixes (in hex) worth one token, of a parsed ctok file. */
export function listPieces({ tokens: { bytes_fallback: bytes, ...groups } }) {
  const pieces = [
    ...Object.values(groups).flatMap((group) => Object.keys(group)),
    ...Object.keys(groups.contractions).map((piece) => piece + MARKERS.eow),
  ];
  return {
    pieces: pieces.map((piece) => piece.replace(/⟨(bow|eow|shift|caps)⟩/g, (_, name) => MARKERS[name])),
    bytePrefixes: Object.keys(bytes),
  };
}

export function compileVocabulary({ pieces, bytePrefixes }) {
  if (pieces.some((piece) => /\n[^\n]/.test(piece)))
    throw new Error('A piece goes on after a line feed, so a text could not be counted line by line.');
  const alphabet = alphabetByFrequency(pieces);
  const nodes = buildTrie(pieces, alphabet);
  const matches = linkFallbacks(nodes);
  const stateCount = placeStates(nodes, alphabet.length);
  checkFits('distinct characters', alphabet.length, SYMBOL_BITS);
  checkFits('characters in a piece', nodes.at(-1).depth, LENGTH_BITS);
  checkFits('match lists', matches.length, MATCH_BITS);
  checkFits('states', stateCount, STATE_BITS);

  const states = new Uint32Array(2 * stateCount);
  for (const { state, base, symbol, fallback, match } of nodes) {
    states[2 * state] = (base << SYMBOL_BITS) | symbol;
    states[2 * state + 1] = ((fallback?.state ?? 0) << MATCH_BITS) | match;
  }
  const sections = [
    alphabet.map((character) => character.codePointAt(0)),
    bytePrefixes.map((hex) => Number.parseInt(hex, 16)),
    matches,
    Array.from(states),
  ];
  const header = [FORMAT_VERSION, ...sections.map((section) => section.length)];
  return new Uint8Array(Uint32Array.from(header.concat(...sections)).buffer);
}

function checkFits(what, count, bits) {
  if (count >= 2 ** bits) throw new Error(`The vocabulary has ${count} ${what}; the limit is ${2 ** bits - 1}.`);
}

/** Frequent characters get small symbols, which keeps siblings close together and the array dense. */
function alphabetByFrequency(pieces) {
  const counts = new Map();
  for (const character of pieces.join('')) counts.set(character, (counts.get(character) ?? 0) + 1);
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
}

/** The nodes in breadth-first order. */
function buildTrie(pieces, alphabet) {
  const symbols = new Map(alphabet.map((character, index) => [character, index + 1]));
  const createNode = (parent, symbol, depth) => ({
    parent,
    symbol,
    depth,
    children: new Map(),
    endsPiece: false,
    fallback: undefined,
    match: 0,
    state: 0,
    base: 0,
  });
  const root = createNode(undefined, 0, 0);
  for (const piece of pieces) {
    let node = root;
    for (const character of piece) {
      const symbol = symbols.get(character);
      if (!node.children.has(symbol)) node.children.set(symbol, createNode(node, symbol, node.depth + 1));
      node = node.children.get(symbol);
    }
    node.endsPiece = true;
  }
  const nodes = [root];
  for (const node of nodes) nodes.push(...node.children.values());
  return nodes;
}

/** Points each node at its longest proper suffix in the trie, and returns the shared lists of piece lengths. */
function linkFallbacks([root, ...nodes]) {
  const indexByEntry = new Map([[0, 0]]);
  for (const node of nodes) {
    let suffix = node.parent.fallback;
    while (suffix && !suffix.children.has(node.symbol)) suffix = suffix.fallback;
    node.fallback = suffix?.children.get(node.symbol) ?? root;
    node.match = node.fallback.match;
    if (!node.endsPiece) continue;
    const entry = (node.match << LENGTH_BITS) | node.depth;
    if (!indexByEntry.has(entry)) indexByEntry.set(entry, indexByEntry.size);
    node.match = indexByEntry.get(entry);
  }
  return [...indexByEntry.keys()];
}

/**
 * Gives each parent a base of its own at which all its children find free states, so a state's symbol is enough to
 * tell whose child it is. Leaves keep base 0, which no parent has. Returns the length of the array.
 */
function placeStates(nodes, symbolCount) {
  const takenStates = new Uint8Array(2 ** STATE_BITS);
  const takenBases = new Uint8Array(2 ** STATE_BITS);
  // A base that failed for an only child fails for good, and one that failed for siblings is not worth retrying.
  const nextBaseToTry = new Map();
  let highestBase = 0;
  for (const node of nodes) {
    const symbols = [...node.children.keys()];
    if (symbols.length === 0) continue;
    const shape = symbols.length === 1 ? symbols[0] : -symbols.length;
    let base = nextBaseToTry.get(shape) ?? 1;
    while (takenBases[base] || symbols.some((symbol) => takenStates[base + symbol])) base++;
    nextBaseToTry.set(shape, base + 1);
    takenBases[base] = 1;
    node.base = base;
    highestBase = Math.max(highestBase, base);
    for (const child of node.children.values()) {
      child.state = base + child.symbol;
      takenStates[child.state] = 1;
    }
  }
  return highestBase + symbolCount + 1;
}

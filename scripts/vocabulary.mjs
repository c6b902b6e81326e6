// Puts the vocabularies of Sander Land's ctok (MIT) into a build. They are a pinned dependency, never committed.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileVocabulary, listPieces } from './vocabulary/compile.mjs';

const COMMIT = '70872fd4981dc5990267923235b4114535bb4473';
const PINS = {
  old: { path: 'ctok/data/pieces_v3.json', sha256: 'db4bf1474d51e3474779a27bcc417b894289438e9d26c8a8bad6e800e76ae311' },
  new: {
    path: 'ctok/data/pieces_v4_7.json',
    sha256: 'f027eb7228d1ac21c743d61963ecfdc5993e18c2cc4153fdd2f92d900776cf19',
  },
};
const LICENSE = { path: 'LICENSE' };
const DOWNLOAD_TIMEOUT_MS = 30_000;

class UnavailableError extends Error {}

/**
 * Writes `old.bin`, `new.bin` and ctok's licence to `outputDirectory/vocabulary`, and returns whether they are there.
 * Files that cannot be had are reported in one line; a file with the wrong hash is an error.
 */
export async function buildVocabularies(
  outputDirectory,
  {
    sourceDirectory = process.env.PREFIX_LENS_VOCABULARY_DIR,
    cacheDirectory = fileURLToPath(new URL(`../.cache/ctok-${COMMIT}`, import.meta.url)),
    baseUrl = `https://raw.githubusercontent.com/sanderland/ctok/${COMMIT}`,
    pins = PINS,
    warn = console.warn,
  } = {},
) {
  const directory = join(outputDirectory, 'vocabulary');
  const stampPath = join(directory, 'stamp');
  const stamp = sha256(
    JSON.stringify(pins) + (await readFile(new URL('vocabulary/compile.mjs', import.meta.url), 'utf8')),
  );
  const isComplete = ['old.bin', 'new.bin', 'LICENSE', 'stamp'].every((name) => existsSync(join(directory, name)));
  if (isComplete && (await readFile(stampPath, 'utf8')) === stamp) return true;
  await rm(directory, { recursive: true, force: true });

  const obtain = (pin) => (sourceDirectory ? readPinned(pin, sourceDirectory) : download(pin, baseUrl, cacheDirectory));
  const files = new Map();
  try {
    for (const [family, pin] of Object.entries(pins)) {
      files.set(`${family}.bin`, compileVocabulary(listPieces(JSON.parse(await obtain(pin)))));
    }
    files.set('LICENSE', await obtain(LICENSE));
  } catch (error) {
    if (!(error instanceof UnavailableError)) throw error;
    warn(`Building without the vocabularies, so token counts will be estimates: ${error.message}`);
    return false;
  }
  await mkdir(directory, { recursive: true });
  for (const [name, content] of files) await writeFile(join(directory, name), content);
  await writeFile(stampPath, stamp);
  return true;
}

async function readPinned(pin, directory) {
  const path = join(directory, basename(pin.path));
  if (!existsSync(path)) throw new UnavailableError(`${path} does not exist.`);
  return verified(await readFile(path), pin, path);
}

async function download(pin, baseUrl, cacheDirectory) {
  const path = join(cacheDirectory, basename(pin.path));
  if (existsSync(path)) return readPinned(pin, cacheDirectory);
  const url = `${baseUrl}/${pin.path}`;
  const bytes = verified(await fetchBytes(url), pin, url);
  // Renamed into place, so that an interrupted build leaves no half file in the cache.
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, bytes);
  await rename(`${path}.${process.pid}`, path);
  return bytes;
}

async function fetchBytes(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new UnavailableError(`cannot download ${url} (${error.cause?.code ?? error.message}).`);
  }
}

function verified(bytes, pin, origin) {
  const actual = sha256(bytes);
  if (pin.sha256 && actual !== pin.sha256)
    throw new Error(`${origin} has SHA-256 ${actual}, not the pinned ${pin.sha256}.`);
  return bytes;
}

function sha256(content) {
  return createHash('sha256').update(content).digest('hex');
}

import type { Engine } from '../../core/engine';
import { ReadError } from '../../core/readers/read-error';
import type { ParsedFile } from '../../core/readers/source';
import type { Import } from '../../core/readers/source/sketch';
import { isMinified, mayBuildRequest, MOST_SOURCE_CHARACTERS } from '../../core/readers/source/sniff';
import type { SourceString } from '../../core/readers/source/syntax/parsed-file';
import { analyzeSketches, type SourceAnalysis } from '../../core/rules/source/analysis';
import type { Scenario } from '../../core/traffic/scenario';
import { formatCount } from '../../core/wording';
import type { Files } from '../host';
import { candidatesFor } from './neighbours';

/** A module may import its prompt from one that imports its parts. */
const MOST_IMPORT_LEVELS = 3;
const MOST_NEIGHBOURS = 20;

export function isReadableSource(text: string): boolean {
  return text.length <= MOST_SOURCE_CHARACTERS && !isMinified(text);
}

/** Every string and template of a source file: its fixed pieces with their offsets, and the holes between them. */
export async function stringsInSource(name: string, text: string): Promise<SourceString[]> {
  if (!isReadableSource(text)) return [];
  const { ParsedFile } = await import('../../core/readers/source');
  return new ParsedFile(name, text).strings();
}

/** Reads one source file, again after each change. The parsers are loaded when a version first builds a request. */
export class SourceReader {
  private parsed?: ParsedFile;
  /** By import. Undefined for one that leads to no file that can be read. */
  private readonly neighbours = new Map<string, ParsedFile | undefined>();

  /** `readNeighbour` gives the version of another file that goes with this one. */
  constructor(
    private readonly files: Files,
    private readonly name: string,
    private readonly readNeighbour = (file: string): Promise<string | undefined> => files.readText(file),
  ) {}

  get hasNeighbours(): boolean {
    return [...this.neighbours.values()].some(Boolean);
  }

  /** Throws a `ReadError` for a file that is too large or minified. */
  async analyze(text: string, engine: Engine, scenario?: Scenario): Promise<SourceAnalysis> {
    if (!mayBuildRequest(text)) return { requests: [], isComplete: true };
    if (!isReadableSource(text))
      throw new ReadError(
        'limit',
        `This source is minified, or over the limit of ${formatCount(MOST_SOURCE_CHARACTERS)} characters.`,
      );
    const syntax = await import('../../core/readers/source');
    const file = (this.parsed = new syntax.ParsedFile(this.name, text, this.parsed));
    const load = async (key: string, path: string | undefined): Promise<boolean> => {
      const other = path && (await this.readNeighbour(path).catch(() => undefined));
      const isChanged = other !== this.neighbours.get(key)?.text;
      if (isChanged || !other)
        this.neighbours.set(
          key,
          path && other && isReadableSource(other) ? new syntax.ParsedFile(path, other) : undefined,
        );
      return this.neighbours.get(key) !== undefined;
    };
    for (const [key, known] of this.neighbours) if (known) await load(key, known.name);
    for (let level = 0; ; level++) {
      const found = syntax.sketchRequests(file, (imported) => this.neighbours.get(keyOf(imported)));
      let hasMore = false;
      for (const imported of level < MOST_IMPORT_LEVELS ? found.wanted : []) {
        if (
          this.neighbours.has(keyOf(imported)) ||
          [...this.neighbours.values()].filter(Boolean).length >= MOST_NEIGHBOURS
        )
          continue;
        const path = candidatesFor(imported, this.files.paths).find((candidate) => this.files.exists(candidate));
        if (path !== this.files.paths.resolve(this.name) && (await load(keyOf(imported), path))) hasMore = true;
      }
      if (!hasMore) return analyzeSketches(found, text, engine, scenario);
    }
  }
}

function keyOf({ file, specifier }: Import): string {
  return `${file} ${specifier}`;
}

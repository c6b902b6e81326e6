import type { Engine } from '../../core/engine';
import { ReadError } from '../../core/readers/read-error';
import type * as Syntax from '../../core/readers/source';
import { retyped } from '../../core/readers/source/retype';
import type { Import, Sketches } from '../../core/readers/source/sketch';
import { isMinified, mayBuildRequest, MOST_SOURCE_CHARACTERS } from '../../core/readers/source/sniff';
import type { SourceString } from '../../core/readers/source/syntax/parsed-file';
import type { Finding } from '../../core/rules/finding';
import { analyzeSketches, type SourceAnalysis } from '../../core/rules/source/analysis';
import type { SourceFinding } from '../../core/rules/source/lint-source';
import type { Scenario } from '../../core/stepper/scenario';
import { LineIndex } from '../../core/transcript';
import { formatCount } from '../../core/wording';
import type { ImportedFinding } from '../editor/views';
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
  private parsed?: Syntax.ParsedFile;
  private last?: { readonly text: string; readonly found: Sketches };
  /** By import. Undefined for one that leads to no file that can be read. */
  private readonly neighbours = new Map<string, Syntax.ParsedFile | undefined>();
  private readonly paths = new Map<string, string>();

  /** `readNeighbour` gives the version of another file that goes with this one. */
  constructor(
    private readonly files: Files,
    private readonly name: string,
    private readonly readNeighbour = (file: string): Promise<string | undefined> => files.readText(file),
  ) {}

  /** The files that the requests take something from. */
  get neighbourFiles(): { readonly name: string; readonly text: string }[] {
    return [...this.neighbours.values()].flatMap((file) => file ?? []);
  }

  /** Whether the requests take something from this file, even if it cannot be read just now. */
  imports(path: string): boolean {
    return [...this.paths.values()].includes(path);
  }

  get neighbourCount(): number {
    return this.neighbourFiles.length;
  }

  /** Puts each finding in the file that holds its fault: this one, or one that it imports. */
  place(findings: readonly SourceFinding[]): { own: Finding[]; imported: ImportedFinding[] } {
    const [own, imported]: [Finding[], ImportedFinding[]] = [[], []];
    for (const { imported: place, fixes, ...finding } of findings) {
      const file = this.neighbourFiles.find(({ name }) => name === place?.span.file);
      if (place && file) {
        const range = new LineIndex(file.text).rangeAt(place.span.start, place.span.end);
        imported.push({ path: file.name, text: file.text, finding: { ...finding, range, message: place.message } });
      } else own.push({ ...finding, fixes });
    }
    return { own, imported };
  }

  /** Throws a `ReadError` for a file that is too large or minified. */
  async analyze(text: string, engine: Engine, scenario?: Scenario): Promise<SourceAnalysis> {
    if (!mayBuildRequest(text)) return { requests: [], isComplete: true };
    if (!isReadableSource(text))
      throw new ReadError(
        'limit',
        `This source is minified, or over the limit of ${formatCount(MOST_SOURCE_CHARACTERS)} characters.`,
      );
    for (const [key, path] of this.paths) await this.load(key, path);
    const found =
      (this.last && retyped(this.last.found, this.name, this.last.text, text)) ??
      (await this.sketch(text).catch(refuseIfTooDeep));
    this.last = { text, found };
    return analyzeSketches(found, text, engine, scenario);
  }

  /** Follows the code again each time that a neighbour has filled a hole. */
  private async sketch(text: string): Promise<Sketches> {
    const { ParsedFile, sketchRequests } = await import('../../core/readers/source');
    const file = (this.parsed = new ParsedFile(this.name, text, this.parsed));
    const { paths } = this.files;
    for (let level = 0; ; level++) {
      const found = sketchRequests(file, (imported) => this.neighbours.get(keyOf(imported)));
      const countBefore = this.neighbourCount;
      for (const imported of level < MOST_IMPORT_LEVELS ? found.wanted : []) {
        if (this.neighbours.has(keyOf(imported)) || this.neighbourCount >= MOST_NEIGHBOURS) continue;
        const path = candidatesFor(imported, this.files).find((candidate) => this.files.exists(candidate));
        if (path && path !== paths.resolve(this.name)) await this.load(keyOf(imported), path);
      }
      if (this.neighbourCount === countBefore) return found;
    }
  }

  private async load(key: string, path: string): Promise<void> {
    const text = await this.readNeighbour(path).catch(() => undefined);
    this.paths.set(key, path);
    if (this.neighbours.has(key) && text === this.neighbours.get(key)?.text) return;
    const { ParsedFile } = await import('../../core/readers/source');
    this.neighbours.set(key, text !== undefined && isReadableSource(text) ? new ParsedFile(path, text) : undefined);
    this.last = undefined;
  }
}

/** The parser runs out of stack on brackets that are nested thousands deep. */
function refuseIfTooDeep(error: unknown): never {
  throw error instanceof RangeError ? new ReadError('limit', 'This source is nested too deeply to be read.') : error;
}

function keyOf({ file, specifier }: Import): string {
  return `${file} ${specifier}`;
}

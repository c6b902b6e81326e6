import type { ChangedText } from '../core/locate/changed-text';
import { Clue, type Match } from '../core/locate/clue';
import { wordsOf } from '../core/locate/words';
import { looksLikeTranscript, PROMPT_FILE, SNIFF_CHARACTERS, SNIFFED_FILE } from '../core/readers/sniff';
import { SOURCE_FILE } from '../core/readers/source/sniff';
import { LineIndex, type SourceRange } from '../core/transcript';
import { excerptOf } from '../core/wording';
import { Gitignore } from './files/gitignore';
import type { Files, FolderEntry, Host } from './host';
import { stringsInSource } from './source/source-reader';
import type { Watch } from './watch';

export interface LocateQuestion {
  readonly folders: readonly string[];
  readonly texts: readonly ChangedText[];
  /** The log that the texts are from. */
  readonly log?: string;
}

export interface SourcePlace extends Pick<Match, 'kind' | 'score'> {
  readonly file: string;
  readonly range: SourceRange;
  readonly excerpt: string;
}

export interface Located {
  /** For each text, the likeliest first. */
  readonly places: readonly (readonly SourcePlace[])[];
  readonly searchedFiles: number;
}

const CODE_OR_PROMPT_FILE =
  /\.(?:[cm]?[jt]s|[jt]sx|py|ipynb|go|rs|java|kts?|scala|cs|rb|php|swift|dart|exs?|lua|sh|c|cc|cpp|h|vue|svelte|astro|txt|mdx?|markdown|prompty?|j2|jinja2?|njk|hbs|handlebars|mustache|liquid|ejs|erb|tm?pl|template|baml|xml|ya?ml|toml|jsonc?|json5)$/i;
/** Other people's code and a build's copies, for a project whose .gitignore does not say so. */
const NOT_THE_PROJECT = /^(?:\.git|node_modules|site-packages|\.?venv|__pycache__|dist|\.next)$|\.min\.js$|[.-]lock\./;
const TEST_FILE = /(?:^|\/)(?:tests?|__tests__|fixtures|e2e)\/|(?:^|\/)test_[^/]*$|[._](?:test|spec)\.\w+$/i;
/** Tests often repeat a prompt, so a match in one scores less. */
const TEST_FACTOR = 0.6;
/** A place with less than this share of the best one's score is no candidate. */
const LEAST_SHARE_OF_BEST = 0.7;
const MOST_PLACES = 20;
const FILES_AT_ONCE = 16;

/** Which strings in these folders produced the changed texts? All are looked for in one pass. */
export async function locateInSource(
  host: Host,
  { folders, texts, log }: LocateQuestion,
  { signal, onProgress }: Watch = {},
): Promise<Located> {
  const { files } = host;
  const searches = texts.map((text) => ({ clue: new Clue(text), places: [] as SourcePlace[] }));
  const folderByFile = new Map<string, string>();
  for (const folder of texts.length > 0 ? folders.map((each) => files.paths.resolve(each)) : [])
    for await (const file of filesUnder(files, folder, await Gitignore.above(files, folder), signal))
      folderByFile.set(file, folder);
  if (log !== undefined) folderByFile.delete(files.paths.resolve(log));

  async function search([file, folder]: [string, string]): Promise<void> {
    const text = await smallTextOf(files, file);
    const likely = searches.filter(({ clue }) => clue.mayBeIn(text));
    if (likely.length === 0) return;
    const words = wordsOf(text);
    const matching = likely.filter(({ clue }) => clue.matchesIn(text, words, () => true).length > 0);
    if (matching.length === 0) return;
    const [isText, lines] = [await textTestFor(file, text), new LineIndex(text)];
    // A saved request holds the very words, but did not produce them. Only a {{variable}} shows that it is a template.
    const isRecord = SNIFFED_FILE.test(file) && !PROMPT_FILE.test(file) && looksLikeTranscript(text);
    const factor = TEST_FILE.test(files.paths.relative(folder, file)) ? TEST_FACTOR : 1;
    for (const { clue, places } of matching) {
      for (const { start, end, kind, score } of clue.matchesIn(text, words, isText)) {
        if (isRecord && !(kind === 'hole' && text.slice(start - 3, end + 3).includes('{{'))) continue;
        const range = lines.rangeAt(start, end);
        places.push({ file, range, kind, score: score * factor, excerpt: lineAt(text, range) });
      }
    }
  }

  const all = [...folderByFile];
  for (let done = 0; done < all.length; done += FILES_AT_ONCE) {
    signal?.throwIfAborted();
    if (host.isDueToYield()) {
      onProgress?.(done / all.length);
      await host.yieldToEvents();
    }
    await Promise.all(all.slice(done, done + FILES_AT_ONCE).map(search));
  }
  return { places: searches.map(({ places }) => likeliestOf(places)), searchedFiles: all.length };
}

async function* filesUnder(
  files: Files,
  folder: string,
  outer: Gitignore,
  signal?: AbortSignal,
): AsyncGenerator<string> {
  signal?.throwIfAborted();
  const entries = await files.list(folder).catch((): FolderEntry[] => []);
  const gitignore = entries.some(({ name }) => name === '.gitignore') ? await outer.enter(folder) : outer;
  for (const { name, isFolder } of entries) {
    if (NOT_THE_PROJECT.test(name) || !(isFolder || CODE_OR_PROMPT_FILE.test(name))) continue;
    const path = files.paths.join(folder, name);
    if (gitignore.ignores(path, isFolder)) continue;
    if (isFolder) yield* filesUnder(files, path, gitignore, signal);
    else yield path;
  }
}

/** Where there is a parser for the language, words in a comment or a name do not count. */
async function textTestFor(file: string, text: string): Promise<(offset: number) => boolean> {
  if (!SOURCE_FILE.test(file)) return () => true;
  const strings = await stringsInSource(file, text);
  return (offset) => strings.some(({ span }) => span.start <= offset && offset < span.end);
}

/** Empty for a file that cannot be read, or is too large to have been written by hand. */
function smallTextOf(files: Files, file: string): Promise<string> {
  return files.stream(file).then(
    (stream) => ((stream.sizeBytes ?? Infinity) <= SNIFF_CHARACTERS ? stream.opening() : ''),
    () => '',
  );
}

/** Of a long line, the part that begins a little before the range. */
function lineAt(text: string, { start }: SourceRange): string {
  const from = start.offset - Math.min(start.column - 1, 40);
  return excerptOf(text.slice(from, from + 400).split('\n', 1)[0] ?? '', 120);
}

function likeliestOf(places: SourcePlace[]): SourcePlace[] {
  const [best] = places.sort(
    (a, b) => b.score - a.score || a.file.localeCompare(b.file) || a.range.start.offset - b.range.start.offset,
  );
  return places.filter(({ score }) => score >= (best?.score ?? 0) * LEAST_SHARE_OF_BEST).slice(0, MOST_PLACES);
}

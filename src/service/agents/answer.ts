import type { ChangedText } from '../../core/locate/changed-text';
import { countOf, formatCount } from '../../core/wording';
import type { Skipped } from '../files/file-error';
import { locateInSource, type SourcePlace } from '../locate';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { pathText, quoted, QUOTING_NOTE, Refusal } from './quoting';

/** What a tool works with. */
export interface Asking {
  readonly workspace: Workspace;
  readonly folders: readonly string[];
  /** The file or folder that is asked about, as an absolute path. */
  readonly path: string;
  readonly watch: Watch;
}

export interface Item {
  readonly lines: readonly string[];
  /** Their places in source are added to the lines. */
  readonly changedTexts?: readonly ChangedText[];
}

export interface Answer {
  readonly summary: readonly string[];
  /** Ranked. Only those on the page that is asked for are worked out. */
  readonly items: readonly (() => Item | Promise<Item>)[];
  readonly notes: readonly string[];
}

const PAGE_ITEMS = 8;
const MOST_NOTES = 6;
const MOST_NAMED_PLACES = 3;

/** Relative if there is only one folder that it can be relative to. */
export function placeText({ workspace, folders }: Asking, file: string, line?: number): string {
  const { paths } = workspace.host.files;
  const [only, other] = folders;
  const relative = only !== undefined && other === undefined ? paths.relative(only, file) : '..';
  return pathText((/^\.\.(\/|$)/.test(relative) ? file : relative || '.') + (line === undefined ? '' : `:${line}`));
}

export function skippedNotes(asking: Asking, skipped: readonly Skipped[]): string[] {
  const [first] = skipped;
  if (!first) return [];
  const count = countOf(skipped.length, 'file or folder', 'files or folders');
  return [`Not read: ${count}, such as ${placeText(asking, first.path)}: ${quoted(first.message)}`];
}

export async function pageOf(asking: Asking, { summary, items, notes }: Answer, page: number): Promise<string> {
  const pages = Math.max(1, Math.ceil(items.length / PAGE_ITEMS));
  if (page > pages) throw new Refusal(`There is no page ${page}: this answer has ${countOf(pages, 'page')}.`);
  const skippedItems = (page - 1) * PAGE_ITEMS;
  const shown: Item[] = [];
  for (const item of items.slice(skippedItems, skippedItems + PAGE_ITEMS)) shown.push(await item());

  const texts = shown.flatMap(({ changedTexts = [] }) => changedTexts);
  const question = { folders: asking.folders, texts, log: asking.path };
  const { places } = await locateInSource(asking.workspace.host, question, asking.watch);
  const listed = shown.map(({ lines, changedTexts = [] }, index) => {
    const sources = changedTexts.flatMap((text) => sourceLines(asking, places[texts.indexOf(text)] ?? []));
    return `${skippedItems + index + 1}. ${[...lines, ...sources].join('\n   ')}`;
  });
  const more = page < pages ? ` Ask for page ${page + 1} to see more.` : '';
  const body = [
    ...(page === 1 ? summary : summary.slice(0, 1)),
    ...listed,
    ...(pages > 1 ? [`Page ${page} of ${pages}, ${countOf(items.length, 'item')} in all.${more}`] : []),
    ...(page === 1 ? briefly(notes) : []),
  ].join('\n');
  return withQuotingNote(body);
}

export function withQuotingNote(text: string): string {
  return text.includes('<quoted>') ? `${QUOTING_NOTE}\n${text}` : text;
}

function briefly(notes: readonly string[]): readonly string[] {
  const rest = notes.length - MOST_NOTES;
  return rest > 1 ? [...notes.slice(0, MOST_NOTES), `The command line gives ${formatCount(rest)} more notes.`] : notes;
}

function sourceLines(asking: Asking, places: readonly SourcePlace[]): string[] {
  if (places.length === 0) return ['Source: no string in the given folders holds the words around this change.'];
  return places.slice(0, MOST_NAMED_PLACES).map(({ file, range, excerpt, kind }, index) => {
    const rank = places.length > 1 ? `, candidate ${index + 1} of ${places.length}` : '';
    const what = kind === 'beside' ? 'Source of the text beside it' : 'Source';
    return `${what}${rank}: ${placeText(asking, file, range.start.line)} ${quoted(excerpt)}`;
  });
}

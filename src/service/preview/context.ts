import { type Account, accountFor } from '../../core/context/account';
import { PART_KINDS, type PartKind } from '../../core/context/kinds';
import { type Amounts, type Branch, branchesOf, liesUnder, sumAmounts } from '../../core/context/parts';
import { suggestionsOf } from '../../core/context/suggestions';
import type { Provenance } from '../../core/stepper/provenance';
import { provenanceOfSum, talliesOf } from '../../core/stepper/tally';
import type { Step } from '../../core/stepper/step';
import { rangeOf, type SourceRange, textOf } from '../../core/transcript';
import { type TriedSuggestion, trySuggestions } from '../context-savings';
import type { Watch } from '../watch';
import type { Preview } from './preview';

export interface ContextListing {
  /** By default, the last request of the main conversation. */
  readonly index?: number;
  /** How many rows each heading shows under it, by its key. 0 closes it. */
  readonly shown: Readonly<Record<string, number>>;
  /** The block whose text is shown. */
  readonly openId?: number;
}

export interface ContextQueries {
  context(listing: ContextListing): ContextView;
  contextSuggestions(params: null): TriedSuggestion[];
  contextBlock(itemId: number): { text: string; range: SourceRange | undefined };
}

export interface ContextView {
  readonly index: number;
  readonly requests: number;
  readonly provenance: Provenance;
  readonly total: Amounts;
  readonly rows: readonly ContextRow[];
  readonly chart: MakeUpChart;
}

export interface ContextRow extends Branch {
  /** The row that stands for the rest under a heading has the key of that heading. */
  readonly key: string;
  readonly depth: number;
  /** How many rows the heading with this key shows. */
  readonly shown: number;
  readonly isRest?: true;
}

/** A long conversation has fewer columns than requests. The largest request of each stretch stands for it. */
export interface MakeUpChart {
  readonly layers: readonly { readonly kind: PartKind; readonly tokens: readonly number[] }[];
  readonly peakTokens: number;
  /** The columns that hold one. */
  readonly misses: readonly number[];
  readonly compactions: readonly number[];
}

const FIRST_ROWS = 5;
const MOST_COLUMNS = 400;
const MOST_SHOWN_CHARACTERS = 20_000;

function accountOf(preview: Preview, watch: Watch): Promise<Account> {
  return preview.rememberWork('context', null, () => accountFor(preview.traffic.analysis), watch);
}

export async function contextOf(preview: Preview, listing: ContextListing, watch: Watch): Promise<ContextView> {
  const account = await accountOf(preview, watch);
  const { steps } = preview.traffic.analysis;
  const index = preview.shownIndex(listing.index);
  const tokens = account.tokensIn(index);
  const openItem = account.items.find(({ id }) => id === listing.openId);
  const isUntouched = Object.keys(listing.shown).length === 0;

  function rowsUnder(path: readonly string[], limit: number): ContextRow[] {
    const branches = branchesOf(account, tokens, path);
    const depth = path.length;
    const openFirst = isUntouched ? openAtFirst(branches, depth) : undefined;
    const all = branches.map((branch): ContextRow => {
      const key = keyOf(branch.path ?? [branch.itemId]);
      if (!branch.path) return { ...branch, key, depth, shown: 0 };
      // An open block gets a heading once the log has another of its kind.
      const opens = branch === openFirst || (openItem !== undefined && liesUnder(openItem, branch.path));
      return { ...branch, key, depth, shown: listing.shown[key] ?? (opens ? Math.max(1, FIRST_ROWS - depth * 2) : 0) };
    });
    // What is open stays in view, however many dearer rows the log gains.
    const isOpen = ({ shown, itemId }: ContextRow): boolean =>
      shown > 0 || (itemId !== undefined && itemId === openItem?.id);
    const rest = new Set(all.length > limit + 1 ? all.slice(limit).filter((row) => !isOpen(row)) : []);
    const rows = all
      .filter((row) => !rest.has(row))
      .flatMap((row) => [row, ...(row.path && row.shown > 0 ? rowsUnder(row.path, row.shown) : [])]);
    const [first] = rest;
    if (!first) return rows;
    const more = { kind: first.kind, title: `${rest.size} more`, ...sumAmounts([...rest]) };
    return [...rows, { ...more, key: keyOf(path), depth, shown: limit, isRest: true }];
  }

  const rows = rowsUnder([], Infinity);
  return {
    index,
    requests: steps.length,
    provenance: provenanceOfSum(talliesOf(steps)),
    total: sumAmounts(rows.filter(({ depth }) => depth === 0)),
    rows,
    chart: preview.remember('context chart', null, () => chartOf(account, steps)),
  };
}

/** Until the user chooses, the dearest kind that is about tools is open, and so is the dearest heading under it. */
function openAtFirst(branches: readonly Branch[], depth: number): Branch | undefined {
  if (depth === 0) return branches.find(({ kind }) => kind.startsWith('tool-'));
  return depth === 1 ? branches[0] : undefined;
}

function keyOf(path: readonly unknown[]): string {
  return JSON.stringify(path);
}

function chartOf({ makeUp }: Account, steps: readonly Step[]): MakeUpChart {
  const count = Math.min(steps.length, MOST_COLUMNS);
  const columnOf = ({ index }: Step): number => Math.floor((index * count) / steps.length);
  const columns = Array.from({ length: count }, () => ({ sum: -1, byKind: [] as readonly number[] }));
  for (const step of steps) {
    const byKind = makeUp[step.index] ?? [];
    const sum = byKind.reduce((all, tokens) => all + tokens, 0);
    if (sum > (columns[columnOf(step)]?.sum ?? 0)) columns[columnOf(step)] = { sum, byKind };
  }
  const isCompaction = ({ call, miss }: Step): boolean =>
    call.followsCompaction === true || miss?.cause === 'compaction';
  const columnsWhere = (test: (step: Step) => boolean): number[] => [...new Set(steps.filter(test).map(columnOf))];
  const layers = PART_KINDS.map((kind, rank) => ({ kind, tokens: columns.map(({ byKind }) => byKind[rank] ?? 0) }));
  return {
    layers: layers.filter(({ tokens }) => tokens.some(Boolean)),
    peakTokens: Math.max(...columns.map(({ sum }) => sum)),
    misses: columnsWhere((step) => step.miss !== undefined && !isCompaction(step)),
    compactions: columnsWhere(isCompaction),
  };
}

export async function contextSuggestionsOf(preview: Preview, watch: Watch): Promise<TriedSuggestion[]> {
  const account = await accountOf(preview, watch);
  return preview.rememberWork(
    'context suggestions',
    null,
    () => trySuggestions(preview.traffic, suggestionsOf(account)),
    watch,
  );
}

export async function contextBlockOf(
  preview: Preview,
  itemId: number,
  watch: Watch,
): Promise<ReturnType<ContextQueries['contextBlock']>> {
  const {
    block,
    stretch,
    source = block?.source,
  } = (await accountOf(preview, watch)).items.find(({ id }) => id === itemId) ?? {};
  const whole = stretch ?? (block?.type === 'tool' ? JSON.stringify(block.data, null, 2) : block ? textOf(block) : '');
  const text = whole.length > MOST_SHOWN_CHARACTERS ? `${whole.slice(0, MOST_SHOWN_CHARACTERS)}…` : whole;
  return { text, range: source && rangeOf(source) };
}

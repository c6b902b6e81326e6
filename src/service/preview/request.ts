import type { ReplayStep } from '../../core/replay/replay';
import { countedFiguresOf } from '../../core/online/count';
import { type Layout, sectionTokens } from '../../core/providers/layout';
import { isSimulated } from '../../core/providers/model';
import { providerOf } from '../../core/providers/registry';
import { paybackRequests, termsOf } from '../../core/stepper/bill';
import { missText } from '../../core/stepper/judge/miss';
import { provenanceOf } from '../../core/stepper/provenance';
import { shortfallsOf } from '../../core/stepper/shortfalls';
import { alignedUsage } from '../../core/stepper/spans';
import { contextWindowOf } from '../../core/stepper/step';
import {
  asString,
  type Block,
  type Call,
  hasBody,
  isObject,
  type JsonObject,
  promptTokens,
  rangeOf,
  textOf,
} from '../../core/transcript';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { Watch } from '../watch';
import { isAsRecorded } from './as-recorded';
import type { Listing, Selection } from './questions';
import { filterRows } from './row-filter';
import { foldRows } from './row-folds';
import { isListedBlock, type Listed, listRows } from './rows';
import { ownIndexOf } from '../../core/stepper/stepper';
import type { Preview } from './preview';
import type { BlockView, RequestView, RowsView } from './views';

const MOST_SHOWN_CHARACTERS = 200_000;

async function wholeListOf(preview: Preview, { scenario, index: wanted }: Selection, watch: Watch): Promise<Listed[]> {
  const rendered = await preview.render({ scenario, index: wanted }, watch);
  const { index, run, layout } = rendered;
  const simulated = (run.steps[index] as ReplayStep).usage;
  const bill = isAsRecorded(scenario) ? preview.traffic.recorded[index]?.reply?.bill : undefined;
  return preview.remember('rows', [scenario, index, [...(run.options.files ?? [])]], () =>
    listRows(rendered, bill ? alignedUsage(bill.context, layout, simulated) : simulated, preview.traffic),
  );
}

/** A stretch of the rows that the listing shows. */
export async function rowsOf(
  preview: Preview,
  { from, count, ...listing }: Listing & { from: number; count: number },
  watch: Watch,
): Promise<RowsView> {
  const whole = await wholeListOf(preview, listing, watch);
  const { filter, openId } = listing;
  const shown: readonly Listed[] = filter ? filterRows(whole, filter) : foldRows(whole, listing);
  const blocks = shown.filter(isListedBlock);
  const start = Math.max(0, Math.min(from, shown.length - count));
  const openRow = shown.findIndex(({ row }) => row.id === openId);
  return {
    from: start,
    rows: shown.slice(start, start + count).map(({ row }) => row),
    count: shown.length,
    tokens: blocks.reduce((sum, { row }) => sum + (row.state === 'dropped' ? 0 : row.tokens), 0),
    largestTokens: blocks.reduce((largest, { row }) => Math.max(largest, row.tokens), 0),
    openRow: openRow < 0 ? undefined : openRow,
    labels: [...new Set(whole.filter(isListedBlock).map(({ row }) => row.label))],
  };
}

export async function blockOf(
  preview: Preview,
  { id, ...selection }: Selection & { id: string },
  watch: Watch,
): Promise<BlockView> {
  const { block, row, counterpart } =
    (await wholeListOf(preview, selection, watch)).find((item) => item.row.id === id) ?? {};
  const source = row?.kind === 'breakpoint' ? (block?.marker?.source ?? block?.source) : block?.source;
  return {
    id,
    text: block ? readableTextOf(block) : '',
    counterpartText: counterpart && readableTextOf(counterpart),
    range: source && rangeOf(source),
  };
}

function readableTextOf(block: Block): string {
  const { type, data } = block;
  const text =
    type === 'tool' ? JSON.stringify(data, null, 2) : isObject(data.input) ? inputText(data.input) : textOf(block);
  const rest = text.length - MOST_SHOWN_CHARACTERS;
  return rest > 0 ? `${text.slice(0, MOST_SHOWN_CHARACTERS)}\n[${formatCount(rest)} more characters]` : text;
}

/** Not as JSON, in which a script or a file's content would be one line full of escapes. */
function inputText(input: JsonObject): string {
  return Object.entries(input)
    .map(([key, value]) => `${key}: ${asString(value) ?? JSON.stringify(value, null, 2)}`)
    .join('\n');
}

export async function requestOf(preview: Preview, selection: Selection, watch: Watch): Promise<RequestView> {
  const { traffic, host } = preview;
  const { call, layout, index, run } = await preview.render(selection, watch);
  const step = run.steps[index] as ReplayStep;
  const analyzed = traffic.analysis.steps[index];
  const recorded = isAsRecorded(selection.scenario) ? analyzed : undefined;
  const { request, model } = layout;
  const usage = recorded ? recorded.usage : step.usage;
  const isBilled = recorded?.provenance === 'recorded';
  const counted = isBilled ? undefined : countedFiguresOf({ call, layout, usage }, host.results);
  const parentIndex = analyzed?.link?.parentIndex ?? -1;
  const growthTokens =
    (analyzed?.layout.totalTokens ?? 0) - (traffic.analysis.steps[parentIndex]?.layout.totalTokens ?? 0);
  // How much larger this request would have been without its trim.
  const freedTokens = (run.steps[parentIndex]?.totalTokens ?? 0) + Math.max(0, growthTokens) - step.totalTokens;
  const miss = recorded ? recorded.miss && `${missText(recorded.miss)}.` : trimText(step, call, layout, freedTokens);
  const excessTokens = layout.totalTokens - (contextWindowOf({ call, model }) ?? 0);
  const { context_management: contextManagement } = request.params;
  return {
    index,
    timeMs: call.timeMs,
    thread: call.thread,
    tokens: counted?.tokens ?? (usage ? promptTokens(usage) : layout.totalTokens),
    provenance: counted ? 'counted by the API' : isBilled ? 'recorded' : provenanceOf(call, layout, traffic.engine),
    rowTokens: layout.totalTokens,
    usage: counted?.usage ?? usage,
    costUsd: (counted ?? recorded ?? step).cost?.input ?? null,
    sections: counted?.sections ?? sectionTokens(layout),
    warnings: [
      ...(miss ? [miss] : []),
      ...(step.isOverContextWindow && !isBilled
        ? [`This is ${countOf(excessTokens, 'token')} over the context window of ${model.name}.`]
        : []),
      ...(!hasBody(call) && isBilled ? [] : shortfallsOf(layout, traffic.engine).map(({ message }) => message)),
    ],
    parentIndex: ownIndexOf(analyzed?.comparedIndex),
    contextManagement: contextManagement
      ? JSON.stringify({ betas: request.betas, context_management: contextManagement }, null, 2)
      : undefined,
    isSimulated: isSimulated(model),
    isCountable: !isBilled && hasBody(call) && providerOf(model).usesMessagesApi,
  };
}

function trimText({ miss }: ReplayStep, call: Call, layout: Layout, freedTokens: number): string | undefined {
  if (!miss) return undefined;
  if (!miss.isFromPolicy) return `${missText(miss)}.`;
  const payback = paybackRequests(layout, termsOf(call), miss.costUsd, freedTokens);
  const price = miss.costUsd === null ? '' : ` (+${formatUsd(miss.costUsd)})`;
  return `This trim rewrites ${countOf(miss.missedTokens, 'cached token')}${price}.${paybackText(payback)}`;
}

function paybackText(requests: number | null): string {
  if (requests === null) return '';
  if (requests === Infinity) return ' It frees nothing, so it never pays.';
  return ` It pays for itself after ${countOf(requests, 'request')} without another.`;
}

import type { ReplayStep } from '../../core/experiments/replay/replay';
import { apiCountOf } from '../../core/online/count';
import { type Layout, sectionTokens } from '../../core/providers/layout';
import { isSimulated } from '../../core/providers/model';
import { paybackRequests, termsOf } from '../../core/traffic/bill';
import { missText } from '../../core/traffic/miss';
import { provenanceOf } from '../../core/traffic/provenance';
import { shortfallsOf } from '../../core/traffic/shortfalls';
import { alignedUsage } from '../../core/traffic/spans';
import { contextWindowOf } from '../../core/traffic/step';
import { type Call, hasBody, promptTokens, rangeOf, type SourceRange, textOf } from '../../core/transcript';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { Watch } from '../watch';
import { isAsRecorded } from './as-recorded';
import type { Listing } from './questions';
import { type Listed, listRows } from './rows';
import type { Session } from './session';
import type { RequestView } from './views';

const MOST_SHOWN_CHARACTERS = 200_000;

export async function listedOf(
  session: Session,
  { scenario, index: wanted, unfolded }: Listing,
  watch: Watch,
): Promise<Listed[]> {
  const rendered = await session.render({ scenario, index: wanted }, watch);
  const { index, run, layout } = rendered;
  const simulated = (run.steps[index] as ReplayStep).usage;
  const bill = isAsRecorded(scenario) ? session.recording.recorded[index]?.reply?.bill : undefined;
  const key = [scenario, index, unfolded, [...(run.options.files ?? [])]];
  return session.remember('rows', key, () =>
    listRows(
      rendered,
      bill ? alignedUsage(bill.context, layout, simulated) : simulated,
      session.recording,
      new Set(unfolded),
    ),
  );
}

export async function blockOf(
  session: Session,
  listing: Listing & { row: number },
  watch: Watch,
): Promise<{ text: string; range: SourceRange | undefined }> {
  const { block, row } = (await listedOf(session, listing, watch))[listing.row] ?? {};
  const source = row?.kind === 'breakpoint' ? (block?.marker?.source ?? block?.source) : block?.source;
  const text = !block ? '' : block.type === 'tool' ? JSON.stringify(block.data, null, 2) : textOf(block);
  const rest = text.length - MOST_SHOWN_CHARACTERS;
  return {
    text: rest > 0 ? `${text.slice(0, MOST_SHOWN_CHARACTERS)}\n[${formatCount(rest)} more characters]` : text,
    range: source && rangeOf(source),
  };
}

export async function requestOf(session: Session, listing: Listing, watch: Watch): Promise<RequestView> {
  const { recording, host } = session;
  const { call, layout, index, run } = await session.render(listing, watch);
  const step = run.steps[index] as ReplayStep;
  const analyzed = recording.analysis.steps[index];
  const recorded = isAsRecorded(listing.scenario) ? analyzed : undefined;
  const { request, model } = layout;
  const usage = recorded ? recorded.usage : step.usage;
  const isBilled = recorded?.provenance === 'recorded';
  const apiTokens = isBilled ? undefined : apiCountOf(layout, host.results);
  const previous = run.steps[analyzed?.link?.parentIndex ?? -1];
  const growthTokens =
    (analyzed?.layout.totalTokens ?? 0) -
    (recording.analysis.steps[analyzed?.link?.parentIndex ?? -1]?.layout.totalTokens ?? 0);
  const miss = recorded
    ? recorded.miss && `${missText(recorded.miss)}.`
    : trimText(step, call, layout, (previous?.totalTokens ?? 0) + Math.max(0, growthTokens) - step.totalTokens);
  const excessTokens = layout.totalTokens - (contextWindowOf({ call, model }) ?? 0);
  const { context_management: contextManagement } = request.params;
  return {
    index,
    timeMs: call.timeMs,
    thread: call.thread,
    tokens: apiTokens ?? (usage ? promptTokens(usage) : layout.totalTokens),
    provenance:
      apiTokens !== undefined
        ? 'counted by the API'
        : isBilled
          ? 'recorded'
          : provenanceOf(call, layout, recording.engine),
    usage,
    costUsd: (recorded ?? step).cost?.input ?? null,
    sections: sectionTokens(layout),
    warnings: [
      ...(miss ? [miss] : []),
      ...(step.isOverContextWindow && !isBilled
        ? [`This is ${countOf(excessTokens, 'token')} over the context window of ${model.name}.`]
        : []),
      ...(!hasBody(call) && isBilled ? [] : shortfallsOf(layout, recording.engine).map(({ message }) => message)),
    ],
    rowCount: (await listedOf(session, listing, watch)).length,
    contextManagement: contextManagement
      ? JSON.stringify({ betas: request.betas, context_management: contextManagement }, null, 2)
      : undefined,
    isSimulated: isSimulated(model),
    isCountable: !isBilled && hasBody(call) && isSimulated(model),
  };
}

function trimText({ miss }: ReplayStep, call: Call, layout: Layout, freedTokens: number): string | undefined {
  if (!miss) return undefined;
  if (!miss.isFromPolicy) return `${missText(miss)}.`;
  const payback = paybackRequests(layout, termsOf(call), miss.costUsd, freedTokens);
  const price = miss.costUsd === null ? '' : ` (+${formatUsd(miss.costUsd)})`;
  const verdict =
    payback === null
      ? ''
      : payback === Infinity
        ? ' It frees nothing, so it never pays.'
        : ` It pays for itself after ${countOf(payback, 'request')} without another.`;
  return `This trim rewrites ${countOf(miss.missedTokens, 'cached token')}${price}.${verdict}`;
}

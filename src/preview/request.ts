import {
  alignedUsage,
  apiCountOf,
  countOf,
  formatCount,
  formatUsd,
  isSimulated,
  type Layout,
  missText,
  paybackRequests,
  promptTokens,
  provenanceOf,
  rangeOf,
  type ReplayStep,
  sectionTokens,
  shortfallsOf,
  type SourceRange,
  textOf,
} from '../core';
import type { Listing } from '../protocol';
import { isAsRecorded } from './as-recorded';
import { type Listed, listRows } from './rows';
import type { Session } from './session';
import type { RequestView } from './views';

const MOST_SHOWN_CHARACTERS = 200_000;

export async function listedOf(session: Session, { scenario, index: wanted, unfolded }: Listing): Promise<Listed[]> {
  const rendered = await session.render({ scenario, index: wanted });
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
): Promise<{ text: string; range: SourceRange | undefined }> {
  const { block, row } = (await listedOf(session, listing))[listing.row] ?? {};
  const source = row?.kind === 'breakpoint' ? (block?.marker?.source ?? block?.source) : block?.source;
  const text = !block ? '' : block.type === 'tool' ? JSON.stringify(block.data, null, 2) : textOf(block);
  const rest = text.length - MOST_SHOWN_CHARACTERS;
  return {
    text: rest > 0 ? `${text.slice(0, MOST_SHOWN_CHARACTERS)}\n[${formatCount(rest)} more characters]` : text,
    range: source && rangeOf(source),
  };
}

export async function requestOf(session: Session, listing: Listing): Promise<RequestView> {
  const { recording, surroundings } = session;
  const { layout, index, run } = await session.render(listing);
  const step = run.steps[index] as ReplayStep;
  const analyzed = recording.analysis.requests[index];
  const recorded = isAsRecorded(listing.scenario) ? analyzed : undefined;
  const { request, model } = layout;
  const usage = recorded ? recorded.usage : step.usage;
  const isBilled = recorded?.provenance === 'recorded';
  const apiTokens = isBilled ? undefined : apiCountOf(layout, surroundings.results);
  const previous = run.steps[analyzed?.link?.previousIndex ?? -1];
  const growthTokens =
    (analyzed?.layout.totalTokens ?? 0) -
    (recording.analysis.requests[analyzed?.link?.previousIndex ?? -1]?.layout.totalTokens ?? 0);
  const miss = recorded
    ? recorded.miss && `${missText(recorded.miss)}.`
    : trimText(step, layout, (previous?.totalTokens ?? 0) + Math.max(0, growthTokens) - step.totalTokens);
  const excessTokens = layout.totalTokens - (model.contextWindowTokens ?? 0);
  const { context_management: contextManagement } = request.params;
  return {
    index,
    timeMs: request.timeMs,
    thread: request.thread,
    tokens: apiTokens ?? (usage ? promptTokens(usage) : layout.totalTokens),
    provenance:
      apiTokens !== undefined ? 'counted by the API' : isBilled ? 'recorded' : provenanceOf(layout, recording.engine),
    usage,
    costUsd: (recorded ?? step).cost?.input ?? null,
    sections: sectionTokens(layout),
    warnings: [
      ...(miss ? [miss] : []),
      ...(step.isOverContextWindow && !isBilled
        ? [`This is ${countOf(excessTokens, 'token')} over the context window of ${model.name}.`]
        : []),
      ...(request.isPartial && isBilled ? [] : shortfallsOf(layout, recording.engine).map(({ message }) => message)),
    ],
    rowCount: (await listedOf(session, listing)).length,
    contextManagement: contextManagement
      ? JSON.stringify({ betas: request.betas, context_management: contextManagement }, null, 2)
      : undefined,
    isCountable: !isBilled && !request.isPartial && isSimulated(model),
  };
}

function trimText({ miss }: ReplayStep, layout: Layout, freedTokens: number): string | undefined {
  if (!miss) return undefined;
  if (miss.cause !== 'policy') return `${missText({ ...miss, cause: miss.cause })}.`;
  const payback = paybackRequests(layout, miss.costUsd, freedTokens);
  const price = miss.costUsd === null ? '' : ` (+${formatUsd(miss.costUsd)})`;
  const verdict =
    payback === null
      ? ''
      : payback === Infinity
        ? ' It frees nothing, so it never pays.'
        : ` It pays for itself after ${countOf(payback, 'request')} without another.`;
  return `This trim rewrites ${countOf(miss.missedTokens, 'cached token')}${price}.${verdict}`;
}

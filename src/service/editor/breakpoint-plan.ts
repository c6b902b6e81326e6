import { parsePolicy } from '../../core/policies/spec';
import { createMarking } from '../../core/providers/marking';
import { isSimulated } from '../../core/providers/model';
import { providerOf } from '../../core/providers/registry';
import { readTranscript } from '../../core/readers/read-transcript';
import { recommend } from '../../core/recipes/recommend';
import { scoreBaseline } from '../../core/replay/compare/compare';
import { createRenderer } from '../../core/replay/render';
import { applyEdits } from '../../core/rules/fixes/json-edits';
import {
  type BreakpointPlan,
  hasRejectedMarkers,
  placeBreakpoints,
  placementOf,
  placesOf,
} from '../../core/rules/fixes/place-breakpoints';
import { markableAtOrBefore } from '../../core/rules/fixes/markers';
import { LEAST_USD } from '../../core/rules/fixes/traffic-cost';
import type { Analysis } from '../../core/stepper/analyze';
import { prepareTraffic, type Traffic } from '../../core/traffic/traffic';
import { type Call, historyOf, seriesOf, textBlock, type Transcript, withRequest } from '../../core/transcript';
import type { Work } from '../../core/work';

/** One request shows no traffic, so it is taken to be sent again with these as its last block. */
const OTHER_QUESTIONS = ['Why?', 'And then?'];

/** The recipe's markers as an edit of the file. Its other steps are left out, so the edited file is priced anew. */
export function* planBreakpoints(analysis: Analysis, text: string): Work<BreakpointPlan> {
  const { transcript, engine, steps } = analysis;
  if (!steps.every(({ model }) => providerOf(model).usesMessagesApi || !isSimulated(model)))
    throw new Error(
      'Breakpoints are placed only in requests to Claude. For another vendor, the recipe in the preview says where they go.',
    );
  const trafficOf = (calls: readonly Call[]): Traffic => prepareTraffic({ ...transcript, kind: 'log', calls }, engine);
  const [calls, isRejected, mark] = [callsOf(transcript), hasRejectedMarkers(analysis), createMarking()];
  // Markers that the API rejects may well simulate as the cheapest.
  const traffic = trafficOf(isRejected ? calls.map((call) => mark(call, [], '5m')) : calls);
  const { recipe } = yield* recommend([{ traffic }], { isLossless: true }, { skipsTrims: true });
  const { costBeforeUsd: beforeUsd } = recipe;
  if (beforeUsd === null) throw new Error('The price of this model is not known, so placements cannot be ranked.');
  const unchanged = { places: [], ttl: '', beforeUsd, afterUsd: beforeUsd, fix: undefined };
  if (recipe.steps.length === 0 && !isRejected) return unchanged;

  const render = createRenderer(traffic, parsePolicy(recipe.spec));
  // A body stands for a series of calls, and is the last of them.
  const series = seriesOf(transcript);
  const indexBySource = new Map(series.map(({ request }, index) => [request.source, index]));
  const placements = steps.flatMap(({ call, layout }) => {
    const index = indexBySource.get(call.request.source);
    if (index === undefined) return [];
    const { ttls } = placementOf(layout, render(index).layout);
    // The question of a lone request is taken to change, so nothing would read it.
    const question = series.length === 1 ? markableAtOrBefore(layout.last) : undefined;
    return { layout, ttls: new Map([...ttls].filter(([slot]) => slot !== question)) };
  });
  const [fix, last] = [placeBreakpoints(analysis, text, placements), placements.at(-1)];
  if (!fix || !last) return unchanged;
  const edited = readTranscript(applyEdits(text.replace(/^\uFEFF/, ''), fix.edits));
  // Recorded usage describes the requests as they were.
  const unsent = callsOf(edited).map((call) => ({ ...call, reply: call.reply && { ...call.reply, bill: undefined } }));
  const afterUsd = (yield* scoreBaseline(trafficOf(unsent))).score.costUsd ?? beforeUsd;
  if (!isRejected && afterUsd >= beforeUsd - LEAST_USD) return unchanged;
  const ttl = [...new Set(last.ttls.values())].join(' and ');
  return { places: placesOf(last), ttl, beforeUsd: isRejected ? null : beforeUsd, afterUsd, fix };
}

function callsOf(transcript: Transcript): readonly Call[] {
  const calls = seriesOf(transcript);
  const [only] = calls;
  return only && calls.length === 1 ? [only, ...OTHER_QUESTIONS.map((question) => asking(only, question))] : calls;
}

function asking(call: Call, question: string): Call {
  const { history } = call.request;
  const last = history?.message.blocks.at(-1);
  if (!history || last?.type !== 'text') return call;
  const blocks = history.message.blocks.with(-1, textBlock(question, { marker: last.marker }));
  return withRequest(call, { history: historyOf([{ ...history.message, blocks }], history.parent) });
}

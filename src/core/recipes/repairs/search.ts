// Finds the repairs for one template, on a bounded part of its traffic.
import { groupBy } from '../../group-by';
import { type Arrangement, AS_IT_IS, type MarkPlace } from '../../policies/layers/plan';
import type { Model } from '../../providers/model';
import { providerOf } from '../../providers/registry';
import type { Template } from '../../templates/learn';
import type { SentRequest } from '../../templates/sample';
import type { Traffic } from '../../traffic/traffic';
import { commonLength, prefixOf, type Ttl } from '../../transcript';
import type { Work } from '../../work';
import { forTemplates } from '../recipe-file';
import type { Proposal } from '../step';
import { arrangementsOf } from './arrangements';
import { type Bench, layOutUnder, stretchesOf } from './bench';
import { editsOf } from './edits';
import { layersSpecOf, markingSteps } from './layers-step';
import { cheapestMarking, type MarkingLimits, type Priced } from './marking';

const MOST_REQUESTS = { compared: 240, marked: 1200 };
/** In a shorter log, what is written may well be read by requests that the log does not hold. */
export const LEAST_REQUESTS_TO_CACHE_LESS = 10;
/** Moving text must save this share more than leaving it, and any other step a little. */
const LEAST_GAIN = { move: 0.01, edit: 0.003 };

export interface TemplateSearch extends Bench {
  readonly template: Template;
  readonly speaker: Arrangement['speaker'];
  /** Trims that the repairs are to go with. They take the place of repairs to the client's own trimming. */
  readonly trims: readonly Proposal[];
}

interface Candidate extends Priced {
  readonly edits: readonly Proposal[];
  readonly arrangement: Arrangement;
}

/** The model that most of a template's requests go to. */
export function modelOf({ template, traffics, options }: Omit<TemplateSearch, 'speaker' | 'trims' | 'heldOut'>): Model {
  const requests = [...template.requests.keys()];
  const [most] = [...groupBy(requests, ({ model }) => model).values()].sort((a, b) => b.length - a.length);
  const { model, list } = (most as SentRequest[])[0] as SentRequest;
  return options.model === undefined ? model : (traffics[list] as Traffic).engine.catalogue.resolve(options.model);
}

/**
 * One repair often saves nothing while another fault remains, so this starts with every edit that the traffic suggests,
 * finds the layers for that, and then takes away whatever turns out not to be needed.
 */
export function* repairsOfTemplate(search: TemplateSearch): Work<Proposal[]> {
  const { template, traffics, trims, speaker } = search;
  const [all, model] = [[...template.requests.keys()], modelOf(search)];
  const { engine } = traffics[all[0]?.list ?? 0] as Traffic;
  const limits = limitsOf(all, traffics, model);
  const opening = sharedOpeningOf(all);

  function* price(
    edits: readonly Proposal[],
    arrangement: Arrangement,
    most = MOST_REQUESTS.compared,
  ): Work<Candidate> {
    const layered = arrangement === AS_IT_IS ? [] : [{ spec: layersSpecOf({ ...arrangement, marks: [] }) }];
    const steps = [...trims, ...[...edits, ...layered].map((step) => forTemplates(step, [template]))];
    const laid = yield* layOutUnder(steps, stretchesOf(all, most), search);
    const fixedPlaces = fixedPlacesOf(arrangement, template, opening);
    return {
      edits,
      arrangement,
      ...cheapestMarking(laid, { ...limits, fixedPlaces, keepsOwn: layered.length === 0 }, engine),
    };
  }

  const faults = editsOf(all, traffics).filter((ways) => trims.length === 0 || !ways.some(replacesTrimming));
  let chosen: (Proposal | undefined)[] = faults.map((ways) => ways.at(-1));
  const editsIn = (choices: typeof chosen): Proposal[] => choices.filter((edit) => edit !== undefined);
  let best = yield* price(editsIn(chosen), AS_IT_IS);
  for (const arrangement of arrangementsOf(template, model, speaker).slice(1)) {
    const other = yield* price(best.edits, arrangement);
    if (other.usd < best.usd * (1 - LEAST_GAIN.move)) best = other;
  }
  for (const [rank, ways] of faults.entries()) {
    for (const way of [undefined, ...ways.slice(0, -1)]) {
      const lesser = yield* price(editsIn(chosen.with(rank, way)), best.arrangement);
      if (best.usd < lesser.usd * (1 - LEAST_GAIN.edit)) continue;
      [best, chosen] = [lesser, chosen.with(rank, way)];
      break;
    }
  }
  if (all.length > MOST_REQUESTS.compared) best = yield* price(best.edits, best.arrangement, MOST_REQUESTS.marked);
  // A steadier history pays only once the prompt is cached, so it is listed after the breakpoints.
  return [
    ...best.edits.filter((edit) => !replacesTrimming(edit)),
    ...markingSteps(template, best.arrangement, best.marking, model),
    ...best.edits.filter(replacesTrimming),
  ].map((step) => ({ ...forTemplates(step, [template]), template: template.name }));
}

function replacesTrimming({ spec }: Proposal): boolean {
  return /^(unbounded|steady-window)/.test(spec);
}

function limitsOf(
  requests: readonly SentRequest[],
  traffics: readonly Traffic[],
  model: Model,
): Omit<MarkingLimits, 'fixedPlaces' | 'keepsOwn'> {
  const steps = requests.flatMap(({ list, index }) => traffics[list]?.analysis.steps[index] ?? []);
  const { lifetimeSeconds, markers } = providerOf(model);
  const times = steps.flatMap(({ call }) => call.timeMs ?? []);
  const mayRetime = new Set(times).size > 1;
  const lasts = times.some((timeMs) => Math.abs(timeMs - (times[0] ?? 0)) > lifetimeSeconds['5m'] * 1000);
  const hasLong = !requests.some(({ request }) => markers?.lacksLongLifetime?.(request));
  // Without times, the user's choice stands.
  const asked: Ttl = steps.some(({ layout }) => layout.breakpoints.some(({ ttl }) => ttl === '1h')) ? '1h' : '5m';
  const ttls: Ttl[] = mayRetime ? (lasts && hasLong ? ['5m', '1h'] : ['5m']) : [asked];
  return { ttls, mayRetime, isShort: requests.length < LEAST_REQUESTS_TO_CACHE_LESS };
}

function fixedPlacesOf({ layers }: Arrangement, { sections }: Template, opening: number): MarkPlace[] {
  const inPlace = (place: string): MarkPlace[] =>
    layers.flatMap(([first = 0], layer) => (sections[first]?.place === place ? (`${layer + 1}` as const) : []));
  const ofOpening: MarkPlace[] = opening > 0 ? [`opening${opening}`] : [];
  // Past a few layers, only the steadiest and the last are worth one of four breakpoints.
  const few = (places: MarkPlace[]): MarkPlace[] =>
    places.length > 4 ? places.toSpliced(3, places.length - 4) : places;
  return ['tools', ...few(inPlace('system')), 'system', ...few(inPlace('message')), ...ofOpening];
}

/** How many messages conversations mostly begin with in common, such as example turns. */
function sharedOpeningOf(requests: readonly SentRequest[]): number {
  const firsts = [...groupBy(requests, ({ conversation }) => conversation).values()]
    .slice(0, 200)
    .map(([first]) => first);
  const lengths = [...groupBy(firsts, ({ request }) => prefixOf(request.history, 1)?.hash).values()].flatMap((same) =>
    same.slice(1).map(({ request }) => commonLength(request.history, same[0].request.history)),
  );
  return [...groupBy(lengths, (length) => length).values()].sort((a, b) => b.length - a.length)[0]?.[0] ?? 0;
}

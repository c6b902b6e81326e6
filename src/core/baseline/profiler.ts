import { groupBy } from '../group-by';
import type { Engine } from '../engine';
import type { Layout } from '../providers/layout';
import { remembered } from '../remembered';
import { type Sorted, TemplateSorter } from '../report/template-sorter';
import { costOf } from '../stepper/bill';
import { goesOnFrom } from '../stepper/judge/goes-on';
import { isWaste, missedTokensOf } from '../stepper/judge/waste';
import type { Step } from '../stepper/step';
import { Stepper } from '../stepper/stepper';
import { fixedPrintOf, toolsPrintOf } from '../templates/fingerprint';
import { blocksAt, keyOf, unitsOf } from '../templates/units';
import { type Call, type Hash, hashValue, lengthOf, NO_USAGE, settledHistoryOf, type Usage } from '../transcript';
import type { Misses, Profile, Stage, Variant } from './baseline-file';
import { fixedTextOf, type Part, typicalOf } from './fixed-text';
import { observe, type Observed, type Standing } from './observed';
import { linesOf, outlineOf, type Prompts } from './outline';
import { PairFinder, Sample } from './samples';
import { sharingOf } from './sharing';
import { shortenedSharesOf } from './shortening';
import { type HeldVariant, variantsOf } from './variants';

/** These bound the text that is kept. More requests wait than the sorter needs to learn from. */
const MOST = { waiting: 250, latestOpenings: 24, strays: 40 };
/** A copy that comes later than this is more likely another test that asks the same. */
const RECENT_REQUESTS = 8;

export interface ProfiledTemplate {
  readonly profile: Profile;
  /** The prompt's own opening words. */
  readonly name: string | undefined;
  readonly requests: readonly Observed[];
  readonly prompts: Prompts;
  readonly variants: readonly HeldVariant[];
  /** It has too many different tenants or documents for each to be held against all the others. */
  readonly isPartlyPaired: boolean;
}

interface Entry {
  readonly observed: Observed;
  readonly sorted: Sorted | undefined;
}

interface Group {
  readonly name: string | undefined;
  readonly requests: Observed[];
  /** By the messages that they open with, so that a long conversation does not fill the sample. */
  readonly samples: Sample<Layout>;
  readonly openings: Sample<{ readonly layout: Layout; readonly observed: Observed }>;
  readonly pairs: Readonly<Record<Part, PairFinder>>;
}

/** Sorts a stream of requests by template, and says how each template is sent. */
export class Profiler {
  private readonly sorter = new TemplateSorter();
  private readonly groups = new Map<string, Group>();
  private readonly waiting: (Entry & { readonly layout: Layout })[] = [];
  private readonly byIndex = new Map<number, Entry>();
  private readonly recordingByFile = new Map<string, string>();
  /** The logs that `record` has added to more than once. */
  readonly mixedFiles = new Set<string>();
  private latestOpenings: Layout[] = [];
  private recent: { readonly index: number; readonly hash: Hash }[] = [];

  /** Indexes start again with each cache. */
  startCache(): void {
    this.byIndex.clear();
    this.recent = [];
    this.latestOpenings = [];
  }

  /** `layout` is the request as it goes out, which under a recipe is not the step's. */
  add(step: Step, layout: Layout, engine: Engine): Observed {
    const { index, link, call } = step;
    const hash = hashValue([step.model.id, step.layout.last.key, call.request.params]);
    const isResent = call.known !== 'usage' && this.recent.some((other) => other.hash === hash);
    // What has been continued was of use, so the same request after that starts another conversation.
    const open = this.recent.filter((other) => isResent || other.index !== link?.parentIndex);
    this.recent = [...open.filter((other) => other.hash !== hash), { index, hash }].slice(-RECENT_REQUESTS);
    const parent = this.byIndex.get(link?.parentIndex ?? -1);
    const linked = (parent?.observed.depth ?? 0) + (isResent && parent ? 0 : 1);
    // Links are lost where the last message changes before it joins the history.
    const depth = Math.max(linked, Math.ceil(lengthOf(call.request.history) / 2));
    const stage = isResent ? undefined : this.stageOf(layout, parent !== undefined);
    const entry = this.enter(step, layout, engine, parent, { isRejected: false, isResent, stage, depth });
    this.byIndex.set(index, entry);
    return entry.observed;
  }

  /** It is sorted as if it had been accepted, so that a template is known even if all its requests are rejected. */
  addRejected(call: Call, engine: Engine): void {
    const step = new Stepper(engine).step({ ...call, isRejected: undefined }, 0);
    this.enter(step, step.layout, engine, undefined, { isRejected: true, isResent: false, stage: undefined, depth: 1 });
  }

  /** The most used first. */
  close(): ProfiledTemplate[] {
    this.sorter.close();
    this.settle(0);
    return [...this.groups.values()].sort((a, b) => b.requests.length - a.requests.length).map(profiled);
  }

  private stageOf(layout: Layout, isLinked: boolean): Stage {
    const { history } = layout.request;
    // Two conversations that open with the same words may be linked too.
    const isFirstMessage = lengthOf(settledHistoryOf(history)) === 1;
    if (!isFirstMessage && (isLinked || this.latestOpenings.some((opening) => goesOnFrom(opening, layout))))
      return 'later';
    this.latestOpenings = [...this.latestOpenings, layout].slice(-MOST.latestOpenings);
    return 'opening';
  }

  private enter(
    step: Step,
    layout: Layout,
    engine: Engine,
    parent: Entry | undefined,
    facts: Pick<Observed, Standing>,
  ): Entry {
    const { origin, recordingId = '' } = step.call;
    if (origin && remembered(this.recordingByFile, origin.file, () => recordingId) !== recordingId)
      this.mixedFiles.add(origin.file);
    const observed = { ...facts, ...observe(step, layout, parent?.observed) };
    const entry = { observed, sorted: this.sorter.add(step, parent?.sorted, engine) };
    this.waiting.push({ ...entry, layout });
    this.settle(entry.sorted?.template === undefined || this.waiting.length > 1 ? MOST.waiting : 0);
    return entry;
  }

  private settle(left: number): void {
    for (const { observed, sorted, layout } of this.waiting.splice(0, Math.max(0, this.waiting.length - left))) {
      const name = sorted?.template;
      const key = name === undefined ? this.strayKeyOf(layout) : `template ${name}`;
      const { requests, samples, openings, pairs } = remembered(this.groups, key, (): Group => ({
        name,
        requests: [],
        openings: new Sample(),
        samples: new Sample(),
        pairs: { head: new PairFinder('head'), messages: new PairFinder('messages') },
      }));
      requests.push(observed);
      const opening = blocksAt(layout.request, 'message').map(({ hash }) => hash);
      // Conversations that open with the same examples differ only further on.
      const rest = observed.stage === 'opening' ? layout.request.history?.hash : Math.min(observed.depth, 2);
      samples.add(`${opening.join()} ${rest}`, layout);
      if (observed.stage !== 'opening') continue;
      openings.add(String(layout.last.key), { layout, observed });
      for (const finder of Object.values(pairs)) finder.add(layout);
    }
  }

  /** A prompt that a run sends only once has no template, but can still be held against the baseline's. */
  private strayKeyOf({ request }: Layout): string {
    const key = `${toolsPrintOf(request)} ${fixedPrintOf(unitsOf(blocksAt(request, 'system'))).hash}`;
    return this.groups.has(key) || this.groups.size < MOST.strays ? key : 'others';
  }
}

/** Pauses are the test's own, and those of one run must not hide a miss in another. */
function wastedShareOf(requests: readonly Observed[]): number {
  const wasted = missedTokensOf(requests.flatMap(({ waste }) => waste.filter(({ cause }) => cause !== 'ttl-expired')));
  // What was billed may be more than we count.
  return Math.min(1, wasted / (requests.reduce((sum, { tokens }) => sum + tokens, 0) || 1));
}

/** The first request has nothing to miss. */
export function opportunitiesIn(requests: readonly Observed[], stage: Stage): Observed[] {
  return requests.filter((one) => one.stage === stage).slice(stage === 'opening' ? 1 : 0);
}

export function missesOf(all: readonly Observed[], stage: Stage): Misses {
  const requests = opportunitiesIn(all, stage);
  const causes = groupBy(
    // A change that a pause made free is known all the same.
    requests.flatMap(({ waste, miss }) => [
      ...new Set([...waste, ...(miss?.causes.filter(isWaste) ?? [])].map(({ cause }) => cause)),
    ]),
    (cause) => cause,
  );
  return {
    opportunities: requests.length,
    wastedShare: Number(wastedShareOf(requests).toFixed(4)),
    causes: Object.fromEntries([...causes].map(([cause, { length }]) => [cause, length])),
  };
}

export type CachedKey = 'cachedTokens' | 'longLivedTokens';

/** What is cached beyond the `messageTokens` of fixed text depends on the test, and so does a minimum that it meets. */
export function cachedFixedTokensOf(requests: readonly Observed[], key: CachedKey, messageTokens: number): number {
  return typicalOf(
    requests.map((one) => {
      const tokens = Math.min(one[key], one.headTokens + messageTokens);
      return tokens < (one.model.minimumTokens ?? 0) ? 0 : tokens;
    }),
  );
}

function profiled(group: Group): ProfiledTemplate {
  const { name, requests, samples, pairs } = group;
  const prompts = samples.items.map(linesOf);
  const variants = variantsOf(
    group.openings.items.map(({ layout, observed }) => ({ lines: linesOf(layout), request: observed })),
  );
  const isPartlyPaired = Object.values(pairs).some(({ isPartial, paired }) => isPartial && paired.size === 0);
  return {
    name,
    requests,
    prompts,
    variants,
    isPartlyPaired,
    profile: profileOf(
      group,
      prompts,
      variants.map(({ variant }) => variant),
    ),
  };
}

function profileOf(
  { requests: all, samples: { items: layouts }, openings, pairs }: Group,
  prompts: Prompts,
  variants: Variant[],
): Profile {
  const requests = all.filter(({ isRejected }) => !isRejected);
  const count = (test: (request: Observed) => unknown): number => requests.filter(test).length;
  const models = [...new Map(all.map(({ model }) => [model.id, model])).values()];
  const usdPerMillionOf = (kind: keyof Usage): number | null => {
    const prices = models.flatMap((model) => costOf(model, { ...NO_USAGE, [kind]: 1000 })?.input ?? []);
    return prices.length > 0 ? Number((Math.max(...prices) * 1000).toFixed(4)) : null;
  };
  const firsts = openings.items.length > 0 ? openings.items.map(({ layout }) => layout) : layouts.slice(0, 1);
  const { sentences, sizes, fixedMessages } = fixedTextOf(layouts, firsts);
  for (const one of all) if (one.history && one.history.messages - fixedMessages <= 2) one.history = undefined;
  const typical = (key: CachedKey): number => cachedFixedTokensOf(all, key, sizes.message?.fixedTokens ?? 0);
  const toolNames = toolsPrintOf((layouts[0] as Layout).request);
  return {
    id: keyOf([toolNames, ...sentences].join()),
    sentences,
    toolNames,
    models: models.map(({ id }) => id).sort(),
    inputUsdPerMillion: usdPerMillionOf('input'),
    readUsdPerMillion: usdPerMillionOf('cacheRead'),
    requests: requests.length,
    continuingRequests: count(({ history }) => history),
    rejectedRequests: all.length - requests.length,
    repeatedRequests: count(({ isResent }) => isResent),
    longestConversation: requests.reduce((most, { depth }) => Math.max(most, depth), 0),
    sizes,
    outline: outlineOf(prompts),
    variants,
    cachedTokens: typical('cachedTokens'),
    longLivedTokens: typical('longLivedTokens'),
    cachedHistories: count(({ history }) => history?.isCached),
    longLivedHistories: count(({ history }) => history?.isLongLived),
    cachedLastTurns: count(({ history }) => history?.isLastTurnCached),
    shortenedShares: shortenedSharesOf(opportunitiesIn(requests, 'later')),
    sharing: sharingOf(firsts, pairs, sizes),
    misses: { opening: missesOf(requests, 'opening'), later: missesOf(requests, 'later') },
  };
}

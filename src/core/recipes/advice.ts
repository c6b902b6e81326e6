import { takesLateSystemMessage } from '../policies/layers/late-text';
import { providerOf } from '../providers/registry';
import type { WasteTotal } from '../stepper/judge/waste';
import type { Template } from '../templates/learn';
import { THREAD_ADVICE } from '../policies/threaded';
import { BEST_CASE_REPLAY_TEXT } from '../providers/best-case';
import { countOf, excerptOf, formatCount, formatShare, formatUsd, listOf } from '../wording';
import { leastKeptShare, probeCountOf, type ProbeResult } from '../replay/recall/recall';
import { floorOf, forgottenBy, isKept, type Obstacle, obstacleOf, type Requirements } from './requirements';
import type { RecipeTemplate } from './recipe-file';
import { heldOutOf, LEAST_CONVERSATIONS_TO_HOLD_OUT } from './repairs/bench';
import { LEAST_SAVING_SHARE } from './repairs/repairs';
import type { PricedStep } from './step';
import { type ThirtyDays, thirtyDaysOf } from './thirty-days';
import type { Trial } from './trials';
import type { UnderMinimum } from './under-minimum';
import type { MissSummary } from '../stepper/judge/miss';
import { type BillCheck, billGapText } from '../replay/billed';
import type { Client } from '../transcript';
import { listedSteps } from './priced-steps';
import { unmendedMisses } from './unmended';

/** The answer to "what should I change?", as plain data. Costs are of input and side calls. */
export interface Advice {
  /** `change-nothing`: nothing that qualifies saves enough to be worth shipping. */
  readonly verdict: 'change' | 'change-nothing' | 'none-qualifies' | 'price-unknown';
  readonly headline: string;
  /** Null if any call has no price. The savings are then those of the calls that have one. */
  readonly costBeforeUsd: number | null;
  readonly costAfterUsd: number | null;
  readonly savingUsd: number | null;
  /** The saving as a share of the cost before. */
  readonly avoidableShare: number | null;
  /** Set if the cost before is far from the bill. Show it beside the costs. */
  readonly billGapText?: string;
  /** Set if something is saved and the log is long enough to show a rate. */
  readonly thirtyDays?: ThirtyDays;
  /** Nothing needs changing. False where nothing is advised but much was wasted, or waste cannot be judged. */
  readonly isAllClear: boolean;
  readonly steps: readonly PricedStep[];
  /** All the steps as one spec. */
  readonly spec: string;
  /** Why nothing cheaper is advised, what would help, and which of the user's own probes are lost. */
  readonly reasons: readonly string[];
  /** What would save more, at the price of forgetting. */
  readonly further: readonly Further[];
  /** What would save more if the operator's text could move into a user's turn. */
  readonly roleChange?: RoleChange;
  /** What a recipe file keeps of each template. */
  readonly templates: readonly RecipeTemplate[];
  /** The repairs that have nothing to act on in this traffic, by name. */
  readonly idlePolicies: readonly string[];
}

export interface RoleChange {
  /** On top of the repairs'. */
  readonly savingUsd: number;
  readonly text: string;
  readonly spec: string;
}

export interface Further extends Pick<PricedStep, 'title' | 'detail' | 'isHabit'> {
  /** On top of the recipe's. */
  readonly savingUsd: number;
  /** Derived probes whose evidence the recipe keeps and this does not, out of all of them. */
  readonly lostFacts: number;
  readonly facts: number;
  /** The same for the user's own probes. */
  readonly lostOwnProbes: number;
  readonly ownProbes: number;
  /** The above as a sentence. */
  readonly text: string;
  readonly spec: string;
}

/** What a search found. */
export interface Findings {
  readonly requirements: Requirements;
  readonly hasPrice: boolean;
  readonly baseline: Trial;
  readonly chosen: Trial;
  /** What would be chosen if nothing could be dropped. */
  readonly repaired: Trial;
  readonly steps: readonly PricedStep[];
  /** Cheapest first. */
  readonly tried: readonly Trial[];
  readonly further: readonly Trial[];
  /** The program that sent the requests, if the user only runs it. */
  readonly client?: Client;
  /** Logs of such clients that were among those of the user's own application. */
  readonly leftOutCount: number;
  /** No file has more than one request. */
  readonly isTooShort: boolean;
  /** Of the traffic as recorded. */
  readonly misses: readonly MissSummary[];
  /** Set if the search saw only a part of the traffic. */
  readonly part?: { readonly searchedRequests: number; readonly requests: number };
  readonly templates: readonly Template[];
  /** Their best steps saved nothing on the conversations that they were not learnt from. */
  readonly unproven: readonly Template[];
  readonly withRoleChange: Trial | undefined;
  /** The traffic was too large for trims to be priced unasked. */
  readonly hasUnpricedTrims: boolean;
  readonly waste: WasteTotal;
  /** When each replayed request started. */
  readonly timesMs: readonly (number | null)[];
  readonly billChecks: readonly BillCheck[];
  readonly underMinimum: UnderMinimum | undefined;
  readonly idlePolicies: readonly string[];
}

const MOST_NAMED_PROBES = 3;
/** Of the input cost. Above this much waste, "Change nothing" would be a false all-clear. */
const NOTABLE_WASTE_SHARE = 0.1;

export function adviceOf(findings: Findings): Advice {
  const { requirements, hasPrice, baseline, chosen, steps } = findings;
  const qualifies = !obstacleOf(chosen, baseline, requirements);
  const found = steps.length > 0 ? 'change' : 'change-nothing';
  const verdict = hasPrice ? (qualifies ? found : 'none-qualifies') : 'price-unknown';
  const savingUsd = baseline.usd - chosen.usd;
  const costs = { costBeforeUsd: baseline.score.costUsd, costAfterUsd: chosen.score.costUsd };
  return {
    verdict,
    headline: HEADLINES[verdict](findings),
    ...costs,
    savingUsd: hasPrice ? savingUsd : null,
    avoidableShare: baseline.usd > 0 ? savingUsd / baseline.usd : null,
    billGapText: billGapText(findings.billChecks),
    thirtyDays:
      verdict === 'change'
        ? thirtyDaysOf({ ...costs, savingUsd }, findings.timesMs, findings.client !== undefined)
        : undefined,
    isAllClear: verdict === 'change-nothing' && doubtOf(findings) === undefined,
    steps: listedSteps(steps),
    spec: chosen.score.spec,
    reasons: hasPrice
      ? [
          ...(qualifies ? [...worthOfTrim(findings), ...passedOver(findings)] : whatWouldFit(findings)),
          ...caveatsOf(findings),
          ...reachTexts(findings),
        ]
      : [],
    further: findings.further.map((trial) => furtherOf(trial, findings)),
    idlePolicies: findings.idlePolicies,
    roleChange: roleChangeOf(findings),
    templates: findings.templates.map(withoutText),
  };
}

function withoutText({ fingerprint, sections, requests }: Template): RecipeTemplate {
  const [sent] = requests.keys();
  return {
    fingerprint,
    api: sent && !providerOf(sent.model).usesMessagesApi ? sent.request.native?.api : 'anthropic',
    takesSystemMessage: sent && takesLateSystemMessage(sent.model),
    sections: sections.map(({ place, changes, tokens, isStamp }) => ({ place, changes, tokens, isStamp })),
  };
}

function roleChangeOf({ withRoleChange, repaired, baseline }: Findings): RoleChange | undefined {
  const savingUsd = repaired.usd - (withRoleChange?.usd ?? Infinity);
  if (!withRoleChange || savingUsd <= baseline.usd * LEAST_SAVING_SHARE) return undefined;
  const moved = lateSectionsOf(withRoleChange).filter((name) => !lateSectionsOf(repaired).includes(name));
  const what = moved.length > 0 ? listOf(moved.map((name) => `"${name}"`)) : 'the text that changes';
  const text = `Moving ${what} into the user's turn would save ${formatUsd(savingUsd)} more. The model would take it for the user's words, so allow that (--allow-role-change) only if it holds no rule, limit or right.`;
  return { savingUsd, text, spec: withRoleChange.score.spec };
}

function lateSectionsOf({ steps }: Trial): string[] {
  return [...new Set(steps.flatMap(({ order }) => order?.late ?? []))];
}

/** How far the steps can be trusted on traffic that the log does not hold. */
function reachTexts({ templates, unproven, steps, hasUnpricedTrims, part }: Findings): string[] {
  const untested = templates.filter(
    ({ name, requests }) =>
      steps.some(({ template }) => template === name) && heldOutOf([...requests.keys()]).size === 0,
  );
  const named = (some: readonly Template[]): string => listOf(some.map(({ name }) => `"${name}"`));
  return [
    unproven.length > 0 &&
      `No step is advised for ${named(unproven)}: the best ones saved nothing on the conversations that they were not learnt from. Record more traffic, and try again.`,
    untested.length > 0 &&
      `With under ${LEAST_CONVERSATIONS_TO_HOLD_OUT} conversations${templates.length > 1 ? ` of ${named(untested)}` : ''}, none could be set aside to test the steps on. Record more users for a recipe that fits them all.`,
    part !== undefined &&
      `The costs are a replay of all ${countOf(part.requests, 'request')}. The prompts, their counts and each step's share of the saving are from ${formatCount(part.searchedRequests)} of them, spread over the log.`,
    hasUnpricedTrims && 'On this many requests, trims are priced only if you give a recall floor or write probes.',
  ].filter((sentence) => sentence !== false);
}

const HEADLINES: Readonly<Record<Advice['verdict'], (findings: Findings) => string>> = {
  'price-unknown': () => 'The price of this model is not known, so nothing can be ranked. Treat it as another model.',
  'none-qualifies': () => 'Nothing that was tried meets all the requirements.',
  'change-nothing'(findings) {
    const { requirements, baseline } = findings;
    const change = floorOf(requirements, baseline) === undefined ? 'keeps every word' : 'meets the requirements';
    return doubtOf(findings) ?? `Change nothing: no change that ${change} saves more than 2%.`;
  },
  change({ baseline, chosen, requirements }) {
    const savingUsd = baseline.usd - chosen.usd;
    const amount = `${formatUsd(Math.abs(savingUsd))} (${formatShare(Math.abs(savingUsd) / baseline.usd)} of input)`;
    const money = savingUsd >= 0 ? `Save ${amount}` : `Pay ${amount} more to stay within the context limit,`;
    return `${money} and ${lossText(chosen, baseline, requirements)}.`;
  },
};

function doubtOf({ baseline, further, unproven, underMinimum, waste }: Findings): string | undefined {
  const { costUsd, unjudgedText } = waste;
  if (unproven.length > 0)
    return 'A change would have saved money here, but this traffic does not show that it would again.';
  if ((costUsd ?? 0) > baseline.usd * NOTABLE_WASTE_SHARE)
    return `${formatUsd(costUsd)} was wasted, but ${further.length > 0 ? 'only a change that drops content saves money' : 'no change that was tried wins it back'}.`;
  if (unjudgedText) return 'No saving was found, but waste cannot be ruled out.';
  return underMinimum && underMinimum.share > 0.5 ? underMinimum.headline : undefined;
}

function lossText(trial: Trial, other: Trial, requirements: Requirements): string {
  if (!trial.steps.some(({ dropsContent }) => dropsContent)) return 'drop nothing';
  const { recall } = trial.score;
  if (!recall) return 'drop content without knowing whether later turns need it';
  const [own, facts] = [probeCountOf(recall.own), probeCountOf(recall.derived)];
  const lost = forgottenBy(trial, other, requirements);
  const kinds = [
    { count: own, name: own === 1 ? 'your probe' : `your ${formatCount(own)} probes`, gone: lost.filter(isOwn) },
    {
      count: facts,
      name: facts === 1 ? 'the one fact that later turns use' : `the ${formatCount(facts)} facts that later turns use`,
      gone: lost.filter((result) => !isOwn(result)),
    },
  ].filter(({ count }) => count > 0);
  const trusting = recall.summarised > 0 ? ', if summaries hold what they replace' : '';
  if (lost.length === 0) return `drop content, but keep ${listOf(kinds.map(({ name }) => name))}${trusting}`;
  const more = other.steps.some(({ dropsContent }) => dropsContent) ? ' more' : '';
  const parts = kinds.map(({ count, name, gone }) => {
    if (gone.length === 0) return `keep ${name}`;
    const verb = gone.every(({ state }) => state === 'summarised') ? 'rely on a summary for' : 'forget';
    return `${verb} ${count === 1 ? name : `${formatCount(gone.length)}${more} of ${name}`}`;
  });
  return parts.join(kinds.every(({ gone }) => gone.length > 0) ? ', and ' : ', but ');
}

function isOwn({ probe }: ProbeResult): boolean {
  return !probe.isDerived;
}

/** A trim may take the place of a repair, and its step then shows a saving that the repair would give as well. */
function worthOfTrim({ baseline, repaired, chosen }: Findings): string[] {
  if (repaired.steps.length === 0 || !chosen.steps.some(({ dropsContent }) => dropsContent)) return [];
  return [
    `Repairs alone would save ${formatUsd(baseline.usd - repaired.usd)} and drop nothing, so dropping content adds ${formatUsd(repaired.usd - chosen.usd)}.`,
  ];
}

function furtherOf(trial: Trial, { chosen, requirements }: Findings): Further {
  const { title, detail, isHabit, setting } = trial.steps.at(-1) as PricedStep;
  const savingUsd = chosen.usd - trial.usd;
  const [lost, all] = [forgottenBy(trial, chosen, requirements), trial.score.recall?.results ?? []];
  const [lostOwnProbes, ownProbes] = [lost.filter(isOwn).length, all.filter(isOwn).length];
  return {
    title,
    detail,
    isHabit,
    savingUsd,
    lostFacts: lost.length - lostOwnProbes,
    facts: all.length - ownProbes,
    lostOwnProbes,
    ownProbes,
    text: `${title}: that would save ${formatUsd(savingUsd)}${chosen.steps.length > 0 ? ' more' : ''}, and ${lossText(trial, chosen, requirements)}.${setting ? ` ${setting}` : ''}`,
    spec: trial.score.spec,
  };
}

/** Why what is cheaper was not chosen. */
function passedOver(findings: Findings): string[] {
  const { further, tried, chosen, baseline, requirements } = findings;
  const outOfReach = tried.find((trial) => obstacleOf(trial, baseline, requirements) === 'out-of-reach');
  const reasons = further.flatMap((trial) => obstacleText(trial, findings) ?? []).slice(0, 1);
  if (outOfReach && outOfReach.usd < chosen.usd * 0.98) reasons.push(obstacleText(outOfReach, findings) ?? '');
  return reasons;
}

function whatWouldFit(findings: Findings): string[] {
  const { tried, baseline, requirements } = findings;
  const { contextLimitTokens } = requirements;
  const limit =
    baseline.score.peakTokens > (contextLimitTokens ?? Infinity)
      ? `the limit of ${formatCount(contextLimitTokens ?? 0)}`
      : "the model's context window";
  const fault = `As recorded, the largest request has ${formatCount(baseline.score.peakTokens)} tokens, which is over ${limit}.`;
  const keptOf = ({ score: { recall } }: Trial): number =>
    recall ? leastKeptShare(recall, requirements.trustsSummaries) : 0;
  const [nearest] = tried.filter(({ fits }) => fits).sort((a, b) => keptOf(b) - keptOf(a));
  if (nearest) return [fault, obstacleText(nearest, findings) ?? ''];
  const smallestTokens = Math.min(...tried.map(({ score }) => score.peakTokens));
  return [
    fault,
    `Nothing that was tried brings it under ${formatCount(smallestTokens)} tokens. Raise the limit to that, or shorten the tools, the system prompt and the largest turn.`,
  ];
}

function obstacleText(trial: Trial, { baseline, requirements, client }: Findings): string | undefined {
  const { recall } = trial.score;
  const name = `"${trial.steps.at(-1)?.title}"`;
  const share = recall ? leastKeptShare(recall, requirements.trustsSummaries) : 0;
  // Rounded down, so that the floor which is advised does allow the trim.
  const allowing = `${Math.floor(share * 100)}%`;
  const where = (recall?.conversations.length ?? 0) > 1 ? ' in the conversation that fares worst' : '';
  const trusting = obstacleOf(trial, baseline, { ...requirements, trustsSummaries: true })
    ? 'Lower'
    : 'Trust summaries, or lower';
  const own = forgottenBy(trial, baseline, requirements).filter(isOwn);
  const texts: Record<Obstacle, string | undefined> = {
    unpriced: `${name} calls a model whose price is not known.`,
    'out-of-reach': `Compare shows ${name} at ${formatUsd(trial.usd)}, but that changes the requests, which ${client?.name} builds itself.`,
    'too-large': undefined,
    // Beside a recipe, the sentence on what it would forget says as much.
    'not-lossless': baseline.fits ? undefined : `${name} fits, but it drops content.`,
    'not-asked': `${baseline.fits ? 'No trim is advised unless you allow it' : `${name} fits, but it drops content`}: write probes for what must be kept, or give a recall floor. A floor of ${allowing} allows ${name}.`,
    'no-probes': `${name} is not advised, because there are no probes to check what it forgets. Add a probe for each fact that must be kept, or set the recall floor to 0.`,
    'under-floor': `${name} keeps ${allowing} of the facts that later turns use${where}, and the recall floor asks for ${formatShare(floorOf(requirements, baseline) ?? 0)}. ${trusting} the floor to ${allowing} to allow it.`,
    'loses-own-probe': `${name} would lose ${probesText(own.map(({ probe }) => probe.question))}.`,
  };
  const obstacle = obstacleOf(trial, baseline, requirements);
  return obstacle && texts[obstacle];
}

function caveatsOf({
  chosen,
  baseline,
  requirements,
  leftOutCount,
  isTooShort,
  misses,
  steps,
  tried,
  waste,
  underMinimum,
  client,
}: Findings): string[] {
  const lost = (chosen.score.recall?.results ?? []).filter(
    (result) => !result.probe.isDerived && !isKept(result, requirements),
  );
  const newly = new Set(forgottenBy(chosen, baseline, requirements));
  const questions = (isNew: boolean): string[] =>
    lost.flatMap((result) => (newly.has(result) === isNew ? result.probe.question : []));
  const { unpricedCalls } = baseline.score;
  return [
    steps.length === 0 && (waste.unjudgedText ?? false),
    steps.length === 0 && (underMinimum?.text ?? false),
    ...unmendedMisses(misses, steps, chosen.score, baseline.usd * LEAST_SAVING_SHARE, client),
    tried.some(({ score }) => score.notes.some((note) => note.endsWith(THREAD_ADVICE))) && THREAD_ADVICE,
    ...baseline.score.notes.filter((note) => note === BEST_CASE_REPLAY_TEXT),
    isTooShort && 'A single request cannot show what is sent again. Record several requests in one log.',
    questions(true).length > 0 && `This recipe loses ${probesText(questions(true))}.`,
    questions(false).length > 0 && `The traffic as recorded already loses ${probesText(questions(false))}.`,
    unpricedCalls > 0 &&
      `No price is known for ${countOf(unpricedCalls, 'request')}, so the figures are those of the others.`,
    leftOutCount > 0 &&
      `Left out: ${countOf(leftOutCount, 'log')} of a client that you only run. Ask about those separately.`,
  ].filter((sentence) => sentence !== false);
}

function probesText(questions: readonly string[]): string {
  const named = questions.slice(0, MOST_NAMED_PROBES).map((question) => `"${excerptOf(question)}"`);
  const more = questions.length - named.length;
  return `your ${questions.length === 1 ? 'probe' : 'probes'} ${listOf(more > 0 ? [...named, `${more} more`] : named)}`;
}

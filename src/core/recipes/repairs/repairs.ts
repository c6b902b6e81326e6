import { takesLateSystemMessage } from '../../policies/layers/late-text';
import type { Arrangement } from '../../policies/layers/plan';
import { providerOf } from '../../providers/registry';
import type { ReplayOptions } from '../../replay/replay';
import { startedTogether } from '../../replay/prevented-misses';
import { changesInConversation } from '../../templates/changes';
import { learnTemplates, type Template } from '../../templates/learn';
import { type SentRequest, sentRequestsOf } from '../../templates/sample';
import type { Traffic } from '../../traffic/traffic';
import { atShare, type Work } from '../../work';
import { type Proposal, repair } from '../step';
import { type Trial, type Trials, usdOfRequests } from '../trials';
import { heldOutOf } from './bench';
import { lifetimeProposal } from './layers-step';
import { modelOf, repairsOfTemplate } from './search';

const SEND_AHEAD = repair(
  'Send one call ahead of those that start with it',
  'send-ahead',
  'Calls that start together each write the same prefix, because none can read it before the first reply has begun. Send one, wait for its first token, then send the rest.',
  'user',
);

// A smaller saving is within the error of the simulation.
export const LEAST_SAVING_SHARE = 0.02;
// Cutting a prompt into blocks adds a few tokens.
const ROUNDING_SHARE = 0.003;

export function templatesOf(traffics: readonly Traffic[]): Work<Template[]> {
  const requests = sentRequestsOf(traffics.map(({ analysis }) => analysis.steps));
  return learnTemplates(requests, (traffics[0] as Traffic).engine.meter);
}

export interface RepairSearch {
  readonly trials: Trials;
  readonly traffics: readonly Traffic[];
  readonly templates: readonly Template[];
  readonly options: ReplayOptions;
}

export interface Repairs {
  /** With the trims, if any were given. */
  readonly trial: Trial;
  /** The templates whose best steps saved nothing on the conversations that they were not learnt from. */
  readonly unproven: readonly Template[];
}

/** The repairs of each template, replayed together. A template keeps its steps only if the replay bears them out. */
export function* bestRepairs(
  search: RepairSearch,
  { trims = [], speaker = 'operator' }: { trims?: readonly Proposal[]; speaker?: Arrangement['speaker'] } = {},
): Work<Repairs> {
  const { trials, traffics, templates } = search;
  if (templates.length === 0) return { trial: yield* repairsWithoutBodies(search, trims), unproven: [] };
  const before = yield* trials.of(trims);
  const proposed: Plan[] = [];
  for (const template of templates) {
    const requests = [...template.requests.keys()];
    const heldOut = heldOutOf(requests);
    const steps = yield* atShare(repairsOfTemplate({ ...search, template, heldOut, trims, speaker }), trials.share);
    proposed.push({
      template,
      steps,
      requests,
      tests: requests.filter(({ conversation }) => heldOut.has(conversation)),
    });
  }
  const plans = yield* safeToShip(proposed, trials, trims);
  const together = yield* trials.of([...inRounds(plans), ...trims]);
  const saving = plans.filter(
    ({ requests }) => usdOfRequests(together, requests) < usdOfRequests(before, requests) * (1 - LEAST_SAVING_SHARE),
  );
  const proven = saving.filter(({ tests }) => usdOfRequests(together, tests) <= usdOfRequests(before, tests));
  const steps = inRounds(proven);
  const startsTogether = traffics.some(({ analysis }) => analysis.steps.some(({ miss }) => startedTogether(miss)));
  const choices = startsTogether ? [steps, [...steps, SEND_AHEAD]] : [steps];
  return {
    trial: yield* trials.bestOf(choices.map((own) => [...own, ...trims])),
    unproven: saving.filter((each) => !proven.includes(each)).map(({ template }) => template),
  };
}

interface Plan {
  readonly template: Template;
  readonly steps: readonly Proposal[];
  readonly requests: readonly SentRequest[];
  /** Those that it was not learnt from. */
  readonly tests: readonly SentRequest[];
}

/**
 * The library's steps ship at once, and the user's may never be taken. Those that cost money without the user's are
 * left out, or left to the user too if the saving needs them.
 */
function* safeToShip(plans: readonly Plan[], trials: Trials, trims: readonly Proposal[]): Work<readonly Plan[]> {
  const isMixed = ({ steps }: Plan): boolean => new Set(steps.map(({ appliedBy }) => appliedBy)).size > 1;
  if (!plans.some(isMixed)) return plans;
  const partOf = (plan: Plan, who: Proposal['appliedBy']): Plan => ({
    ...plan,
    steps: plan.steps.filter(({ appliedBy }) => appliedBy === who),
  });
  const trialOf = (some: readonly Plan[]): Work<Trial> => trials.of([...inRounds(some), ...trims]);
  const [before, shipped] = [yield* trialOf([]), yield* trialOf(plans.map((plan) => partOf(plan, 'library')))];
  const harmful = plans.filter(
    (plan) =>
      isMixed(plan) &&
      usdOfRequests(shipped, plan.requests) > usdOfRequests(before, plan.requests) * (1 + ROUNDING_SHARE),
  );
  if (harmful.length === 0) return plans;
  const [whole, byHand] = [yield* trialOf(plans), yield* trialOf(plans.map((plan) => partOf(plan, 'user')))];
  return plans.map((plan) => {
    if (!harmful.includes(plan)) return plan;
    const isNeeded =
      usdOfRequests(whole, plan.requests) < usdOfRequests(byHand, plan.requests) * (1 - LEAST_SAVING_SHARE);
    return isNeeded
      ? { ...plan, steps: plan.steps.map((step) => ({ ...step, appliedBy: 'user' })) }
      : partOf(plan, 'user');
  });
}

/** The first step of each template, then the second, and so on, so that one replay can price a whole round. */
function inRounds(plans: readonly { steps: readonly Proposal[] }[]): Proposal[] {
  const rounds = Math.max(0, ...plans.map(({ steps }) => steps.length));
  return Array.from({ length: rounds }, (_, round) => plans.flatMap(({ steps }) => steps[round] ?? [])).flat();
}

/** Whether letting the operator's text into a user's turn would allow any other arrangement. */
export function mayGainByRoleChange({ templates, traffics, options }: RepairSearch): boolean {
  return templates.some(
    (template) =>
      !takesLateSystemMessage(modelOf({ template, traffics, options })) &&
      [...template.requests.keys()].some(({ request }) => request.history?.parent) &&
      template.sections.some(
        ({ place, changes, isStamp }) => place === 'system' && changesInConversation(changes) && !isStamp,
      ),
  );
}

/** A framework's own record shows no template, so only the lifetime and the usual breakpoints can be tried. */
function repairsWithoutBodies({ trials, traffics }: RepairSearch, trims: readonly Proposal[]): Work<Trial> {
  const steps = traffics.flatMap(({ analysis }) => analysis.steps);
  const markers = steps.map(({ model }) => providerOf(model).markers).find(Boolean);
  const hasTimes = new Set(steps.map(({ call }) => call.timeMs)).size > 1;
  const choices = markers && hasTimes ? [lifetimeProposal('5m', markers), lifetimeProposal('1h', markers)] : [];
  if (markers && steps.some(({ call, uncachedRepeat }) => call.known !== 'usage' && uncachedRepeat)) {
    const detail = `The history is paid for in full with every request. Put a ${markers.field} on the last system block and on the last message, or turn on your framework's setting for that.`;
    choices.push(repair('Put a breakpoint on the last message', 'breakpoints', detail));
  }
  return trials.bestOf([trims, ...choices.map((choice) => [{ ...choice, appliedBy: 'user' as const }, ...trims])]);
}

// Words the step that orders and marks a template. Its title and detail go in the recipe, so they quote no prompt.
import { groupBy } from '../../group-by';
import { takesLateSystemMessage } from '../../policies/layers/late-text';
import {
  type Arrangement,
  type LayerPlan,
  type MarkPlace,
  MOVING_PLACES,
  valuesOfPlan,
} from '../../policies/layers/plan';
import { formatPolicy } from '../../policies/spec';
import type { Model } from '../../providers/model';
import type { Markers } from '../../providers/provider';
import { providerOf, USUAL_MARKERS } from '../../providers/registry';
import { CHANGES_TEXTS } from '../../templates/changes';
import type { Template, TemplateSection } from '../../templates/learn';
import type { Ttl } from '../../transcript';
import { countOf, listOf } from '../../wording';
import { type Proposal, repair } from '../step';
import type { Marking } from './marking';
import { cautionsOf, movedSectionsOf, movesOf, namedOrderOf } from './moves';

export function layersSpecOf(plan: LayerPlan): string {
  return formatPolicy([{ name: 'layers', values: { ...valuesOfPlan(plan) } }]);
}

export function lifetimeProposal(ttl: Ttl, { lifetimeNames, retimingTexts }: Markers = USUAL_MARKERS): Proposal {
  return repair(`Use the ${lifetimeNames[ttl]} lifetime`, `lifetime:ttl=${ttl}`, retimingTexts[ttl]);
}

export function markingSteps(template: Template, arrangement: Arrangement, marking: Marking, model: Model): Proposal[] {
  const { markers = USUAL_MARKERS } = providerOf(model);
  if (typeof marking === 'object' && 'lifetime' in marking) {
    if (marking.lifetime !== 'off') return [lifetimeProposal(marking.lifetime, markers)];
    const detail = `Too little is read back to pay for the writes. ${markers.offText}`;
    return [repair('Turn caching off', 'lifetime:ttl=off', detail)];
  }
  const plan = { ...arrangement, marks: marking === 'as-written' ? [] : marking.marks };
  if (plan.marks.length + plan.layers.length + plan.late.length === 0) return [];
  const lateText = lateTextOf(plan, template, model);
  const detail = [...orderTexts(plan, template, lateText), ...markTexts(plan, markers)].join(' ');
  return [
    {
      ...repair(titleOf(plan, template, markers), layersSpecOf(plan), detail),
      moves: movesOf(plan, template, lateText),
      order: namedOrderOf(plan, template),
      cautions: cautionsOf(plan, template),
    },
  ];
}

function titleOf(plan: LayerPlan, template: Template, { lifetimeNames }: Markers): string {
  const { marks, pieces } = plan;
  const moved = movedSectionsOf(plan, template).map((section) => template.sections[section] as TemplateSection);
  const longCount = marks.filter(({ ttl }) => ttl === '1h').length;
  const lifetime =
    longCount === 0
      ? ''
      : `, ${longCount === marks.length ? '' : `${longCount} `}with the ${lifetimeNames['1h']} lifetime`;
  const breakpoints = countOf(marks.length, 'breakpoint');
  const put = plan.layers.length > 0 ? 'Cut the prompt into blocks, and put' : 'Put';
  if (moved.length === 0 && !pieces) return `${put} ${breakpoints} where requests repeat${lifetime}`;
  const what = moved.every(({ isStamp }) => isStamp)
    ? 'the clock or id'
    : moved.length === 1
      ? 'the changing section'
      : `${moved.length} changing sections`;
  const edit = moved.length > 0 ? `Move ${what} behind the steady text` : 'Send the growing text in pieces';
  return marks.length > 0 ? `${edit}, and set ${breakpoints}${lifetime}` : edit;
}

function lateTextOf({ after, late }: Arrangement, { sections }: Template, model: Model): string {
  const message = after === 'turn' ? 'the user message that opens the turn' : 'the last message';
  if (takesLateSystemMessage(model)) return `a system or developer message after ${message}`;
  const areStamps = late.every((section) => sections[section]?.isStamp);
  return `a block at the end of ${message}${areStamps ? '' : ", where the model takes them for the user's words"}`;
}

function orderTexts({ layers, late, pieces }: Arrangement, { sections }: Template, lateText: string): string[] {
  const named = (own: readonly number[]): string =>
    `${own.length > 1 ? 'sections' : 'section'} ${listOf(own.map((section) => section + 1))}`;
  const described = (own: readonly number[], layer: number): string =>
    `layer ${layer + 1} is ${named(own)} (${CHANGES_TEXTS[(sections[own[0] ?? 0] as TemplateSection).changes]})`;
  return [
    layers.length > 0 &&
      `Send each layer as a block of its own, with a blank line between sections, in this order: ${layers.map(described).join('; ')}.`,
    pieces &&
      `Section ${pieces.section + 1} grows, so start a new block at each ${pieces.at === 'label' ? 'line that opens with a label' : pieces.at} of it.`,
    late.length > 0 && `Put ${named(late)} in ${lateText}, and keep that out of your history.`,
  ].filter((sentence) => typeof sentence === 'string');
}

function placeText(place: MarkPlace): string {
  if (place === 'tools' || place === 'system') return place === 'tools' ? 'the last tool' : 'the last system block';
  if (place in MOVING_PLACES) return MOVING_PLACES[place as keyof typeof MOVING_PLACES];
  const opening = /^opening(\d+)/.exec(place)?.[1];
  return opening ? `message ${opening}, the last that conversations share` : `layer ${place}`;
}

function markTexts({ marks, late }: LayerPlan, markers: Markers): string[] {
  if (marks.length === 0) return [];
  const sentences = [...groupBy(marks, ({ ttl }) => ttl)].map(
    ([ttl, own]) =>
      `Put a ${markers.lifetimeNames[ttl]} ${markers.field} ${listOf(own.map(({ place }) => `on ${placeText(place)}`))}.`,
  );
  return [
    ...sentences,
    'Remove any other.',
    markers.placingTextOf?.(late.length === 0 && marks.some(({ place }) => place === 'last')) ?? [],
  ].flat();
}

import { groupBy } from '../../group-by';
import { takesLateSystemMessage } from '../../policies/layers/late-text';
import { type Arrangement, AS_IT_IS } from '../../policies/layers/plan';
import { bindsThinking, type Model } from '../../providers/model';
import { CHANGES, changesInConversation, latestPromptOf } from '../../templates/changes';
import type { Template, TemplateSection } from '../../templates/learn';
import { holds } from '../../transcript';

/** The ways to send a template that are worth pricing, the least change first. */
export function arrangementsOf(template: Template, model: Model, speaker: Arrangement['speaker']): Arrangement[] {
  const { sections } = template;
  const all = [...sections.keys()];
  const at = (index: number): TemplateSection => sections[index] as TemplateSection;
  const sorted = all.toSorted((a, b) => compareSteadiness(at(a), at(b)));
  const layersOf = (order: readonly number[]): number[][] => {
    let run = 0;
    const runOf = (section: number): number => {
      const before = order[order.indexOf(section) - 1];
      return before === undefined || compareSteadiness(at(before), at(section)) === 0 ? run : ++run;
    };
    return [...groupBy(order, runOf).values()];
  };
  const movable = all.filter((index) => {
    const { place, grows, isStamp } = at(index);
    return place === 'system' && !grows && (isStamp || speaker === 'user' || takesLateSystemMessage(model));
  });
  const lateSets = [movable.filter((index) => changesInConversation(at(index).changes))];
  // What differs between conversations spoils a document that they share in the first message.
  if (sections.some(({ place }) => place === 'message'))
    lateSets.push(movable.filter((index) => !['never', 'by-group'].includes(at(index).changes)));
  const whole = [
    ...[all, sorted].map((order) => ({ ...AS_IT_IS, layers: layersOf(order) })),
    ...lateSets
      .filter(({ length }) => length > 0)
      .flatMap((late) =>
        anchorsOf(template, model).map((after) => {
          const layers = layersOf(sorted.filter((section) => !late.includes(section)));
          return { layers, late, after, speaker };
        }),
      ),
  ];
  const growing = sections.findIndex(({ grows }) => grows);
  const inPieces = (growing < 0 ? [] : (['paragraph', 'line'] as const)).flatMap((each) =>
    whole.map((arrangement) => ({ ...arrangement, pieces: { section: growing, at: each } })),
  );
  const changed = [...(sections.length > 1 ? whole : whole.slice(2)), ...inPieces];
  return [AS_IT_IS, ...new Map(changed.map((each) => [JSON.stringify(each), each])).values()];
}

/** The system prompt comes before the first message whatever their changes, since no text passes from one to the other. */
function compareSteadiness(one: TemplateSection, other: TemplateSection): number {
  const rankOf = ({ changes, grows }: TemplateSection): number => (grows ? 2.5 : CHANGES.indexOf(changes));
  return (
    Number(one.place === 'message') - Number(other.place === 'message') ||
    rankOf(one) - rankOf(other) ||
    (one.changes === 'by-group' && !one.grows ? one.variety - other.variety : 0)
  );
}

/** Late text is gone from its place by the next turn, so thinking that follows it must be gone by then too. */
function anchorsOf({ requests }: Template, model: Model): Arrangement['after'][] {
  const histories = [...requests.keys()].map(({ request }) => request.history);
  if (bindsThinking(model))
    return histories.some((history) => holds(latestPromptOf(history), 'thinking')) ? [] : ['turn'];
  // Text beside tool results starts a new turn, at which some models drop the loop's thinking.
  const losesThinking = !model.keepsThinking && histories.some((history) => holds(history, 'thinking'));
  const hasLoops = histories.some((history) => holds(history, 'toolResult'));
  return losesThinking ? ['turn'] : hasLoops ? ['call', 'turn'] : ['call'];
}

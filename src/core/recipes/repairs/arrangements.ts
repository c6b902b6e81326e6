import { groupBy } from '../../group-by';
import { takesLateSystemMessage } from '../../policies/layers/late-text';
import { type Arrangement, AS_IT_IS, PIECES } from '../../policies/layers/plan';
import { bindsThinking, type Model } from '../../providers/model';
import { CHANGES, changesInConversation, latestPromptOf } from '../../templates/changes';
import type { Template, TemplateSection } from '../../templates/learn';
import { holds } from '../../transcript';

/** Between what changes by conversation and what is replaced within one. */
const GROWING_RANK = CHANGES.indexOf('by-conversation') + 0.5;
const MOST_CLOSING_TOKENS = 100;

/** The ways to send a template that are worth pricing, the least change first. */
export function arrangementsOf(template: Template, model: Model, speaker: Arrangement['speaker']): Arrangement[] {
  const { sections } = template;
  const all = [...sections.keys()];
  const at = (index: number): TemplateSection => sections[index] as TemplateSection;
  // A few closing words are the model's cue, and moving them would save next to nothing.
  const rankOf = (index: number): number => {
    const rank = isClosing(sections, index) ? CHANGES.length : CHANGES.indexOf(at(index).changes);
    return at(index).grows && rank < CHANGES.length ? Math.min(rank + 0.5, GROWING_RANK) : rank;
  };
  const leaderOf = (index: number): number =>
    at(index).followsPrevious && sections[index - 1]?.changes === 'by-group' ? leaderOf(index - 1) : index;
  const tokensOf = (index: number): number =>
    all.reduce((sum, other) => sum + (leaderOf(other) === leaderOf(index) ? at(other).tokens : 0), 0);
  // The system prompt comes before the first message whatever their changes, since no text passes between them.
  const compare = (one: number, other: number): number =>
    Number(at(one).place === 'message') - Number(at(other).place === 'message') ||
    rankOf(one) - rankOf(other) ||
    (rankOf(one) === CHANGES.indexOf('by-group') ? at(leaderOf(one)).variety - at(leaderOf(other)).variety : 0);
  const sorted = all.toSorted(compare);
  // A few questions asked of a few documents change equally often, and only the document is worth caching.
  const isShared = (index: number): boolean => at(index).place === 'message' && at(index).changes === 'by-group';
  const largestFirst = (one: number, other: number): number =>
    isShared(one) && isShared(other) ? tokensOf(other) - tokensOf(one) : compare(one, other);
  const layersOf = (order: readonly number[], by = compare): number[][] => {
    let run = 0;
    const runOf = (section: number): number => {
      const before = order[order.indexOf(section) - 1];
      return before === undefined || by(before, section) === 0 ? run : ++run;
    };
    return [...groupBy(order, runOf).values()];
  };
  const movable = all.filter((index) => {
    const { place, grows, isStamp } = at(index);
    // A prompt of one section would be left with no instructions in its place.
    const isAll = sections.filter((section) => section.place === 'system').length === 1;
    return (
      place === 'system' && !grows && (isStamp || (!isAll && (speaker === 'user' || takesLateSystemMessage(model))))
    );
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
  const inPieces = (growing < 0 ? [] : PIECES).flatMap((each) =>
    whole.map((arrangement) => ({ ...arrangement, pieces: { section: growing, at: each } })),
  );
  const bySize =
    all.filter(isShared).length > 1
      ? [{ ...AS_IT_IS, layers: layersOf(all.toSorted(largestFirst), largestFirst) }]
      : [];
  const changed = [...(sections.length > 1 ? whole : whole.slice(2)), ...bySize, ...inPieces];
  return [AS_IT_IS, ...new Map(changed.map((each) => [JSON.stringify(each), each])).values()];
}

function isClosing(sections: readonly TemplateSection[], index: number): boolean {
  const [before, own, after] = [sections[index - 1], sections[index], sections[index + 1]];
  const isLast = before?.place === own?.place && after?.place !== own?.place;
  const isSteady =
    own?.changes === 'never' || (own?.changes === 'by-group' && own.variety === 2 && own.place === 'message');
  return isLast && isSteady && own.tokens <= MOST_CLOSING_TOKENS;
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

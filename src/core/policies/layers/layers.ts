import { providerOf, USUAL_MARKERS } from '../../providers/registry';
import { parseFingerprint } from '../../templates/fingerprint';
import { changedDraft, choice, count, definePolicy, type OptionValues, text } from '../policy';
import { createArranger } from './arrange';
import { createMarker } from './marks';
import { type LayerPlan, PIECES, planOfValues } from './plan';

export const layers = definePolicy({
  name: 'layers',
  kind: 'repair',
  title: 'Send the prompt in layers',
  description: "Sends a template's sections from the steadiest to the most changing, with breakpoints between them.",
  options: {
    order: text('The sections by number, with | between blocks and . between the sections of one'),
    late: text('The sections that go after the conversation'),
    after: choice(['call', 'turn'], 'They follow the last message, or the user message that opens the turn'),
    speaker: choice(['operator', 'user'], "With user, they may join the user's message where the model takes no other"),
    grows: count(0, 0, 'A section that grows, and is sent in pieces; 0 for none'),
    pieces: choice(PIECES, 'What each of those pieces is'),
    breakpoints: text('Each as a place, @ and a lifetime, with | between them'),
  },
  check(values) {
    const plan = planOfValues(values);
    if (!plan) return 'order and late take numbers, as in "3|1.2", and breakpoints takes places, as in "1@1h|last@5m"';
    if (plan.marks.length > USUAL_MARKERS.mostCount)
      return `the API takes at most ${USUAL_MARKERS.mostCount} breakpoints`;
    return keepsEverySection(plan, (values as OptionValues).template)
      ? undefined
      : 'order and late must name each section of the template once, and keep the system prompt apart from the first message';
  },
  create(values, { model }) {
    const plan = planOfValues(values) as LayerPlan;
    const { markers } = providerOf(model);
    const arrange = createArranger(plan, model);
    const mark = markers && plan.marks.length > 0 ? createMarker(plan.marks, markers) : undefined;
    return (draft) => {
      const { request, matched } = draft;
      const arranged = matched ? arrange(request, matched) : { request, layerEnds: [] };
      return changedDraft(draft, { request: mark?.(arranged) ?? arranged.request, layerEnds: arranged.layerEnds });
    };
  },
});

/** A plan that was edited by hand must not lose a section, or give it another speaker. */
function keepsEverySection({ layers: own, late }: LayerPlan, template: OptionValues[string] | undefined): boolean {
  const named = [...own.flat(), ...late];
  if (named.length === 0) return true;
  const places = parseFingerprint(String(template))?.sections.map(({ place }) => place) ?? [];
  const placesOf = (sections: readonly number[]): Set<unknown> => new Set(sections.map((section) => places[section]));
  return (
    named.length === places.length &&
    places.every((_, section) => named.includes(section)) &&
    own.every((layer) => placesOf(layer).size === 1) &&
    !placesOf(late).has('message')
  );
}

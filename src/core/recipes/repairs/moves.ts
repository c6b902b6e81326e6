// What an arrangement moves, in the prompt's own words. These are shown, and never saved.
import type { Arrangement } from '../../policies/layers/plan';
import { DIRECTIONS } from '../../templates/directions';
import type { Template, TemplateSection } from '../../templates/learn';
import { type Match, textOfSpan, textOfSpans } from '../../templates/match';
import { textOf } from '../../transcript';
import { excerptOf } from '../../wording';
import type { MovedText, Proposal } from '../step';

const SHOWN_CHARACTERS = 60;
const CONVERSATION = '(the conversation)';

function orderOf({ layers, late }: Arrangement): number[] {
  return [...layers.flat(), ...late];
}

/** The changing sections that now come after something that they stood before. */
export function movedSectionsOf(arrangement: Arrangement, { sections }: Template): number[] {
  const order = orderOf(arrangement);
  return [...sections.keys()].filter(
    (section) =>
      arrangement.late.includes(section) ||
      order.slice(0, Math.max(0, order.indexOf(section))).some((other) => other > section),
  );
}

export function namedOrderOf(arrangement: Arrangement, template: Template): Proposal['order'] {
  if (movedSectionsOf(arrangement, template).length === 0) return undefined;
  const { layers, late } = arrangement;
  const all = [...template.sections.keys()];
  const early = layers.length > 0 ? layers.flat() : all.filter((section) => !late.includes(section));
  const named = (some: readonly number[]): string[] =>
    some.map((at) => (template.sections[at] as TemplateSection).name);
  return {
    before: [...named(all), CONVERSATION],
    after: [...named(early), CONVERSATION, ...named(late)],
    late: named(late),
  };
}

export function movesOf(arrangement: Arrangement, template: Template, lateText: string): MovedText[] {
  const [order, matches] = [orderOf(arrangement), [...template.requests.values()]];
  return movedSectionsOf(arrangement, template).flatMap((section) => {
    const match = matches.find((each) => each[section]?.length);
    const span = match?.[section]?.[0];
    if (!match || !span) return [];
    const { place } = template.sections[section] as TemplateSection;
    const isLate = arrangement.late.includes(section);
    const text = textOfSpan(span).split('\n', 1)[0] ?? '';
    const shown = (other: number | undefined): string =>
      excerptOf(textOfSpans(match[other ?? -1] ?? []), SHOWN_CHARACTERS);
    // Of the sections that it now follows, the one that stood last.
    const passed = Math.max(
      ...order.slice(0, order.indexOf(section)).filter((other) => other > section && match[other]?.length),
    );
    const [own, other] = [excerptOf(text, SHOWN_CHARACTERS * 2), shown(passed)];
    const { source } = span.block;
    return {
      text,
      from: place === 'system' ? 'the system prompt' : 'the first message',
      to: isLate ? lateText : `a block behind "${template.sections[passed]?.name}"`,
      before: `${own}\n${other || CONVERSATION}`,
      after: `${isLate ? CONVERSATION : other}\n${own}`,
      range: source?.record.rangeOfText(
        source.path,
        textOf(span.block),
        span.startIndex,
        span.startIndex + text.length,
      ),
    };
  });
}

/** A sentence for each word of direction that a move may make untrue. */
export function cautionsOf(arrangement: Arrangement, { sections, requests }: Template): string[] {
  const order = orderOf(arrangement);
  const [match = [] as Match] = requests.values();
  return sections.flatMap(({ name, changes }, section) =>
    DIRECTIONS.flatMap(({ words, side }) => {
      const text = textOfSpans(match[section] ?? []);
      // Further down in a changing section, such a word is a user's or a document's.
      const found = words.exec(['never', 'by-group'].includes(changes) ? text : text.slice(0, side < 0 ? 200 : 0));
      const crossed = order.filter(
        (other) =>
          Math.sign(other - section) === side && Math.sign(order.indexOf(other) - order.indexOf(section)) === -side,
      );
      if (!found || crossed.length === 0) return [];
      const quoted = excerptOf(text.slice(Math.max(0, found.index - 40)).replace(/^\S*\s(?=.{30})/, ''), 70);
      const names = crossed.map((other) => `"${sections[other]?.name}"`).join(', ');
      return `"${name}" says "${found[0]}" (${quoted}), but ${names} would then come ${side < 0 ? 'after' : 'before'} it. If that is what it means, reword it. Then record again, since a recipe fits only the words that it was made from.`;
    }),
  );
}

import { remembered } from '../../core/remembered';
import type { Analysis } from '../../core/stepper/analyze';
import { CHANGES_TEXTS } from '../../core/templates/changes';
import { learnTemplates, type Template } from '../../core/templates/learn';
import { sentRequestsOf } from '../../core/templates/sample';
import { type Block, textOf } from '../../core/transcript';
import { countOf } from '../../core/wording';
import { finish } from '../../core/work';
import type { HoverText } from './views';

/** A hover holds up the check of the next keystroke, so in a long log it learns only from this many requests. */
const LEARNT_REQUESTS = 500;

type SectionHover = (index: number, block: Block, offset: number) => HoverText['sections'];

/** Says how often the section at an offset changes. Nothing is learnt until someone hovers. */
export function createSectionHover({ steps, transcript, engine }: Analysis): SectionHover {
  const learnt = new Map<number, Template[]>();
  return (index, block, offset) => {
    const { source } = block;
    if (transcript.kind !== 'log' || !source) return [];
    const from = Math.max(0, Math.min(index - (index % LEARNT_REQUESTS), steps.length - LEARNT_REQUESTS));
    const templates = remembered(learnt, from, () =>
      finish(learnTemplates(sentRequestsOf([steps.slice(from, from + LEARNT_REQUESTS)]), engine.meter)),
    );
    return templates.flatMap(({ sections, requests }) => {
      const [, match = []] = [...requests].find(([sent]) => sent.index === index) ?? [];
      const at = match.findIndex((spans) =>
        spans.some(({ block: { hash }, startIndex, endIndex }) => {
          if (hash !== block.hash) return false;
          if (block.type !== 'text') return true;
          const { start, end } = source.record.rangeOfText(source.path, textOf(block), startIndex, endIndex);
          return start.offset <= offset && offset < end.offset;
        }),
      );
      const section = sections[at];
      if (!section || requests.size < 2) return [];
      const { name, changes, variety, tokens } = section;
      const texts = variety === 1 ? 'The same text' : countOf(variety, 'different text');
      const isBeforeSteady = changes !== 'never' && sections.slice(at).some((later) => later.changes === 'never');
      return {
        title: `Section "${name}" ${CHANGES_TEXTS[changes]}`,
        lines: [
          `${texts} in ${countOf(requests.size, 'request')} of this prompt, of about ${countOf(tokens, 'token')}.`,
          ...(isBeforeSteady ? ['Each new text also loses the cache of the fixed text after it.'] : []),
        ],
      };
    });
  };
}

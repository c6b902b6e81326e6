import { isBodyStep } from '../../stepper/step';
import { asString, type Block, holds } from '../../transcript';
import { removeThinkingFrom } from '../fixes/content';
import type { Rule } from '../rule';
import { atBlock, blocksOf } from '../../providers/runs';

export const thinkingEdited: Rule = {
  id: 'thinking-edited',
  title: 'Edited thinking',
  severity: 'error',
  *check({ bodies, unproven, baseline }) {
    if (unproven.length === 0) return;
    const textBySignature = new Map<string | undefined, unknown>();
    const remember = ({ type, data }: Block): void => {
      const signature = asString(data.signature);
      if (type === 'thinking' && signature && !textBySignature.has(signature))
        textBySignature.set(signature, data.thinking);
    };
    const doubtful = new Set(unproven);
    for (const request of [...(baseline?.steps.filter(isBodyStep) ?? []), ...bodies]) {
      const blocks = holds(request.layout.request.history, 'thinking') ? blocksOf(request) : [];
      for (const located of blocks.filter(({ block }) => block.type === 'thinking')) {
        remember(located.block);
        const { signature, thinking } = located.block.data;
        if (!doubtful.has(request) || textBySignature.get(asString(signature)) === thinking) continue;
        yield {
          ...atBlock(request, located),
          group: asString(signature),
          message: signature
            ? 'This thinking differs from the text that its signature was made for. Send it back unchanged, or leave it out.'
            : 'This thinking has no signature. Send it back as it came, or leave it out.',
          fixes: () => [removeThinkingFrom(request, located)],
        };
      }
      request.call.reply?.message?.blocks.forEach(remember);
    }
  },
};

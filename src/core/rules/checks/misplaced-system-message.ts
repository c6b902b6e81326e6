import { eachRequest, type Rule } from '../rule';
import { atMessage, type Run, runsOf } from '../runs';

export const misplacedSystemMessage: Rule = {
  id: 'misplaced-system-message',
  title: 'Misplaced system message',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const { isListed, supportsSystemMessages } = request.layout.model;
    // Where support is not known, a misplaced one is rejected either way.
    if (!isListed || supportsSystemMessages === false) return;
    const runs = runsOf(request);
    for (const [index, { role, nodes }] of runs.entries()) {
      const [node] = nodes;
      const message = role === 'system' ? faultBetween(runs[index - 1], runs[index + 1]) : undefined;
      if (node && message) yield { ...atMessage(request, node), message };
    }
  }),
};

function faultBetween(before: Run | undefined, after: Run | undefined): string | undefined {
  if (!before) return 'A system message cannot be the first message. Use the top-level "system".';
  if (before.role !== 'user' && !before.blocks.at(-1)?.block.type.endsWith('_tool_result')) {
    return "A system message must follow a user message, or a server tool's result.";
  }
  return after?.role === 'user' ? 'A system message must be last, or be followed by an assistant message.' : undefined;
}

import { lateResultAmong, orphanedResultsAmong, staysOpen, unansweredCallsAmong } from '../../providers/tool-pairs';
import type { BodyStep } from '../../stepper/step';
import { excerptOf } from '../../wording';
import { addBlocks, addMessage, removeBlocks } from '../fixes/content';
import { fixOf } from '../fixes/json-edits';
import { eachRequest, type Report, type Rule } from '../rule';
import { atBlock, callIdAt, isSavedChat, type Located, type Run, runsOf } from '../../providers/runs';

export const brokenToolPair: Rule = {
  id: 'broken-tool-pair',
  title: 'Broken tool pair',
  severity: 'error',
  ignoresWording: true,
  check: eachRequest('unproven', function* (request) {
    const runs = runsOf(request);
    const open = new Set<string | undefined>();
    for (const [index, run] of runs.entries()) {
      yield* orphanedResults(request, run, runs[index - 1], open);
      if (runs[index + 1] || !isSavedChat(request)) yield* unansweredCalls(request, run, runs[index + 1]);
      const late = lateResultAmong(run.blocks);
      if (late)
        yield { ...atBlock(request, late), message: 'Tool results must come before anything else in their message.' };
    }
  }),
};

const nameOf = (located: Located): string => excerptOf(callIdAt(located) ?? 'no id', 50);

function orphanedResults(
  request: BodyStep,
  run: Run,
  before: Run | undefined,
  open: Set<string | undefined>,
): Report[] {
  const orphans = orphanedResultsAmong(run.blocks, before?.blocks ?? [], (id) => open.has(id));
  for (const located of run.blocks) if (staysOpen(located.block)) open.add(callIdAt(located));
  return orphans.map((orphan) => ({
    ...atBlock(request, orphan),
    group: `result ${callIdAt(orphan)}`,
    message: `This result answers a call (${nameOf(orphan)}) that is not in the message before it. Trim a call and its results together.`,
    fixes: () => [fixOf('Remove the results that have no call', true, removeBlocks(orphans))],
  }));
}

function unansweredCalls(request: BodyStep, run: Run, after: Run | undefined): Report[] {
  const answer = after?.role === 'user' ? after : undefined;
  const calls = unansweredCallsAmong(run.blocks, answer?.blocks ?? []);
  const missing = calls.map((call) => ({
    type: 'tool_result',
    tool_use_id: callIdAt(call),
    is_error: true,
    content: 'No result was recorded.',
  }));
  const next = answer?.nodes[0]?.message;
  return calls.map((call) => ({
    ...atBlock(request, call),
    group: `call ${callIdAt(call)}`,
    message: `This call (${nameOf(call)}) has no result in the next message.`,
    fixes: () => [
      fixOf(
        'Answer with an error result',
        true,
        next
          ? addBlocks(next, missing, 'first')
          : addMessage(run.nodes.at(-1)?.message, { role: 'user', content: missing }, 'after'),
      ),
    ],
  }));
}

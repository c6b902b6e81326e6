import type { BodyStep } from '../../traffic/step';
import { isToolCall, isToolResult } from '../../transcript';
import { excerptOf } from '../../wording';
import { addBlocks, addMessage, removeBlocks } from '../fixes/content';
import { fixOf } from '../fixes/json-edits';
import { eachRequest, type Report, type Rule } from '../rule';
import { atBlock, callIdAt, isSavedChat, type Located, type Run, runsOf } from '../runs';

export const brokenToolPair: Rule = {
  id: 'broken-tool-pair',
  title: 'Broken tool pair',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const runs = runsOf(request);
    // Calls that may still get a result in a later message: a server's own, and those that are running.
    const open = new Set<string | undefined>();
    for (const [index, run] of runs.entries()) {
      yield* orphanedResults(request, run, runs[index - 1], open);
      if (runs[index + 1] || !isSavedChat(request)) yield* unansweredCalls(request, run, runs[index + 1]);
      const firstOther = run.blocks.findIndex(({ block }) => !isToolResult(block));
      const late = firstOther < 0 ? undefined : run.blocks.slice(firstOther).find(({ block }) => isToolResult(block));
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
  const calls = new Set(before?.blocks.filter(({ block }) => isToolCall(block)).map(callIdAt));
  const orphans = run.blocks.filter((located) => {
    const { type, data } = located.block;
    if (type.endsWith('_tool_use')) open.add(callIdAt(located));
    const isOrphan = type.endsWith('tool_result') && !calls.has(callIdAt(located)) && !open.has(callIdAt(located));
    if (data.status === 'running') open.add(callIdAt(located));
    return isOrphan;
  });
  return orphans.map((orphan) => ({
    ...atBlock(request, orphan),
    group: `result ${callIdAt(orphan)}`,
    message: `This result answers a call (${nameOf(orphan)}) that is not in the message before it. Trim a call and its results together.`,
    fixes: () => [fixOf('Remove the results that have no call', true, removeBlocks(orphans))],
  }));
}

function unansweredCalls(request: BodyStep, run: Run, after: Run | undefined): Report[] {
  const answer = after?.role === 'user' ? after : undefined;
  const results = new Set(answer?.blocks.filter(({ block }) => isToolResult(block)).map(callIdAt));
  const calls = run.blocks.filter((located) => isToolCall(located.block) && !results.has(callIdAt(located)));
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

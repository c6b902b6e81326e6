import type { Rejection, SentBody } from '../../rejection';
import { CALL_ID } from '../limits';
import { isObject, isToolCall, isToolResult, nameIn } from '../../../transcript';
import { atBlock, blocksOf, callIdAt, runsOf } from '../../runs';
import { ifSentAsWritten, quoted, repeatsAmong } from '../../sent';

export const toolCallRejections = ifSentAsWritten(malformedCalls, malformedResults, repeatedCalls, repeatedResults);

function* malformedCalls(request: SentBody): Iterable<Rejection> {
  for (const located of blocksOf(request).filter(({ block }) => isToolCall(block))) {
    const { id, input } = located.block.data;
    if (!CALL_ID.test(callIdAt(located) ?? ''))
      yield {
        ...atBlock(request, located),
        group: 'id',
        message: id
          ? `The id ${quoted(id)} holds characters that the API forbids: it takes only ASCII letters, digits, "_" and "-". Rewrite it in both the call and its result.`
          : 'This call has no id. Give it one, and the same to its result.',
      };
    if (!isObject(input))
      yield {
        ...atBlock(request, located),
        group: 'input',
        message: `The input of this call is ${kindOf(input)}, and must be a JSON object. Parse it, wrap it in an object, or send {}.`,
      };
  }
}

function* malformedResults(request: SentBody): Iterable<Rejection> {
  for (const located of blocksOf(request).filter(({ block }) => isToolResult(block))) {
    const content = located.block.data.content ?? '';
    if (typeof content !== 'string' && !Array.isArray(content))
      yield {
        ...atBlock(request, located),
        group: 'content',
        message: `The content of this result is ${kindOf(content)}, and must be text or a list of blocks. Turn it into a JSON string.`,
      };
  }
}

function kindOf(value: unknown): string {
  if (value === undefined || value === null) return 'missing';
  if (isObject(value)) return 'an object';
  return Array.isArray(value) ? 'a list' : `a ${typeof value}`;
}

/** An id may be used again in a later turn, once its call has been answered. */
function repeatedCalls(request: SentBody): Rejection[] {
  return runsOf(request).flatMap(({ blocks }) => {
    const copies = repeatsAmong(
      blocks.filter(({ block }) => isToolCall(block)),
      callIdAt,
    );
    return copies.map((copy) => ({
      ...atBlock(request, copy),
      group: `call ${callIdAt(copy)}`,
      message: `Two calls in this message have the same id, ${quoted(callIdAt(copy))}. Remove the copy, or give each call its own id and result.`,
      mend: { title: 'Remove the repeated call', removesBlocks: copies },
    }));
  });
}

function repeatedResults(request: SentBody): Rejection[] {
  // With the wait tool, a call that is still running may be answered several times.
  if (request.layout.request.tools.some(({ data }) => nameIn(data.type).startsWith('wait_'))) return [];
  return runsOf(request).flatMap(({ blocks }) => {
    const final = blocks.filter(({ block }) => isToolResult(block) && block.data.status !== 'running');
    const copies = repeatsAmong(final, callIdAt);
    return copies.map((copy) => ({
      ...atBlock(request, copy),
      group: `result ${callIdAt(copy)}`,
      message: `The call ${quoted(callIdAt(copy))} already has a result, and the API takes only one. Remove the other.`,
      mend: { title: 'Remove the repeated result', removesBlocks: copies },
    }));
  });
}

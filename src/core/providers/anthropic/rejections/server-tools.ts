import type { FindRejections, Rejection, SentBody } from '../../rejection';
import { runsCall } from '../content-faults';
import { remembered } from '../../../remembered';
import { type Block, callIdOf, codeCallerOf, type JsonObject, nameIn, partsOf } from '../../../transcript';
import { atBlock, blocksOf, isSavedChat, type Located } from '../../runs';
import { atPart, ifSentAsWritten, partsIn, quoted } from '../../sent';

export const serverToolRejections = ifSentAsWritten(orphanedCallers, unansweredCalls, alteredSearchResults);

function* orphanedCallers(request: SentBody): Iterable<Rejection> {
  const serverCalls = new Set<string | undefined>();
  for (const located of blocksOf(request)) {
    const { block } = located;
    const callerId = block.type === 'tool_use' ? codeCallerOf(block) : undefined;
    if (block.type === 'server_tool_use') serverCalls.add(callIdOf(block));
    if (callerId === undefined || serverCalls.has(callerId)) continue;
    yield {
      ...atBlock(request, located),
      group: `caller ${callerId}`,
      message: `The code execution call named in caller.tool_id, ${quoted(callerId)}, is not in the history before this call. Keep or drop it together with the calls that it made.`,
    };
  }
}

function* unansweredCalls(request: SentBody): Iterable<Rejection> {
  const blocks = blocksOf(request);
  const answered = new Set(blocks.map(({ block }) => block.data.tool_use_id));
  const lastPromptIndex =
    blocks.findLast(({ message, block }) => message.role === 'user' && block.type !== 'tool_result')?.messageIndex ??
    -1;
  for (const located of blocks) {
    const { type, data } = located.block;
    if (type !== 'server_tool_use' || answered.has(data.id)) continue;
    if (located.messageIndex < lastPromptIndex)
      yield {
        ...atBlock(request, located),
        message: `This ${quoted(data.name)} call has no ${resultTypeOf(nameIn(data.name))} block, and its turn is over. Restore the result or remove the call. While a server call is pending, a user message may hold only tool results.`,
      };
    else if (!isSavedChat(request)) yield* pendingCallFaults(request, located, blocks);
  }
}

function resultTypeOf(toolName: string): string {
  if (toolName.startsWith('tool_search')) return 'tool_search_tool_result';
  return /^\w{1,40}$/.test(toolName) ? `${toolName}_tool_result` : 'result';
}

function* pendingCallFaults(request: SentBody, call: Located, blocks: readonly Located[]): Iterable<Rejection> {
  const { tools, params } = request.layout.request;
  const { id, name } = call.block.data;
  if (!tools.some((tool) => runsCall(tool, nameIn(name))))
    yield {
      ...atBlock(request, call),
      message: `This ${quoted(name)} call is still pending, and tools no longer has that tool. Keep it in tools until the call has its result.`,
    };
  const made = blocks.findLast(({ block }) => block.type === 'tool_use' && codeCallerOf(block) === id);
  const answer = made && blocks.findLast(({ block }) => block.data.tool_use_id === callIdOf(made.block));
  if (answer && !params.container && !params.thread)
    yield {
      ...atBlock(request, answer),
      message:
        'This result answers a call from code that is paused in a container, and the request has no "container". Send the container id from the reply that made the call.',
    };
}

function* alteredSearchResults(request: SentBody, log: Log): Iterable<Rejection> {
  const receivedInLog = (): ReceivedResults => remembered(receivedByLog, log, () => receivedResultsOf(log));
  for (const part of partsIn(request).filter(({ data }) => data.type === 'web_search_result')) {
    const { encrypted_content: content } = part.data;
    const received = receivedInLog().get(resultKeyOf(part.located.block, part.data));
    if (content && (received?.has(content) ?? true)) continue;
    yield {
      ...atPart(request, part, 'encrypted_content'),
      message: `The encrypted_content of this search result ${content ? 'differs from what the API sent' : 'is missing'}. Send search results back unchanged, or remove the search and its results together.`,
    };
  }
}

function resultKeyOf(block: Block, result: JsonObject): string {
  return `${callIdOf(block)} ${nameIn(result.url)}`;
}

/** The encrypted contents in a log's replies, by `resultKeyOf`. */
type ReceivedResults = Map<string, Set<unknown>>;

type Log = Parameters<FindRejections>[1];

const receivedByLog = new WeakMap<Log, ReceivedResults>();

function receivedResultsOf(log: Log): ReceivedResults {
  const received: ReceivedResults = new Map();
  const blocks = log.flatMap(({ call }) => call.reply?.message?.blocks ?? []);
  for (const block of blocks.filter(({ type }) => type === 'web_search_tool_result'))
    for (const result of partsOf(block.data))
      remembered(received, resultKeyOf(block, result), () => new Set()).add(result.encrypted_content);
  return received;
}

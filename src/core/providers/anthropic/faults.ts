import {
  automaticTtl,
  type Block,
  callIdOf,
  canCarryMarker,
  codeCallerOf,
  contextEditOf,
  historyFold,
  type HistoryNode,
  isTurnScoped,
  isUserPrompt,
  nameIn,
  partsOf,
  prefixOf,
  type Request,
  textOf,
  type Ttl,
} from '../../transcript';
import { createHistoryFaults, type FindFaults, type MessageCheck } from '../faults';
import type { Model } from '../model';
import { MOST_BREAKPOINTS } from './cache';
import { areAllDeferred, runsCall, systemMessageFaultBetween, toolsAddedBy, toolsReferredToBy } from './content-faults';
import { editFaultsOf } from './edit-faults';

/** What a history holds that must agree with the rest of its request, or with messages far from it. */
interface Contents {
  readonly ttls: readonly Ttl[];
  /** Of the last block that can carry a marker. */
  readonly lastTtl?: Ttl;
  readonly referredTools: readonly unknown[];
  readonly addedTools: readonly unknown[];
  /** Server calls that have no result yet. */
  readonly pendingCalls: readonly Block[];
  readonly faults: readonly string[];
}

const NO_CONTENTS: Contents = { ttls: [], referredTools: [], addedTools: [], pendingCalls: [], faults: [] };

export function createClaudeFaults(model: Model): FindFaults {
  const historyFaultsOf = createHistoryFaults(checkMessage);
  const contentsOf = historyFold(NO_CONTENTS, withMessage);
  return (request) => {
    const contents = contentsOf(request.history);
    return [
      ...historyFaultsOf(request.history),
      ...contents.faults,
      ...markerFaultsOf(request, contents),
      ...toolFaultsOf(request, contents),
      ...[...editFaultsOf({ request, model })].map(([, fault]) => fault),
      ...endFaultsOf(request, model),
    ].filter((fault) => typeof fault === 'string');
  };
}

const isBlank = (block: Block): boolean => block.type === 'text' && !/\S/.test(textOf(block));

const checkMessage: MessageCheck = ({ role, blocks }, before, after) => {
  const codeCalls = [...(before?.blocks ?? []), ...blocks].filter(({ block }) => codeCallerOf(block) !== undefined);
  const isUnseen = (block: Block): boolean => codeCalls.some((call) => callIdOf(call.block) === callIdOf(block));
  return [
    role === 'system' && systemMessageFaultBetween(before, after),
    blocks.some(({ block }) => block.marker && (!canCarryMarker(block) || isUnseen(block))) &&
      'A marker is on a block that cannot carry one.',
  ];
};

function withMessage(contents: Contents, { message, parent }: HistoryNode): Contents {
  const { role, blocks } = message;
  const answered = new Set(blocks.map(({ data }) => data.tool_use_id));
  const serverCalls = added(
    contents.pendingCalls,
    blocks.filter(({ type }) => type === 'server_tool_use'),
  );
  const lacksCaller = (block: Block): boolean =>
    block.type === 'tool_use' &&
    codeCallerOf(block) !== undefined &&
    !serverCalls.some((call) => callIdOf(call) === codeCallerOf(block));
  const pendingCalls = serverCalls.filter(({ data }) => !answered.has(data.id));
  const faults = [
    ((role !== 'system' && blocks.every(isBlank)) || blocks.some(({ data }) => data.text === '')) &&
      'A message or a text block is empty.',
    blocks.some((block, index) => isSignedCompaction(block) && (parent !== null || index > 0)) &&
      'A signed compaction block is not the first.',
    isTurnScoped(message) && blocks.some(({ marker }) => marker) && 'A marker is on a turn-scoped system message.',
    blocks.some(lacksCaller) && 'A call that code made has lost the call that ran the code.',
    isUserPrompt(message) && pendingCalls.length > 0 && 'A server call has no result, and its turn is over.',
  ].filter((fault) => typeof fault === 'string');
  const markable = blocks.findLast(canCarryMarker);
  const parts = blocks.flatMap(({ data }) => [data, ...partsOf(data)]);
  return {
    ttls: added(contents.ttls, ttlsOf(blocks)),
    lastTtl: markable ? markable.marker?.ttl : contents.lastTtl,
    referredTools: addedOnce(contents.referredTools, parts.flatMap(toolsReferredToBy)),
    addedTools: addedOnce(contents.addedTools, blocks.flatMap(toolsAddedBy)),
    pendingCalls,
    faults: addedOnce(contents.faults, faults),
  };
}

function added<Item>(items: readonly Item[], more: readonly Item[]): readonly Item[] {
  return more.length === 0 ? items : [...items, ...more];
}

function addedOnce<Item>(items: readonly Item[], more: readonly Item[]): readonly Item[] {
  return more.length === 0 ? items : [...new Set([...items, ...more])];
}

function ttlsOf(blocks: readonly Block[]): Ttl[] {
  return blocks.flatMap(({ marker }) => marker?.ttl ?? []);
}

function isSignedCompaction({ type, data }: Block): boolean {
  return type === 'compaction' && Boolean(data.signature);
}

function markerFaultsOf(request: Request, { ttls: inMessages, lastTtl }: Contents): (string | false)[] {
  const automatic = automaticTtl(request);
  const ttls = [...ttlsOf(request.tools), ...ttlsOf(request.system), ...inMessages, ...(automatic ? [automatic] : [])];
  return [
    ttls.length > MOST_BREAKPOINTS && `There are more than ${MOST_BREAKPOINTS} breakpoints.`,
    ttls.includes('5m') &&
      ttls.lastIndexOf('1h') > ttls.indexOf('5m') &&
      'A one-hour breakpoint follows a five-minute one.',
    automatic !== null &&
      (lastTtl ?? automatic) !== automatic &&
      'The top-level cache_control lands on a block that has another lifetime.',
  ];
}

function toolFaultsOf({ tools }: Request, { referredTools, addedTools, pendingCalls }: Contents): (string | false)[] {
  // A toolset stands for tools whose names the request does not show.
  const isDefined = (name: unknown): boolean =>
    addedTools.includes(name) || tools.some(({ data }) => data.name === name || data.name === undefined);
  return [
    areAllDeferred(tools) && 'Every tool has defer_loading.',
    !referredTools.every(isDefined) && 'The history refers to a tool that is not defined.',
    pendingCalls.some(({ data }) => !tools.some((tool) => runsCall(tool, nameIn(data.name)))) &&
      'A server call is pending, and its tool is not defined.',
  ];
}

function endFaultsOf(request: Request, model: Model): (string | false)[] {
  const { history } = request;
  const opening = prefixOf(history, 1)?.message.blocks[0];
  return [
    history === null && 'There are no messages.',
    history?.message.role === 'assistant' &&
      model.supportsPrefill === false &&
      `The last message is the assistant's, and ${model.name} takes no prefill.`,
    opening !== undefined &&
      isSignedCompaction(opening) &&
      contextEditOf(request, 'compact') !== undefined &&
      'Threshold compaction cannot run on a request that holds a signed compaction block.',
  ];
}

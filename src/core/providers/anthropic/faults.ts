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
  const isUnseen = (marked: Block): boolean =>
    [...(before?.blocks ?? []), ...blocks].some(
      ({ block }) => codeCallerOf(block) !== undefined && callIdOf(block) === callIdOf(marked),
    );
  return [
    role === 'system' && systemMessageFaultBetween(before, after),
    blocks.some(({ block }) => block.marker && (!canCarryMarker(block) || isUnseen(block))) &&
      'A marker is on a block that cannot carry one.',
  ];
};

/** Every replay takes each message through this, and most add nothing, so it makes no list that it does not need. */
function withMessage(contents: Contents, { message, parent }: HistoryNode): Contents {
  const { role, blocks } = message;
  let { ttls, lastTtl, referredTools, addedTools, pendingCalls, faults } = contents;
  const add = (fault: string): void => void (faults = addedOnce(faults, [fault]));
  for (const block of blocks) {
    const { type, data, marker } = block;
    if (marker) ttls = [...ttls, marker.ttl];
    if (canCarryMarker(block)) lastTtl = marker?.ttl;
    if (type === 'server_tool_use') pendingCalls = [...pendingCalls, block];
    if (type === 'tool_reference' || typeof data.content === 'object')
      referredTools = addedOnce(referredTools, [data, ...partsOf(data)].flatMap(toolsReferredToBy));
    addedTools = addedOnce(addedTools, toolsAddedBy(block));
  }
  const lacksCaller = (block: Block): boolean =>
    block.type === 'tool_use' &&
    codeCallerOf(block) !== undefined &&
    !pendingCalls.some((call) => callIdOf(call) === codeCallerOf(block));
  if ((role !== 'system' && blocks.every(isBlank)) || blocks.some(({ data }) => data.text === ''))
    add('A message or a text block is empty.');
  if (blocks.some((block, index) => isSignedCompaction(block) && (parent !== null || index > 0)))
    add('A signed compaction block is not the first.');
  if (isTurnScoped(message) && blocks.some(({ marker }) => marker)) add('A marker is on a turn-scoped system message.');
  if (blocks.some(lacksCaller)) add('A call that code made has lost the call that ran the code.');
  if (pendingCalls.length > 0) {
    const answered = new Set(blocks.map(({ data }) => data.tool_use_id));
    pendingCalls = pendingCalls.filter(({ data }) => !answered.has(data.id));
    if (isUserPrompt(message) && pendingCalls.length > 0) add('A server call has no result, and its turn is over.');
  }
  return { ttls, lastTtl, referredTools, addedTools, pendingCalls, faults };
}

function addedOnce<Item>(items: readonly Item[], more: readonly Item[]): readonly Item[] {
  return more.length === 0 ? items : [...new Set([...items, ...more])];
}

function ttlsOf(blocks: readonly Block[]): Ttl[] {
  return blocks.map(({ marker }) => marker?.ttl).filter((ttl) => ttl !== undefined);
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

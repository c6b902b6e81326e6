import {
  automaticTtl,
  type Block,
  callIdOf,
  canCarryMarker,
  codeCallerOf,
  contextEditOf,
  historyFold,
  type HistoryNode,
  isToolCall,
  isTurnScoped,
  isUserPrompt,
  nameIn,
  partsOf,
  prefixOf,
  type Request,
  textOf,
  type Ttl,
} from '../../transcript';
import { createHistoryFaults, type FindFaults, type MergedMessage, type MessageCheck, withFault } from '../faults';
import type { Model } from '../model';
import { MOST_BREAKPOINTS } from './cache';
import { areAllDeferred, runsCall, systemMessageFaultBetween, toolsAddedBy, toolsReferredToBy } from './content-faults';
import { editFaultsOf } from './edit-faults';

/** What a history holds that must agree with the rest of its request, or with messages far from it. */
interface Contents {
  readonly ttls: readonly Ttl[];
  /** Of the last block that can carry a marker. */
  readonly lastTtl: Ttl | undefined;
  readonly referredTools: readonly unknown[];
  readonly addedTools: readonly unknown[];
  /** Server calls that have no result yet. */
  readonly pendingCalls: readonly Block[];
  readonly faults: readonly string[];
}

const NO_CONTENTS: Contents = {
  ttls: [],
  lastTtl: undefined,
  referredTools: [],
  addedTools: [],
  pendingCalls: [],
  faults: [],
};

export function createClaudeFaults(model: Model): FindFaults {
  const historyFaultsOf = createHistoryFaults(checkMessage);
  const contentsOf = historyFold(NO_CONTENTS, withMessage);
  const editFaultsIn = createEditFaults(model);
  return (request) => {
    const contents = contentsOf(request.history);
    const faults = [...historyFaultsOf(request.history), ...contents.faults];
    addMarkerFaults(faults, request, contents);
    addToolFaults(faults, request, contents);
    for (const fault of editFaultsIn(request)) faults.push(fault);
    addEndFaults(faults, request, model);
    return faults;
  };
}

/** They follow from the parameters, which most requests share with the one before. */
function createEditFaults(model: Model): FindFaults {
  let latest: { request: Request; faults: readonly string[] } | undefined;
  return (request) => {
    if (latest?.request.params !== request.params || latest.request.model !== request.model)
      latest = { request, faults: Array.from(editFaultsOf({ request, model }), ([, fault]) => fault) };
    return latest.faults;
  };
}

const isBlank = (block: Block): boolean => block.type === 'text' && !/\S/.test(textOf(block));

const checkMessage: MessageCheck = (known, message, before, after) => {
  let faults = message.role === 'system' ? withFault(known, systemMessageFaultBetween(before, after)) : known;
  for (const block of message.blocks) {
    if (block.marker && (!canCarryMarker(block) || isUnseen(block, message) || isUnseen(block, before)))
      faults = withFault(faults, 'A marker is on a block that cannot carry one.');
  }
  return faults;
};

/** Whether it is a call that code made in this message, or the result of one. */
function isUnseen(marked: Block, message: MergedMessage | undefined): boolean {
  return (
    message?.blocks.some((block) => codeCallerOf(block) !== undefined && callIdOf(block) === callIdOf(marked)) ?? false
  );
}

/** Every replay takes each message through this, and most add nothing, so it makes nothing that it does not need. */
function withMessage(contents: Contents, { message, parent }: HistoryNode): Contents {
  const { role, blocks } = message;
  let { ttls, lastTtl, referredTools, addedTools, pendingCalls, faults } = contents;
  let hasEmptyText = false;
  let hasLateCompaction = false;
  let hasCallOfCode = false;
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    const { type, data, marker } = block;
    if (marker) ttls = [...ttls, marker.ttl];
    if (marker?.ttl !== lastTtl && canCarryMarker(block)) lastTtl = marker?.ttl;
    if (type === 'server_tool_use') pendingCalls = [...pendingCalls, block];
    if (type === 'tool_reference' || typeof data.content === 'object')
      referredTools = addedOnce(referredTools, [data, ...partsOf(data)].flatMap(toolsReferredToBy));
    if (type === 'tool_addition' || data.tool_changes) addedTools = addedOnce(addedTools, toolsAddedBy(block));
    hasEmptyText ||= data.text === '';
    hasLateCompaction ||= isSignedCompaction(block) && (parent !== null || index > 0);
    hasCallOfCode ||= type === 'tool_use' && codeCallerOf(block) !== undefined;
  }
  if (hasEmptyText || (role !== 'system' && blocks.every(isBlank)))
    faults = withFault(faults, 'A message or a text block is empty.');
  if (hasLateCompaction) faults = withFault(faults, 'A signed compaction block is not the first.');
  if (ttls !== contents.ttls && isTurnScoped(message))
    faults = withFault(faults, 'A marker is on a turn-scoped system message.');
  if (hasCallOfCode && lacksCaller(blocks, pendingCalls))
    faults = withFault(faults, 'A call that code made has lost the call that ran the code.');
  if (pendingCalls.length > 0) {
    pendingCalls = unansweredBy(blocks, pendingCalls);
    if (isUserPrompt(message) && pendingCalls.length > 0)
      faults = withFault(faults, 'A server call has no result, and its turn is over.');
  }
  const isSame =
    ttls === contents.ttls &&
    lastTtl === contents.lastTtl &&
    referredTools === contents.referredTools &&
    addedTools === contents.addedTools &&
    pendingCalls === contents.pendingCalls &&
    faults === contents.faults;
  return isSame ? contents : { ttls, lastTtl, referredTools, addedTools, pendingCalls, faults };
}

function lacksCaller(blocks: readonly Block[], pendingCalls: readonly Block[]): boolean {
  const callerIds = blocks.filter(isToolCall).flatMap((block) => codeCallerOf(block) ?? []);
  return callerIds.some((id) => !pendingCalls.some((call) => callIdOf(call) === id));
}

function unansweredBy(blocks: readonly Block[], calls: readonly Block[]): Block[] {
  const answered = new Set(blocks.map(({ data }) => data.tool_use_id));
  return calls.filter(({ data }) => !answered.has(data.id));
}

function addedOnce<Item>(items: readonly Item[], more: readonly Item[]): readonly Item[] {
  return more.length === 0 ? items : [...new Set([...items, ...more])];
}

function isSignedCompaction({ type, data }: Block): boolean {
  return type === 'compaction' && Boolean(data.signature);
}

function addMarkerFaults(faults: string[], request: Request, { ttls: inMessages, lastTtl }: Contents): void {
  const automatic = automaticTtl(request);
  const ttls: Ttl[] = [];
  for (const { marker } of request.tools) if (marker) ttls.push(marker.ttl);
  for (const { marker } of request.system) if (marker) ttls.push(marker.ttl);
  for (const ttl of inMessages) ttls.push(ttl);
  if (automatic) ttls.push(automatic);
  if (ttls.length > MOST_BREAKPOINTS) faults.push(`There are more than ${MOST_BREAKPOINTS} breakpoints.`);
  if (ttls.includes('5m') && ttls.includes('1h', ttls.indexOf('5m')))
    faults.push('A one-hour breakpoint follows a five-minute one.');
  if (automatic !== null && (lastTtl ?? automatic) !== automatic)
    faults.push('The top-level cache_control lands on a block that has another lifetime.');
}

function addToolFaults(
  faults: string[],
  { tools }: Request,
  { referredTools, addedTools, pendingCalls }: Contents,
): void {
  // A toolset stands for tools whose names the request does not show.
  const isDefined = (name: unknown): boolean =>
    addedTools.includes(name) || tools.some(({ data }) => data.name === name || data.name === undefined);
  if (areAllDeferred(tools)) faults.push('Every tool has defer_loading.');
  if (!referredTools.every(isDefined)) faults.push('The history refers to a tool that is not defined.');
  if (pendingCalls.some(({ data }) => !tools.some((tool) => runsCall(tool, nameIn(data.name)))))
    faults.push('A server call is pending, and its tool is not defined.');
}

function addEndFaults(faults: string[], request: Request, model: Model): void {
  const { history } = request;
  const opening = prefixOf(history, 1)?.message.blocks[0];
  if (history === null) faults.push('There are no messages.');
  if (history?.message.role === 'assistant' && model.supportsPrefill === false)
    faults.push(`The last message is the assistant's, and ${model.name} takes no prefill.`);
  if (opening && isSignedCompaction(opening) && contextEditOf(request, 'compact'))
    faults.push('Threshold compaction cannot run on a request that holds a signed compaction block.');
}
